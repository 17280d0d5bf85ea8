// One recording for a whole eval: its fallbacks and sub-agents, and every trial of every case.
import { messageOf } from '../errors.ts';
import type { Model, ModelRequest, Reply } from '../model.ts';
import { record, replay } from '../testing/recording.ts';
import { isModelsFault } from './outage.ts';

/** Gives the model that a trial asks in place of one of the agent's. */
export type Tape = (model: Model, trial: string) => Model;

/** Trials send equal requests in no fixed order, so each must get its own replies back. */
const labelled = (request: ModelRequest, trial: string): ModelRequest => ({
  ...request,
  instructions: `[${trial}]\n${request.instructions ?? ''}`,
});

export const live: Tape = (model) => model;

export function recording(first: Model, file: string): Tape {
  const replies = new WeakMap<ModelRequest, Promise<Reply>>();
  const recorder = record({ ...first, reply: (request) => replies.get(request) as Promise<Reply> }, file);
  return (model, trial) => ({
    ...model,
    async reply(request, hooks) {
      const [reply, kept] = [model.reply(request, hooks), labelled(request, trial)];
      // An outage is left out, so that a replay needs neither the retries nor the fallback.
      await reply.catch((error) => (isModelsFault(Object(error)) ? undefined : Promise.reject(error)));
      replies.set(kept, reply);
      return recorder.reply(kept, hooks);
    },
  });
}

/** `first` is the agent's own first model, which need not be the one that was recorded. */
export function replaying(first: Model, file: string): Tape {
  const player = replay(file);
  return (model, trial) => {
    const { id, prices = model.prices, contextWindow } = model === first ? player : model;
    return {
      ...{ provider: player.provider, id, prices, contextWindow },
      reply: (request, hooks) =>
        player.reply(labelled(request, trial), hooks).catch((error) => {
          if (isModelsFault(error)) throw error;
          const advice = 'Record the eval again, with these cases and as many repeats.';
          throw new Error(messageOf(error).replace(/Record it again.*$/, advice));
        }),
    };
  };
}
