import { createAgent, tool } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { z } from 'zod';

export const call = (name, args = {}) => ({ name, args });
export const calling = (...calls) => ({ calls });
export const DONE = { text: 'done' };

/** A tool that takes any arguments. */
export const anyTool = (run, options = {}) =>
  tool({ description: 'A test tool.', input: z.looseObject({}), run, ...options });

/** An agent on a scripted model, with the requests that the model was sent. */
export function scripted(script, options = {}) {
  const requests = [];
  const inner = scriptedModel(script, { prices: options.prices });
  const model = { ...inner, reply: (request, hooks) => requests.push(request) && inner.reply(request, hooks) };
  const { prices: _, ...rest } = options;
  return { agent: createAgent({ model, ...rest }), requests };
}

export const callsIn = ({ messages }) => messages.flatMap((message) => message.calls ?? []);
export const statusesIn = (history) => callsIn(history).map(({ result }) => result.status);
export const textsIn = (history) => callsIn(history).map(({ result }) => result.text);

/** Work that the test lets finish: `entered` resolves when `wait` is first called. */
export function gate() {
  const [entered, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  const wait = () => {
    entered.resolve();
    return opened.promise;
  };
  return { entered: entered.promise, open: opened.resolve, fail: opened.reject, wait };
}

export const never = () => new Promise(() => {});

/** A clock that skips waits of up to 10 s, and lists them. */
export function hastyClock() {
  const waits = [];
  const after = (ms, callback) => {
    if (ms > 10_000) return () => {};
    waits.push(ms);
    const timer = setTimeout(callback);
    return () => clearTimeout(timer);
  };
  return { waits, now: () => 0, after };
}
