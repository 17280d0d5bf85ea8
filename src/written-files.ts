// Says what is wrong in a file that a person wrote, in the same words for agent.yaml, eval cases and skills.
import { z } from 'zod';

type Issue = { input?: unknown };

/** The message for a value of the wrong kind. */
export const expected =
  (what: string) =>
  ({ input }: Issue): string => {
    if (input == null) return `expected ${what}, and found nothing`;
    const isQuoted = typeof input === 'string' && /^(-?[\d.]+|true|false)$/.test(input) && /number|true/.test(what);
    return `expected ${what}${isQuoted ? '. Write it without quotes' : ''}`;
  };

export const expectedMapping = expected('lines of the form "key: value"');

/** A mapping that refuses a key it does not know, and lists those it does. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const error = (issue: z.core.$ZodRawIssue): string =>
    issue.code === 'unrecognized_keys'
      ? `unknown key "${issue.keys.join('", "')}". Choose from: ${Object.keys(shape).join(', ')}`
      : expectedMapping(issue);
  return z.strictObject(shape, { error });
}

/** One line for each fault, with its place. */
export const faultsOf = ({ issues }: z.ZodError, where = ''): string[] =>
  issues.map(({ path, message }) => `${[where, z.core.toDotPath(path), message].filter(Boolean).join(': ')}.`);

const PASTED: [RegExp, string][] = [
  [/^```/, 'is a Markdown fence. Remove it'],
  [/^[ -]*(\w+:)?[\u00a0\u3000]/, 'has a no-break or wide space, which YAML does not take for a space. Retype it'],
  [/^[ -]*\w+：/, 'has a full-width colon. Write ": "'],
];

/** For YAML that was refused: a line on what pasting left in it, which a parser's message does not show. */
export function pasteHint(source: string): string {
  for (const [at, line] of source.split('\n').entries()) {
    const cause = PASTED.find(([pattern]) => pattern.test(line))?.[1];
    if (cause) return `\nLine ${at + 1} ${cause}.`;
  }
  return '';
}
