import { resolve } from 'node:path';
import { z } from 'zod';
import { BOUNDS } from '../src/bounds.ts';
import { asImage } from '../src/images.ts';
import { type AnyTool, Asked, type Tool, ToolError, type Tools, tool } from '../src/index.ts';
import { toText } from '../src/tool-result.ts';
import { lineMatcher, patternInput, showMatches } from './match-lines.ts';
import { ResultFiles } from './result-files.ts';

const HEAD_CHARS = 6000;
const TAIL_CHARS = 4000;
const PAGE_CHARS = 10_000;

export type LongResults = {
  /** `read_result`, for the agent's tools. */
  tools: Tools;
  /** The same tool, except that a result too long for the model is kept whole for `read_result`. */
  wrap<Args, Context>(tool: Tool<Args, Context>): Tool<Args, Context>;
};

const partText = (part: unknown): string => toText((part as { text?: unknown } | null)?.text ?? part);

function previewOf(text: string, ref: string): string {
  const notice = `[Characters ${HEAD_CHARS}-${text.length - TAIL_CHARS} of ${text.length} are left out. Page or search them with read_result, ref "${ref}".]`;
  return `${text.slice(0, HEAD_CHARS)}\n${notice}\n${text.slice(-TAIL_CHARS)}`;
}

function pageOf(text: string, offset: number, length: number): string {
  if (offset > text.length) throw new ToolError(`The result has only ${text.length} characters.`);
  // A page never ends inside a character that takes two units.
  const end = offset + length + ((text.codePointAt(offset + length - 1) ?? 0) > 0xffff ? 1 : 0);
  const next = end < text.length ? `Go on with offset: ${end}.` : 'This is the end.';
  return `${text.slice(offset, end)}\n[Characters ${offset}-${Math.min(end, text.length)} of ${text.length}. ${next}]`;
}

function readResult(files: ResultFiles): AnyTool {
  return tool({
    description: 'Page through or search an earlier result that was shortened or dropped.',
    input: z.object({
      ref: z.string().describe('The ref that the notice in that result gives'),
      pattern: patternInput.optional(),
      offset: z.int().nonnegative().default(0).describe('The character to start at'),
      length: z.int().positive().default(PAGE_CHARS),
    }),
    effect: 'read',
    async run({ ref, pattern, offset, length }, call) {
      const text = (await files.find(call.threadId, ref)) ?? call.calls.find((past) => past.ref === ref)?.result;
      if (text === undefined) throw new ToolError(`This thread has no result "${ref}", or it is no longer kept.`);
      if (pattern === undefined) return pageOf(text, offset, Math.min(length, 3 * PAGE_CHARS));
      const matches = lineMatcher(pattern, true)([text.slice(offset)]).flat();
      return showMatches(matches.map((match) => `offset ${offset + match.offset}: ${match.excerpt}`));
    },
  });
}

/** Keeps the whole of each result that is too long for the model, in at most `maxBytes` (256 MiB) of a folder. */
export function longResults(folder: string, { maxBytes = 256 * 2 ** 20 }: { maxBytes?: number } = {}): LongResults {
  if (!(Number.isFinite(maxBytes) && maxBytes > 0)) throw new TypeError(`maxBytes must be above 0, not ${maxBytes}.`);
  const files = new ResultFiles(resolve(folder), maxBytes);

  async function shorten(value: unknown, threadId: string): Promise<unknown> {
    if (value instanceof Asked) return value;
    const parts: unknown[] = [value].flat();
    const images = parts.filter(asImage);
    const text =
      images.length > 0
        ? parts
            .filter((part) => !asImage(part))
            .map(partText)
            .join('\n')
        : toText(value);
    if (text.length <= BOUNDS.resultChars) return value;
    // The tool has done its work, so a full disk must not turn that into a failure.
    const ref = await files.keep(threadId, text).catch(() => undefined);
    if (ref === undefined) return value;
    return images.length > 0 ? [previewOf(text, ref), ...images] : previewOf(text, ref);
  }

  return {
    tools: { read_result: readResult(files) },
    wrap(inner) {
      const keeping = (enter: typeof inner.run): typeof inner.run =>
        async function (this: unknown, args, call) {
          return shorten(await enter.call(this, args, call), call.threadId);
        };
      return { ...inner, run: keeping(inner.run), fallback: inner.fallback && keeping(inner.fallback) };
    },
  };
}
