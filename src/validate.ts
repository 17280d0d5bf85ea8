import type { Context, OutputCheck } from '../machines/events.ts';
import type { Json } from '../machines/messages.ts';
import { callsOf, type Verdict } from '../machines/thread.ts';
import { messageOf } from './errors.ts';
import type { Run } from './run.ts';
import type { CompiledSchema } from './schema.ts';
import { screen } from './screen.ts';
import type { Task } from './task.ts';

/** Models like to put JSON in a code fence. */
function unfence(text: string): string {
  const [open, close] = [text.indexOf('```'), text.lastIndexOf('```')];
  return /^\s*[[{"]/.test(text) || open === close ? text : text.slice(open + 3, close).replace(/^json/i, '');
}

/** Gives the JSON as the model wrote it, since what a schema makes of it may not be JSON. */
async function checkOutput(schema: CompiledSchema, text: string): Promise<OutputCheck> {
  let problem: string | undefined;
  try {
    const output: Json = JSON.parse(unfence(text));
    problem = (await schema.parse(output)).problem;
    if (problem === undefined) return { output };
  } catch (error) {
    problem = messageOf(error);
  }
  return {
    problem: `Your answer does not match the schema. ${problem}. Reply with the mended JSON alone.`.toWellFormed(),
  };
}

/** The effect of `validate`: a verdict on each call, or on the answer. */
export async function checkReply(run: Run, task: Task, thread: Context): Promise<void> {
  const { setup } = run;
  const calls = callsOf(thread);
  // With a prototype, V8 would make a new hidden class for each random ref.
  const verdicts: Record<string, Verdict> = Object.create(null);
  const unchecked = calls.filter((call) => call.status === 'new');
  const context = unchecked.length > 0 ? await run.context() : undefined;

  task.after(setup.limits.toolTimeoutMs, () => {
    const result = { status: 'denied', text: 'Not run: checking the call timed out.' } as const;
    for (const { ref, name } of unchecked) {
      verdicts[ref] ??= { effect: setup.toolbox.all.get(name)?.traits.effect ?? 'unmarked', result };
    }
    const problem = calls.length === 0 ? 'Checking your answer timed out. Give it again.' : undefined;
    task.finish({ type: 'reply.checked', verdicts: { ...verdicts }, problem });
  });
  for (const call of unchecked) verdicts[call.ref] = (await screen(setup, thread, call, context)).verdict;

  const reply = thread.step?.reply;
  const isAnswer = calls.length === 0 && reply && !reply.paused;
  const output = setup.output && isAnswer ? await checkOutput(setup.output, reply.text) : undefined;
  task.finish({ type: 'reply.checked', verdicts, ...output });
}
