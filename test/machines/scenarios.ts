// The bounds of the search. Each scenario is a small agent, and all that its model, tools and user may do.

/** What the chart is told of each test tool. `world.ts` has the tools themselves. */
export const VERDICTS = {
  read: { effect: 'read' },
  flaky: { effect: 'read', retries: 1 },
  asker: { effect: 'read' },
  put: { effect: 'idempotent' },
  plain: { effect: 'unmarked' },
  pay: { effect: 'write' },
  traced: { effect: 'write', findable: true },
  gated: { effect: 'write', request: { kind: 'approval', tool: 'gated', args: { n: 0 } } },
  invalid: { effect: 'write', result: { status: 'invalid', text: 'Invalid.' } },
  banned: { effect: 'write', result: { status: 'denied', text: 'Denied.' } },
};

/** Each reply uses this many tokens, at a price of 1 each. */
export const TOKENS = 10;
export const TICK_MS = 10_000;

const SETTINGS = {
  maxSteps: 2,
  maxToolCalls: 9,
  noProgress: 9,
  maxTokens: null,
  maxCost: null,
  timeoutMs: null,
  wrapUp: false,
  windows: [null],
  overhead: 0,
};

/** `replies` are lists of calls. `moves` can happen any number of times, and `upsets` at most `most` times in all. */
const scenario = (name, { settings = {}, replies = [], moves = [], upsets = [], most = 1 }) => ({
  name,
  settings: { ...SETTINGS, ...settings },
  replies: replies.map((reply) => reply.split(' ')),
  moves: ['call', 'answer', 'check', 'succeed', 'store', 'wake', 'recall', ...moves],
  upsets,
  most,
});

const ONE_STEP = { maxSteps: 1 };

export const SCENARIOS = [
  scenario('order', {
    settings: ONE_STEP,
    replies: ['read read pay', 'pay pay read', 'invalid banned read', 'invalid plain', 'put flaky', 'plain plain'],
    moves: ['refuse', 'throw'],
    upsets: ['cancel', 'restore', 'timeOut'],
  }),
  scenario('approval', {
    settings: ONE_STEP,
    replies: ['gated', 'read gated', 'gated gated', 'asker'],
    moves: ['approve', 'deny', 'ask'],
    upsets: ['expire', 'write', 'cancel', 'restore'],
  }),
  scenario('unknown outcomes', {
    replies: ['pay', 'traced'],
    moves: ['throw', 'find', 'findNothing', 'confirm', 'retry'],
    upsets: ['restore', 'cancel'],
  }),
  scenario('steering', {
    settings: ONE_STEP,
    replies: ['pay'],
    moves: ['confirm'],
    upsets: ['restore', 'write', 'post', 'cancel', 'recallEnded'],
    most: 2,
  }),
  scenario('early reads', {
    settings: { maxSteps: 1, maxToolCalls: 1 },
    replies: ['read pay'],
    moves: ['stream'],
    upsets: ['fail', 'cancel', 'break', 'restore'],
  }),
  scenario('outages', { settings: { ...ONE_STEP, windows: [null, null] }, moves: ['fail', 'reject', 'garble'] }),
  scenario('call limit', { settings: { maxSteps: 3, maxToolCalls: 2 }, replies: ['read', 'read pay'] }),
  scenario('no progress', { settings: { maxSteps: 5, noProgress: 2 }, replies: ['read'] }),
  scenario('tokens', { settings: { maxSteps: 3, maxTokens: 2 * TOKENS }, replies: ['read'], moves: ['fail'] }),
  scenario('charges', { settings: { maxSteps: 3, maxTokens: 2 * TOKENS }, replies: ['read'], upsets: ['charge'] }),
  // The tools alone fill this window, which leaves the history the least room that it gets: one step fits, two do not.
  scenario('compaction', {
    settings: { maxSteps: 3, windows: [400], overhead: 400 },
    replies: ['read'],
    moves: ['summarise', 'overflow'],
    upsets: ['cancel', 'write', 'fail'],
  }),
  scenario('cost', { settings: { maxSteps: 3, maxCost: 2 * TOKENS }, replies: ['read'], moves: ['fail'] }),
  scenario('time', { settings: { timeoutMs: 2 * TICK_MS }, replies: ['pay'], moves: ['tick'] }),
  scenario('wrapping up', { settings: { ...ONE_STEP, wrapUp: true }, replies: ['read'], upsets: ['reject', 'write'] }),
];

/** Past the bounds above, for random runs: any reply of theirs, with longer runs and more upsets. */
export const WIDE = scenario('wide', {
  settings: { maxSteps: 6, maxToolCalls: 12, noProgress: 99, windows: [null, null] },
  replies: SCENARIOS.flatMap(({ replies }) => replies.map((reply) => reply.join(' '))),
  moves: [
    'refuse',
    'throw',
    'timeOut',
    'ask',
    'find',
    'findNothing',
    'approve',
    'deny',
    'confirm',
    'retry',
    'fail',
    'garble',
  ],
  upsets: ['write', 'post', 'restore', 'expire', 'reject', 'cancel'],
  most: 6,
});
