// Plays recorded runs through the machine, with a scripted model, and checks how many the no-progress guard stops.
// Usage: node test/shared/trajectories.ts path/to/trajectories.jsonl
import { readFileSync } from 'node:fs';
import { createAgent, tool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';

/** The steps between a user's messages. */
const splitAtUser = (turns) =>
  turns.reduce((runs, turn) => (turn.user ? runs.push([]) : runs.at(-1).push(turn.calls)) && runs, [[]]);

async function isStopped(steps) {
  const outcomes = steps.flat();
  const run = () => {
    const { error, result } = outcomes.shift();
    return error ? Promise.reject(result) : result;
  };
  const replies = steps.map((calls) => ({
    calls: calls.map(({ name, args }) => ({ name: 'play', args: { name, args } })),
  }));
  const agent = createAgent({
    model: scriptedModel([...replies, { text: 'The end.' }]),
    tools: { play: tool({ description: '', input: { type: 'object' }, run }) },
    limits: { maxSteps: 10_000 },
  });
  return (await agent.run('Go')).reason === 'noProgress';
}

const counts = { capped: [0, 0], success: [0, 0] };
for (const line of readFileSync(process.argv[2], 'utf8').trim().split('\n')) {
  const trajectory = JSON.parse(line);
  const stopped = (await Promise.all(splitAtUser(trajectory.turns).map(isStopped))).includes(true);
  for (const [kind, count] of Object.entries(counts).filter(([kind]) => trajectory[kind])) {
    counts[kind] = [count[0] + Number(stopped), count[1] + 1];
  }
}
const share = ([stopped, all]) => stopped / all;
for (const [kind, count] of Object.entries(counts)) {
  console.log(`${kind}: ${count[0]} of ${count[1]} stopped (${(100 * share(count)).toFixed(2)}%)`);
}
process.exitCode = share(counts.capped) >= 0.72 && share(counts.success) <= 0.01 ? 0 : 1;
