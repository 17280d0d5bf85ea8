// Runs in the page, and again in a worker that the page starts from the same file.
import * as z from 'zod';
import { createAgent, image, tool } from '../../src/index.ts';
import { openai } from '../../src/providers/openai.ts';

// Otherwise zod probes for `eval`, which the browser reports.
z.config({ jitless: true });
const violations = [];
addEventListener('securitypolicyviolation', ({ blockedURI }) => violations.push(blockedURI));

async function refundOrder() {
  const refunds = [];
  const look = tool({
    description: 'Shows an order.',
    input: z.object({ id: z.string() }),
    effect: 'read',
    run: () => image(new Uint8Array([1, 2, 3]), 'image/png'),
  });
  const refund = tool({
    description: 'Refunds an order.',
    input: { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] },
    approval: true,
    run: ({ amount }) => refunds.push(amount),
  });
  const model = openai('m', { baseURL: `${location.origin}/v1` });
  const thread = createAgent({ model, tools: { look, refund } }).thread('t');
  const waiting = await thread.send('Refund A1');
  const before = [...refunds];
  let streamed = '';
  const { status, messages } = await thread.approve(waiting.pending[0].id, { onText: (text) => (streamed += text) });
  const results = messages.flatMap(({ calls = [] }) => calls.map(({ result }) => result.status));
  return { statuses: [waiting.status, status], before, refunds, streamed, results, violations: [...violations] };
}

function canEval() {
  try {
    return new Function('return true')();
  } catch {
    return false;
  }
}

const run = async () => ({ ...(await refundOrder()), canEval: canEval() });

function runInWorker() {
  const worker = new Worker(import.meta.url, { type: 'module' });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}

if (globalThis.document) globalThis.scenario = { page: run, worker: runInWorker };
else run().then(postMessage, reportError);
