import type { Model, ModelRequest, Prices, Reply, ReplyHooks } from '../model.ts';

export type Script =
  readonly (Reply | Error)[] | ((request: ModelRequest, hooks: ReplyHooks) => Reply | Promise<Reply>);

/** A model that needs no network. It gives the replies of a list in turn, throwing any error in it, or asks a function. */
export function scriptedModel(script: Script, options: { prices?: Prices } = {}): Model {
  let next = 0;
  return {
    provider: 'scripted',
    id: 'scripted',
    ...options,
    async reply(request, hooks) {
      if (typeof script === 'function') return script(request, hooks);
      const reply = script[next++];
      if (!reply) throw new Error(`The scripted model was asked for reply ${next}, and has only ${script.length}.`);
      if (reply instanceof Error) throw reply;
      return reply;
    },
  };
}
