import type { Debugger } from '../debugger.ts';
import type { Agent } from '../index.ts';
import { askPerson } from './ask-person.ts';
import type { AgentFlags, OutputFlags } from './flags.ts';
import { play, type StartRun } from './play.ts';
import { hasTerminal } from './prompt.ts';
import { printUnknown, printWaiting } from './requests.ts';
import { keyboardDebugger } from './stepping.ts';

/** Plays a run, and puts its requests to the person at the terminal. Without one, it prints how to answer them. */
export async function converse(agent: Agent, start: StartRun, flags: AgentFlags & OutputFlags): Promise<number> {
  using stepper = keyboardDebugger(agent, flags);
  return await playOn(agent, start, flags, stepper);
}

async function playOn(
  agent: Agent,
  start: StartRun,
  flags: AgentFlags & OutputFlags,
  stepper?: Debugger,
): Promise<number> {
  const { code, result } = await play(start, flags, stepper);
  const [request] = result.pending;
  if (result.status !== 'waiting' || !request) {
    printUnknown(result.unknown);
    return code;
  }
  const mayAsk = hasTerminal() && !flags.json && !result.ignored;
  const next = mayAsk && (await askPerson(agent.thread(result.threadId), request));
  if (next) return playOn(agent, next, flags, stepper);
  printWaiting(result.threadId, result.pending, flags);
  return code;
}
