import type { JsonObject } from '../../machines/messages.ts';
import type { Model, ReplyCall } from '../../src/model.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';

/** Yields each step's calls, is given their results, and returns the answer. */
export type Steps = Generator<ReplyCall[], string, JsonObject[]>;

/** A scripted model that knows only what the tools told it. It replays the history, so it keeps no state. */
export function modelFollowing(script: () => Steps): Model {
  return scriptedModel(({ messages }) => {
    const steps = script();
    let next = steps.next();
    for (const message of messages) {
      if (message.role !== 'assistant' || next.done) continue;
      const failed = message.calls.find(({ result }) => result.status !== 'ok');
      if (failed) return { text: `I cannot answer, because ${failed.name} failed: ${failed.result.text}` };
      next = steps.next(message.calls.map(({ result }) => JSON.parse(result.text)));
    }
    return next.done ? { text: next.value } : { calls: next.value };
  });
}
