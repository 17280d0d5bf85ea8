import { createContext, Script } from 'node:vm';
import { z } from 'zod';
import { ToolError } from '../src/index.ts';

const PATIENCE_MS = 1000;
/** Far below the speed of any sound pattern. */
const CHARS_PER_MS = 10_000;
const EXCERPT_CHARS = 300;

/** A search stops at this many lines. */
export const MAX_MATCHES = 100;

export const patternInput = z.string().min(1).max(1000).describe('A JavaScript regular expression, tried on each line');

/** `offset` counts characters from the start of the text. */
export type LineMatch = { line: number; offset: number; excerpt: string };

function matchesIn(text: string, regex: RegExp): LineMatch[] {
  const matches: LineMatch[] = [];
  if (text === '') return matches;
  let start = 0;
  for (const [at, raw] of text.split('\n').entries()) {
    const line = raw.endsWith('\r') ? raw.slice(0, -1) : raw;
    // One long line, such as JSON, may need several excerpts.
    for (regex.lastIndex = 0; regex.lastIndex <= line.length;) {
      const found = regex.exec(line);
      if (!found) break;
      const from = line.length > EXCERPT_CHARS ? Math.max(found.index - EXCERPT_CHARS / 3, 0) : 0;
      matches.push({ line: at + 1, offset: start + from, excerpt: line.slice(from, from + EXCERPT_CHARS) });
      if (matches.length > MAX_MATCHES) return matches;
      if (from + EXCERPT_CHARS >= line.length) break;
      regex.lastIndex = from + EXCERPT_CHARS;
    }
    start += raw.length + 1;
  }
  return matches;
}

/** Searches texts for a model's pattern, which may backtrack for ever. Only `vm` can interrupt that. */
export function lineMatcher(pattern: string, ignoreCase = false): (texts: string[]) => LineMatch[][] {
  let regex: RegExp;
  try {
    regex = new RegExp(pattern, ignoreCase ? 'gi' : 'g');
  } catch (error) {
    throw new ToolError(`${(error as Error).message}. Put a backslash before characters that are meant literally.`);
  }
  const [script, scope] = [new Script('search()'), createContext()];
  // Shared by all texts, or a thousand files could each take a second.
  let leftMs = PATIENCE_MS;
  // Each timed run starts a thread, so one run takes many texts.
  return (texts) => {
    for (const text of texts) leftMs += text.length / CHARS_PER_MS;
    scope.search = () => {
      const start = performance.now();
      const matches = texts.map((text) => matchesIn(text, regex));
      leftMs -= performance.now() - start;
      return matches;
    };
    try {
      return script.runInContext(scope, { timeout: Math.ceil(Math.max(leftMs, 1)) });
    } catch {
      throw new ToolError('The pattern takes too long. Use a simpler one, without nested or leading repeats.');
    }
  };
}

export function showMatches(lines: string[]): string {
  const more = lines.length > MAX_MATCHES ? ['[There are more matches. Narrow the search.]'] : [];
  return [...lines.slice(0, MAX_MATCHES), ...more].join('\n') || 'No matches.';
}
