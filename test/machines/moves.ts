// All that can happen to a run. `on` lists a move's targets in a snapshot, `event` is what the chart hears of it, and
// `play` does it to a real agent. A new event needs a move here, a row in expected.ts and a place in a scenario.
import { ModelError, pendingOf, ToolError } from 'agentchart';
import { planOf, roomOf } from '../../machines/compaction.ts';
import { apply } from '../../machines/facts.ts';
import { ended, recovered } from '../../machines/outcomes.ts';
import { callByRef, callsOf, NO_USAGE } from '../../machines/thread.ts';
import { TICK_MS, TOKENS, VERDICTS } from './scenarios.ts';
import { WAITS } from './world.ts';

const BAD_ANSWER = '{"ok":false}';
const usage = { ...NO_USAGE, inputTokens: TOKENS, cost: TOKENS };
const once = (condition) => (condition ? [''] : []);
const during =
  (...states) =>
  (snapshot) =>
    once(states.includes(snapshot.value));
const running =
  (fits = (_) => true) =>
  ({ value, context }) =>
    callsOf(context)
      .filter((call) => value !== 'recover' && call.status === 'running' && fits(call))
      .map(({ id }) => id);
const mustAsk = (call) => call.name === 'asker' && !call.answer;
/** The chart's ids differ from run to run, so a request is named by its place. */
const requests =
  (state, fits = (_) => true) =>
  ({ value, context }) =>
    value === state ? pendingOf(context).flatMap((request, at) => (fits(request) ? [at] : [])) : [];
const idAt = (context, at) => pendingOf(context)[at].id;

/** A call's id tells its tool, its reply and its place. An early read keeps the id that it has. */
function callsFor(context, names) {
  return names.map((name, n) => {
    const id = `${name}-${context.run.steps}-${n}`;
    return { id, ref: id, name, args: { n } };
  });
}

const reply = (on, text) => ({
  on,
  event: (context, names) => ({ type: 'model.replied', reply: { text }, calls: callsFor(context, names || []), usage }),
  play(world, names) {
    const calls = callsFor(world.context, names || []).map(({ ref: _, ...call }) => call);
    world.request.resolve({ text, calls, usage });
  },
});
const answer = (text) => reply(({ value, context }) => once(value === 'think' && !context.step), text);

const failure = (code, retryable, state = 'think') => ({
  on: during(state),
  event: () => ({ type: 'model.failed', failure: { code, message: code, retryable }, usage }),
  play: (world) => world.request.reject(new ModelError(code, code, { usage, retryAfterMs: WAITS.backoff })),
});

const result = (statusOf, play, fits) => ({
  on: running(fits),
  event(context, ref) {
    const call = callByRef(context, ref);
    return { type: 'call.settled', ref, attempt: call.attempt, result: { status: statusOf(call), text: 'Told.' } };
  },
  play: (world, id) => play(world.tools.get(id)),
});

const search = (found) => ({
  on: ({ value, context }) => once(value === 'execute' && context.searching),
  event: (context) => ({
    type: 'doubt.searched',
    ref: context.searching,
    result: found && { status: 'ok', text: found },
  }),
  play: (world) => world.search.resolve(found),
});

const held = (state, event) => ({ on: during(state), event, play: (world) => world.release() });
const said = (on, event) => ({ on, event, play: (world, at) => world.actor.send(event(world.context, at)) });
const resolution = (resolution) =>
  said(requests('reconcile'), (context, at) => ({ type: 'user.resolved', id: idAt(context, at), resolution }));
const recalled = (thread, facts) => ({ type: 'thread.recalled', thread, facts, settings: thread.settings });
const mail = ({ messages, inbox }) => ({
  type: 'message.received',
  id: `${messages.length}-${inbox.length}`,
  content: 'Also',
});

