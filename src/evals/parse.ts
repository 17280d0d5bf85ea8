import { isMap, isNode, isSeq, LineCounter, parseDocument } from 'yaml';
import { messageOf } from '../errors.ts';
import { pasteHint } from '../written-files.ts';
import { type Case, readCases } from './case.ts';

function fromJsonLines(source: string): Case[] {
  if (/^\s*\[/.test(source))
    throw new TypeError('It holds a JSON list. Rename it to end in .json, or put one case on each line.');
  const lines = source.split('\n').flatMap((text, at) => (text.trim() ? { text, place: `line ${at + 1}` } : []));
  const cases = lines.map(({ text, place }) => {
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new TypeError(`${place}: expected one whole case as JSON. ${messageOf(cause)}.`, { cause });
    }
  });
  return readCases(cases, (at) => lines[at]?.place);
}

function fromYaml(source: string): Case[] {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { merge: true, lineCounter });
  // A warning is an unknown tag, as in `answer: !refund`, which would lose part of a check.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new TypeError(`It is not valid YAML: ${fault.message.trimEnd()}`);
  const list = isMap(document.contents) ? document.contents.get('cases') : document.contents;
  // Each case may well name the same anchor, and the default allows that only 100 times.
  const maxAliasCount = Math.max(100, isSeq(list) ? 10 * list.items.length : 0);
  return readCases(document.toJS({ maxAliasCount }), (at) => {
    const node = isSeq(list) && list.items[at];
    return isNode(node) && node.range ? `line ${lineCounter.linePos(node.range[0]).line}` : undefined;
  });
}

/** Reads the text of a file of cases, or throws what is wrong with it and on which line. JSON is YAML too. */
export function parseCases(text: string, format: 'yaml' | 'jsonl' = 'yaml'): Case[] {
  const source = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (format === 'jsonl') return fromJsonLines(source);
  try {
    return fromYaml(source);
  } catch (cause) {
    throw new TypeError(messageOf(cause) + pasteHint(source), { cause });
  }
}
