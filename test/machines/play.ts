import assert from 'node:assert/strict';
import { readThread } from 'agentchart';
import { inspectorFor, metAtRest } from './coverage.ts';
import { assertSendable, judge, NEW_TALLY } from './expected.ts';
import { seenIn, subjectOf } from './graph.ts';
import { MOVES, nameOf } from './moves.ts';
import { World } from './world.ts';

/** Plays the moves that `choose` gives on a real agent, and judges each step. Gives what was seen and what was met. */
export async function play(scenario, choose) {
  const [met, steps, names] = [[], [], []];
  await using world = new World(scenario.settings, inspectorFor(met));
  let tally = NEW_TALLY;
  try {
    for (let move = { type: 'begin', target: '' }; move; move = choose(steps.length, world.snapshot, tally)) {
      names.push(nameOf(move));
      const subject = subjectOf(world.snapshot, move);
      await MOVES[move.type]?.play(world, move.target);
      const effects = await world.settle();
      const seen = seenIn(world.snapshot, effects);
      tally = judge(tally, scenario, move.type, subject, seen);
      if (seen.asked.length > 0) assertSendable(world.request.messages);
      met.push(...metAtRest(world.snapshot));
      steps.push(seen);
    }
    if (world.snapshot.output) {
      const stored = await readThread(world.agent.store, world.context.threadId);
      assert.deepEqual(stored.messages, world.snapshot.output.messages, 'the journal tells another story');
    }
  } catch (error) {
    throw new Error(`${error.message}, after: ${names.join(', ')}`, { cause: error });
  }
  return { met, steps };
}