export const MOVES = {
  // The model
  call: reply(({ value, context }, { replies }) => (value === 'think' && !context.wrappingUp ? replies : []), ''),
  answer: answer('{"ok":true}'),
  garble: answer(BAD_ANSWER),
  fail: failure('server', true),
  reject: failure('auth', false),
  overflow: failure('contextFull', false, 'compact'),
  summarise: {
    on: during('compact'),
    event: (context) => ({
      type: 'history.compacted',
      compaction: { ...planOf(context, roomOf(context)), summary: 'Read.' },
      usage,
    }),
    play: (world) => world.request.resolve({ text: 'Read.', usage }),
  },
  stream: {
    on: ({ value, context }) => once(value === 'think' && !context.step),
    event: (context) => ({ type: 'call.streamed', call: callsFor(context, ['read'])[0], verdict: VERDICTS.read }),
    play: (world) => world.request.hooks.onCall(callsFor(world.context, ['read'])[0]),
  },

  // Tools
  succeed: result(
    () => 'ok',
    (tool) => tool.resolve('Told.'),
    (call) => !mustAsk(call),
  ),
  refuse: result(
    () => 'error',
    (tool) => tool.reject(new ToolError('No.')),
  ),
  throw: result(
    ({ effect }) => (effect === 'write' ? 'unknown' : 'error'),
    (tool) => tool.reject(new Error('Lost.')),
  ),
  timeOut: result(
    ({ effect }) => (['write', 'unmarked'].includes(effect) ? 'unknown' : 'error'),
    (tool) => tool.timeOut(),
  ),
  ask: {
    on: running(mustAsk),
    event(context, ref) {
      const request = { kind: 'question', tool: 'asker', args: {}, asker: { state: null } };
      return {
        type: 'call.deferred',
        ref,
        attempt: callByRef(context, ref).attempt,
        verdict: { effect: 'read', request },
      };
    },
    play: (world, id) => world.tools.get(id).ask(),
  },
  charge: {
    on: running(),
    event: (_, ref) => ({ type: 'call.charged', ref, total: usage }),
    play: (world, id) => world.tools.get(id).charge(usage),
  },
  find: search('Found.'),
  findNothing: search(undefined),

  // People
  approve: said(requests('approve'), (context, at) => ({ type: 'user.approved', id: idAt(context, at) })),
  deny: said(requests('approve'), (context, at) => ({ type: 'user.denied', id: idAt(context, at) })),
  confirm: resolution({ result: 'It happened.' }),
  retry: resolution({ retry: true }),
  write: said(
    () => [''],
    () => ({ type: 'user.wrote', content: 'Also' }),
  ),
  cancel: said(
    () => [''],
    () => ({ type: 'user.cancelled' }),
  ),
  post: {
    on: during('think', 'execute', 'approve', 'reconcile'),
    event: (context) => ({ type: 'journal.grew', facts: [mail(context)] }),
    play: (world) => world.post(mail(world.context)),
  },

  // The schemas, the store and the clock
  check: held('validate', (context) => ({
    type: 'reply.checked',
    verdicts: Object.fromEntries(callsOf(context).map(({ ref, name }) => [ref, VERDICTS[name]])),
    problem: context.step.reply.text === BAD_ANSWER ? 'Mend it.' : undefined,
  })),
  store: held('observe', () => ({ type: 'step.saved' })),
  wake: held('error', () => ({ type: 'backoff.ended' })),
  tick: { on: () => [''], event: () => ({ type: 'clock.ticked', ms: TICK_MS }), play: (world) => world.tick() },
  expire: {
    on: ({ value, context }) => once(value === 'approve' && pendingOf(context).length === 1),
    event: (context) => ({ type: 'approval.expired', id: idAt(context, 0) }),
    play: (world) => world.expire(),
  },

  // The process
  break: {
    on: during('think'),
    event: () => ({ type: 'run.broke', error: { code: 'listener', message: 'It threw.' } }),
    play: (world) => world.request.hooks.onText('Throw'),
  },
  restore: {
    on: ({ value }) => once(value !== 'recover'),
    event: () => ({ type: 'run.restored' }),
    play: (world) => world.restore(),
  },
  recall: held('recover', (context) => recalled(context, recovered(context))),
  recallEnded: {
    on: during('recover'),
    event: (context) => recalled(apply(context, ended(context, { status: 'stopped', reason: 'cancelled' })), []),
    play: (world) => world.cancelElsewhere().then(() => world.release()),
  },
};

/** The moves that can come next, in a snapshot of the chart or of a real agent. */
export function movesAt(snapshot, scenario, upsets) {
  if (snapshot.status !== 'active') return [];
  const types = upsets < scenario.most ? [...scenario.moves, ...scenario.upsets] : scenario.moves;
  return types.flatMap((type) => MOVES[type].on(snapshot, scenario).map((target) => ({ type, target })));
}

export const nameOf = ({ type, target }) => `${type} ${target}`.trim();
