import type { Agent } from '../../index.ts';
import { visible } from '../../visible.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { demoNamed, SUPPORT_QUESTION } from '../choose-demo.ts';
import { ledgerBeside } from '../choose-store.ts';
import { type AgentFlags, type OutputFlags, SUPPORT_AGENT, type ThreadFlags } from '../flags.ts';
import { answer } from '../start-thread.ts';
import { paint, printNote } from '../terminal.ts';

type Flags = AgentFlags & ThreadFlags & OutputFlags;

function perform(agent: Agent, question: string, flags: Flags): Promise<number> {
  // Said even with --quiet, so that nobody takes the answer for a real one.
  printNote(paint('dim', noticeOf(agent, flags, true) ?? ''));
  if (!flags.quiet) printNote(`\n${paint('bold', question)}\n`);
  return answer(agent, question, flags);
}

export default async function demo(name = 'trip', flags: Flags): Promise<number> {
  if (name.toLowerCase() === 'support') {
    // By this name, the commands that continue its thread find the same agent.
    const named = { ...flags, agent: SUPPORT_AGENT };
    const agent = await assembleAgent(named);
    printNote(paint('dim', `Refunds are recorded in ${visible(ledgerBeside(flags.store))}.`));
    return perform(agent, SUPPORT_QUESTION, named);
  }
  const { question, agent } = demoNamed(name);
  return perform(await assembleAgent(flags, agent), question, flags);
}
