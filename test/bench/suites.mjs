// A contestant is `<file in adapters/>` or `<file>:<option>,<option>`.
export const PEERS = ['ai', 'openai-agents', 'langchain', 'mastra', 'pi', 'run-tools'];
const OURS = 'agentchart';

const all = [...PEERS, OURS];
const floors = ['loop', 'loop-fetch', 'loop-http'];
const cpu = (mode, steps, who) => ({ unit: 'CPU µs per step, by run length', measure: 'cpu', mode, steps, who });

export const SUITES = {
  memory: cpu('memory', [10, 100, 1000], [...all, 'loop']),
  plain: cpu('plain', [10, 100, 1000], [...all, ...floors]),
  burst: cpu('burst', [10, 100, 1000], [...all, ...floors]),
  paced: { ...cpu('paced', [3], [...all, ...floors]), concurrency: 10 },
  heap: { unit: 'heap per waiting run', measure: 'heap', mode: 'memory', runs: 5000, reps: 1, who: [...all, 'loop'] },
  'heap-http': {
    unit: 'heap per run with an open request',
    measure: 'heap',
    mode: 'hold',
    runs: 1000,
    reps: 1,
    who: [...all, ...floors],
  },
  cold: { unit: 'CPU ms', measure: 'cold', who: [...all, ...floors] },
  overlap: { unit: 'wall ms', measure: 'overlap', who: all },
  sqlite: {
    unit: 'wall µs per stored step, by run length',
    measure: 'stored',
    steps: [10, 100, 1000],
    who: ['langchain', 'langchain:delta', OURS],
  },
  checkpoint: {
    unit: 'KB written, by run length',
    measure: 'checkpoint',
    steps: [100, 1000],
    reps: 1,
    who: ['langchain', 'langchain:delta', 'openai-agents'],
  },
  size: { unit: 'browser bundle and install', measure: 'size', reps: 1, who: all },
};

// Quick mode: the fastest peers only, short runs, one repetition.
export const QUICK = {
  memory: { steps: [10, 100], who: ['ai', 'pi', 'run-tools', OURS] },
  burst: { steps: [10, 100], who: ['pi', 'run-tools', 'loop-http', OURS] },
  'heap-http': { runs: 500, who: ['pi', 'run-tools', OURS] },
};
