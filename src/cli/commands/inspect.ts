import { mintId } from '../../ids.ts';
import { type Agent, createAgent } from '../../index.ts';
import { memory } from '../../memory-store.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { demoNamed, SUPPORT_QUESTION } from '../choose-demo.ts';
import { findThread, isAbsent, isDefault, storeOf } from '../choose-store.ts';
import { mustFit } from '../continue-thread.ts';
import { UsageError } from '../exit.ts';
import { type InspectFlags, SUPPORT_AGENT } from '../flags.ts';
import { type Showing, showPage } from '../show-page.ts';
import { ownerOf } from '../start-thread.ts';
import { breakpointsOf } from '../stepping.ts';
import { viewOnly } from '../view-only.ts';

const NO_AGENT = 'Give the --agent that began them to go on with them.';

async function supportInMemory(): Promise<Agent> {
  const { supportOptions } = await import('../../../tools/demo/support/agent.ts');
  const { memoryLedger } = await import('../../../tools/demo/support/shop.ts');
  return createAgent(supportOptions(memoryLedger())) as Agent;
}

/** A demo leaves no file unless `--store` asks for one. */
async function demo(name: string, flags: InspectFlags): Promise<Showing> {
  const isSupport = name.toLowerCase() === 'support';
  const named = isSupport ? { ...flags, agent: SUPPORT_AGENT } : flags;
  const chosen = isSupport ? { question: SUPPORT_QUESTION, agent: await supportInMemory() } : demoNamed(name);
  const built = await assembleAgent(flags.store === undefined ? flags : named, chosen.agent);
  const agent = isDefault(built.store) ? built.with({ store: memory() }) : built;
  const [notice, owner] = [noticeOf(agent, flags, true), await ownerOf(named)];
  return { agent, notice, owner, question: chosen.question, threadId: mintId(), paused: !flags.break };
}

async function live(flags: InspectFlags): Promise<Showing> {
  const agent = await assembleAgent(flags);
  return { agent, notice: noticeOf(agent, flags), owner: await ownerOf(flags), threadId: flags.thread };
}

/** Stored threads can be looked at without the agent, or with one that cannot go on with them. */
async function stored(flags: InspectFlags, hasAgent: boolean): Promise<Showing> {
  const chosen = await storeOf(flags);
  const state = flags.thread === undefined ? undefined : await findThread(chosen, flags.thread);
  if (isAbsent(chosen)) throw new UsageError(`There is no store at ${chosen.path}. Check the path.`);
  let cure = NO_AGENT;
  try {
    // An export only reads, so it must not start the config's servers.
    const showing = hasAgent && !(flags.export && flags.config) && (await live(flags));
    if (showing) {
      await mustFit(showing.agent.options, state);
      return showing;
    }
  } catch (error) {
    if (!(error instanceof UsageError) || flags.stately) throw error;
    cure = error.message;
  }
  const notice = `These threads can only be looked at. ${cure}`;
  return { agent: viewOnly(chosen.store, notice), threadId: flags.thread, notice: flags.export ? undefined : notice };
}

function choose(name: string | undefined, flags: InspectFlags): Promise<Showing> {
  const { agent, config, thread, store, provider, model, baseUrl } = flags;
  if (name !== undefined && (agent ?? thread) !== undefined) {
    throw new UsageError('A demo has its own agent and thread. Leave out the demo, or --agent and --thread.');
  }
  if (name !== undefined || (agent ?? config ?? thread ?? store) === undefined) return demo(name ?? 'trip', flags);
  const hasAgent = (agent ?? config ?? provider ?? model ?? baseUrl) !== undefined;
  if (!hasAgent && flags.stately)
    throw new UsageError('--stately shows only live runs. Give a demo, --agent or --config.');
  return hasAgent && thread === undefined ? live(flags) : stored(flags, hasAgent);
}

export default async function inspect(name: string | undefined, flags: InspectFlags): Promise<number> {
  if (flags.trace !== undefined) {
    if (name !== undefined) throw new UsageError('Give a demo or --trace, not both.');
    return (await import('../show-violation.ts')).showTraceFile(flags.trace, flags);
  }
  if (flags.violation !== undefined) throw new UsageError('--violation needs --trace.');
  const stately = flags.stately && (await import('../show-stately.ts'));
  stately?.warnOfStately(flags);
  const showing = await choose(name, flags);
  const breakpoints = breakpointsOf(showing.agent, flags);
  if (stately) return stately.showInStately(showing, flags);
  return showPage({ ...showing, breakpoints, paused: flags.step ?? showing.paused }, flags);
}
