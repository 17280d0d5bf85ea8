// Plays the user of one case, once, and notes what the agent does.
import type { CallResult, JsonObject } from '../../machines/messages.ts';
import type { Result } from '../../machines/result.ts';
import type { Pending, RunError } from '../../machines/thread.ts';
import type { Agent } from '../agent.ts';
import type { DriveOptions } from '../drive.ts';
import { mintId } from '../ids.ts';
import type { Model } from '../model.ts';
import type { Store } from '../store.ts';
import type { AgentThread } from '../thread.ts';
import type { Watch } from '../watch.ts';
import type { Case } from './case.ts';
import { isModelsFault } from './outage.ts';
import { staged } from './stand-ins.ts';

/** A call that a model asked for. `standIn` is set if it was answered without running the tool. */
export type SeenCall = { tool: string; args: JsonObject; status: CallResult['status'] | 'pending'; standIn?: true };

/** What happened in a trial, over all its messages. */
export type Seen = {
  /** How the last run ended. */
  result: Result<unknown>;
  /** In the order asked, with those of sub-agents. */
  calls: SeenCall[];
  states: string[];
  /** The ids of the models that were asked, which shows a fallback. */
  models: string[];
  steps: number;
  tokens: number;
  cost: number;
};

export type TrialSetup = { store: Store; signal: AbortSignal; modelFor(model: Model): Model };

const BY = 'eval';
/** A tool may ask again after every answer, and no limit of the agent's counts that. */
const MAX_DECISIONS = 1000;

/** Answers the first request that the case has an answer to, if there is one. */
function decide(thread: AgentThread<unknown>, pending: Pending[], given: Case, options: DriveOptions) {
  const { approve = [], deny = [], answers = {} } = given;
  const signed = { ...options, by: BY };
  for (const { id, kind, tool } of pending) {
    if (kind !== 'unknown' && deny.includes(tool)) return thread.deny(id, undefined, signed);
    if (kind === 'approval' && approve.includes(tool)) return thread.approve(id, signed);
    if (kind === 'question' && Object.hasOwn(answers, tool))
      return thread.approve(id, { ...signed, value: answers[tool] });
  }
  return undefined;
}

async function say(thread: AgentThread<unknown>, message: string, given: Case, options: DriveOptions) {
  let result = await thread.send(message, options);
  for (let decisions = 0; decisions < MAX_DECISIONS && !result.ignored; decisions++) {
    const next = await decide(thread, result.pending, given, options);
    if (!next) break;
    result = next;
  }
  return result;
}

/** `trouble` is a failure that is not the agent's doing, in its own run or a sub-agent's. */
export async function playTrial(agent: Agent, given: Case, { store, signal, modelFor }: TrialSetup) {
  const calls = new Map<string, SeenCall>();
  const mark = (ref: string, change: Partial<SeenCall>): void => void Object.assign(calls.get(ref) ?? {}, change);
  const models = new Set<string>();
  let trouble: RunError | undefined;
  const watch: Watch = {
    onFact(fact) {
      const asked = fact.type === 'model.replied' ? fact.calls : fact.type === 'call.streamed' ? [fact.call] : [];
      for (const { ref, name, args, result } of asked) {
        calls.getOrInsert(ref, { tool: name, args, status: result?.status ?? 'pending' });
      }
    },
    onEvent(event) {
      if (event.type === 'request') models.add(event.model);
      if (event.type === 'result') mark(event.ref, { status: event.result.status });
    },
    onEnd({ error }) {
      if (error && !isModelsFault(error)) trouble ??= error;
    },
  };
  const own = staged(agent, { given, modelFor, onStandIn: (ref) => mark(ref, { standIn: true }) }).with({ store });
  own.watch(() => watch);

  const id = `${given.name.match(/\w+/g)?.join('-').slice(0, 40) ?? 'case'}-${mintId()}`;
  const thread = own.thread(id, { owner: given.owner, context: given.context });
  const states: string[] = [];
  const onEvent: DriveOptions['onEvent'] = (event) => {
    // A run that goes on after a decision tells of the state that it waited in once more.
    if (event.type === 'state' && event.state !== states.at(-1)) states.push(event.state);
  };
  const sum = { steps: 0, tokens: 0, cost: 0 };
  let result!: Result<unknown>;
  for (const message of given.input) {
    result = await say(thread, message, given, { signal, onEvent });
    sum.steps += result.steps;
    sum.tokens += result.usage.inputTokens + result.usage.outputTokens;
    sum.cost += result.usage.cost;
    if (trouble || result.status === 'failed' || result.status === 'stopped') break;
  }
  const seen: Seen = { result, calls: [...calls.values()], states, models: [...models], ...sum };
  if (result.error && !isModelsFault(result.error)) trouble ??= result.error;
  return { seen, trouble };
}
