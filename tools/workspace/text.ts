// A model sees text with no BOM and with plain line ends. The file keeps its own.
import { ToolError } from '../../src/index.ts';

const BOM = '\uFEFF';
const PAGE_CHARS = 30_000;
const LINE_CHARS = 2000;

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

const withEndsOf = (original: string, text: string): string =>
  original[original.indexOf('\n') - 1] === '\r' ? text.replace(/\r?\n/g, '\r\n') : text;

/** New content, with the BOM and the line ends of what it replaces. */
export const inStyleOf = (original: string, text: string): string =>
  withEndsOf(original, original.startsWith(BOM) ? BOM + withoutBom(text) : text);

export function pageOf(text: string, from: number, count: number): string {
  if (withoutBom(text) === '') return '(The file is empty.)';
  const lines = withoutBom(text).split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  if (from > lines.length) throw new ToolError(`it has only ${lines.length} lines`);
  const page: string[] = [];
  let size = 0;
  for (const line of lines.slice(from - 1, from - 1 + count)) {
    const cut = line.length - LINE_CHARS;
    const shown = cut > 0 ? `${line.slice(0, LINE_CHARS)}[${cut} more characters]` : line;
    size += shown.length + 1;
    if (size > PAGE_CHARS) break;
    page.push(shown);
  }
  const last = from + page.length - 1;
  if (last < lines.length) page.push(`[Lines ${from}-${last} of ${lines.length}. Go on with from: ${last + 1}.]`);
  return page.join('\n');
}

export function replaceIn(text: string, old: string, replacement: string, all: boolean): string {
  // A file with mixed line ends may hold either form.
  const form = [withEndsOf(text, old), old, old.replace(/\r?\n/g, '\r\n')].find((each) => text.includes(each));
  if (form === undefined) throw new ToolError('`old` is not in it. Read the file, and copy the text exactly');
  const parts = text.split(form);
  if (parts.length > 2 && !all) {
    throw new ToolError(`\`old\` occurs ${parts.length - 1} times. Add the lines around it, or set \`all\``);
  }
  return parts.join(withEndsOf(text, replacement));
}
