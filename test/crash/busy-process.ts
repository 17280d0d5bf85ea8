// Works on one thread and logs all that it sees and does. It asks to be killed at an event, or else finishes the thread.
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent, tool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';
import { appendLine, linesOf, openStore } from './shop.ts';

const [address, log, threadId, killAt] = process.argv.slice(2);
const hasRun = ({ n }, name) => linesOf(log).some(({ wrote }) => wrote === `${name} ${n}`);

const writer = (name, options) =>
  tool({
    description: 'A write.',
    input: { type: 'object' },
    ...options,
    async run({ n }) {
      await sleep(1);
      appendLine(log, { wrote: `${name} ${n}` });
      await sleep(1);
      return `${name} ${n}`;
    },
  });

const tools = {
  look: tool({ description: 'A read.', input: { type: 'object' }, effect: 'read', run: ({ n }) => `look ${n}` }),
  unmarked: writer('unmarked', {}),
  declared: writer('declared', { effect: 'write' }),
  approved: writer('approved', { approval: true }),
  keyed: writer('keyed', {
    key: ({ n }) => `${threadId} ${n}`,
    reconcile: (args) => (hasRun(args, 'keyed') ? `keyed ${args.n}` : undefined),
  }),
};
const STEPS = [
  ['look', 'look', 'declared'],
  ['unmarked', 'keyed'],
  ['approved', 'look'],
];

// A scripted model. Its arguments follow from the history, so a lost step would show as a repeated write.
const model = scriptedModel(async ({ messages }) => {
  appendLine(log, { saw: messages });
  await sleep(1);
  const step = STEPS[messages.length - 1 - messages.findLastIndex(({ role }) => role === 'user')];
  return step ? { calls: step.map((name) => ({ name, args: { n: messages.length } })) } : { text: 'Done.' };
});

const agent = createAgent({ model, tools, store: await openStore(address) });
const thread = agent.thread(threadId);
let events = 0;
const onEvent = () => events++ === Number(killAt) && process.send('now');

/** Plays a person who approves everything, and looks in the log for what became of a write. */
async function attend(first) {
  let result = first;
  while (result.status === 'waiting') {
    const [{ id, kind, tool: name, args }] = result.pending;
    if (kind === 'unknown') appendLine(log, { doubted: id });
    const outcome = hasRun(args, name) ? { result: `${name} ${args.n}` } : { retry: true };
    result = await (kind === 'approval' ? thread.approve(id, { onEvent }) : thread.resolve(id, outcome, { onEvent }));
  }
  if (result.status !== 'done') throw new Error(`The run ended as ${JSON.stringify(result.error ?? result.reason)}.`);
  return result;
}

let messages = (await thread.read()) ? (await attend(await thread.resume({ onEvent }))).messages : [];
while (killAt) ({ messages } = await attend(await thread.send(`Message ${messages.length}`, { onEvent })));
appendLine(log, { final: messages });
process.exit();
