import { checkOptions, type Kinds } from '../check-options.ts';
import type { Model, ModelRequest, Prices, Reply, ReplyCall, ReplyHooks } from '../model.ts';

export type Script =
  readonly (Reply | Error)[] | ((request: ModelRequest, hooks: ReplyHooks) => Reply | Promise<Reply>);

const REPLY: Kinds<Reply> = { text: [], calls: ['a list'], reasoning: [], stop: [], usage: [], opaque: [] };
const CALL: Kinds<ReplyCall> = { name: [], args: [], id: [] };

/** To the agent, a misspelt reply is only an empty one, and the test would fail far from the cause. */
function checked(reply: Reply): Reply {
  checkOptions('A scripted reply', reply, REPLY);
  for (const call of reply.calls ?? []) checkOptions('A scripted call', call, CALL);
  return reply;
}

/** A model that needs no network. It gives the replies of a list in turn, throwing any error in it, or asks a function. */
export function scriptedModel(script: Script, options: { prices?: Prices } = {}): Model {
  if (Array.isArray(script)) script.filter((reply) => !(reply instanceof Error)).forEach(checked);
  else if (typeof script !== 'function') throw new TypeError('scriptedModel takes a list of replies, or a function.');
  let next = 0;
  return {
    provider: 'scripted',
    id: 'scripted',
    ...options,
    async reply(request, hooks) {
      if (typeof script === 'function') return checked(await script(request, hooks));
      const reply = script[next++];
      if (!reply) throw new Error(`The scripted model was asked for reply ${next}, and has only ${script.length}.`);
      if (reply instanceof Error) throw reply;
      return reply;
    },
  };
}
