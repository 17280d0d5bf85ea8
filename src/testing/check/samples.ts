import type { JsonObject } from '../../../machines/messages.ts';
import { readArguments } from '../../arguments.ts';
import type { Setup } from '../../options.ts';
import { successOf } from '../../tool-result.ts';

/** A call that the model might make, and what it gives if it succeeds. */
export type Sample = { name: string; args: JsonObject; text: string; isInvented?: true };

export type SampleOptions = {
  /** For each tool, arguments that the model might send. */
  calls: Record<string, readonly object[]>;
  /** For each tool, what it might return: values, or functions of the arguments. */
  results?: Record<string, unknown>;
};

export function mustKnowTools({ toolbox }: Setup, where: string, names: string[]): void {
  const stray = names.find((name) => !toolbox.all.has(name));
  if (stray === undefined) return;
  throw new TypeError(`${where} names no tool "${stray}". Choose from: ${[...toolbox.all.keys()].join(', ')}.`);
}

/** The user's samples, a call with unreadable arguments for each of their tools, and a call of no tool at all. */
export function samplesOf(setup: Setup, { calls, results = {} }: SampleOptions): Sample[] {
  const lists = Object.entries(calls ?? {});
  if (lists.length === 0 || !lists.every(([, list]) => Array.isArray(list) && list.length > 0)) {
    throw new TypeError(
      "check needs a list of sample arguments for each tool, as in calls: { refund: [{ id: 'A1' }] }.",
    );
  }
  mustKnowTools(setup, 'calls', Object.keys(calls));
  mustKnowTools(setup, 'results', Object.keys(results));
  const given = lists.flatMap(([name, list]) =>
    list.flatMap((raw) => {
      const { args, problem } = readArguments(raw);
      if (problem) throw new TypeError(`A sample of ${name} is wrong. ${problem}`);
      const values = [results[name] ?? []].flat();
      const texts = values.map((value) => successOf(typeof value === 'function' ? value(args) : value).text);
      return [...new Set(texts.length > 0 ? texts : ['ok'])].map((text) => ({ name, args, text }));
    }),
  );
  const invented = [...Object.keys(calls), 'no_such_tool'];
  return [...given, ...invented.map((name): Sample => ({ name, args: {}, text: '', isInvented: true }))];
}
