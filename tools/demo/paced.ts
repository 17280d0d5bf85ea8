import { sleep } from '../../src/clock.ts';
import type { Model } from '../../src/model.ts';

/** Has a scripted model stream its replies word by word, as a real one would. */
export function paced(model: Model, msPerWord: number): Model {
  return {
    ...model,
    async reply(request, hooks) {
      const reply = await model.reply(request, hooks);
      for (const word of reply.text?.split(/(?<=\s)/) ?? []) {
        await sleep(msPerWord);
        hooks.signal.throwIfAborted();
        hooks.onText(word);
      }
      return reply;
    },
  };
}
