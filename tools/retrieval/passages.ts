/** A piece of a document, and where it is. Lines count from 1, and both ends are included. */
export type Passage = { file: string; heading: string; lines: [number, number]; text: string };

const MAX_CHARS = 1200;
const HEADING_CHARS = 150;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})[ \t\u00a0\u3000](.*)$/;
const UNDERLINE = /^(=+|-{2,})$/;
const FRONT_MATTER = /^---\n[\w-]+:.*?\n---(?=\n|$)/s;

/** Cuts an overlong line after a sentence or else a word, where there is one. */
const PIECE = new RegExp(
  String.raw`.{1,${MAX_CHARS}}$|.{300,${MAX_CHARS - 2}}(?:[。！？]|[.!?] )|.{300,${MAX_CHARS - 1}}[\s，]|.{${MAX_CHARS}}`,
  'gsu',
);

/** The level and title of each heading, by the index of its line. */
function headingsOf(source: string, lines: string[]): Map<number, [number, string]> {
  const headings = new Map<number, [number, string]>();
  const start = source.match(FRONT_MATTER)?.[0].split('\n').length ?? 0;
  let fence: string | undefined;
  for (const [at, line] of lines.entries().drop(start)) {
    const mark = line.match(FENCE)?.[1];
    if (fence || mark) {
      fence = fence ? (mark?.startsWith(fence) ? undefined : fence) : mark;
      continue;
    }
    const [, hashes, title = ''] = line.match(HEADING) ?? [];
    const under = lines[at + 1]?.trim() ?? '';
    // Under a list or a longer paragraph, dashes are meant as a rule.
    const standsAlone = /^[\p{L}\d]/u.test(line) && (at === start || !lines[at - 1]?.trim());
    if (line.length > HEADING_CHARS) continue;
    if (hashes) headings.set(at, [hashes.length, title.trim().replace(/ #+$/, '')]);
    else if (standsAlone && UNDERLINE.test(under)) headings.set(at, [under.startsWith('=') ? 1 : 2, line.trim()]);
  }
  return headings;
}

/** Splits a document at its headings, and a long section at a paragraph where it can. */
export function passagesOf(file: string, source: string): Passage[] {
  const lines = source.split('\n');
  const headings = /\.te?xt$/i.test(file) ? undefined : headingsOf(source, lines);
  const passages: Passage[] = [];
  const titles: string[] = [];
  let open: Passage | undefined;
  // A heading with nothing under it is a passage itself, or it could never be found.
  const hasContent = (at: number, level: number): boolean => {
    let next = at + (UNDERLINE.test(lines[at + 1]?.trim() ?? '') ? 2 : 1);
    while (lines[next]?.trim() === '') next++;
    return next < lines.length && (headings?.get(next)?.[0] ?? Number.POSITIVE_INFINITY) > level;
  };
  for (const [at, line] of lines.entries()) {
    const heading = headings?.get(at);
    if (heading) {
      titles.length = heading[0] - 1;
      titles.push(heading[1]);
    }
    if (heading || (!line.trim() && open && open.text.length > MAX_CHARS / 2)) open = undefined;
    const isUnderline = headings?.has(at - 1) && UNDERLINE.test(line.trim());
    if ((heading && hasContent(at, heading[0])) || isUnderline || !line.trim()) continue;
    for (const piece of line.length > MAX_CHARS ? (line.match(PIECE) ?? []) : [line]) {
      const gap = open ? at + 1 - open.lines[1] : 0;
      if (open && open.text.length + gap + piece.length <= MAX_CHARS) {
        open.text += '\n'.repeat(gap) + piece;
        open.lines[1] = at + 1;
      } else {
        open = { file, heading: titles.filter(Boolean).join(' > '), lines: [at + 1, at + 1], text: piece };
        passages.push(open);
      }
    }
  }
  return passages;
}
