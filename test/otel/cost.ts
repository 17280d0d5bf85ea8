// Measures telemetry's CPU for each step: node test/otel/cost.ts [steps in a run]
import { execFileSync } from 'node:child_process';
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { instrument } from '../../src/otel/index.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';

const MODES = ['not instrumented', 'no SDK', 'SDK, unsampled', 'SDK', 'SDK, with content'];
const [ROUNDS, STEPS] = [5, 10_000];
const [length = '10', mode] = process.argv.slice(2);

/** The real SDK with its usual batching. The exporter only counts, so encoding and sending are left out. */
async function startSdk(isSampled: boolean) {
  const { startNodeSdk } = await import('@opentelemetry/sdk-node');
  const { AlwaysOffSampler, AlwaysOnSampler, BatchSpanProcessor } = await import('@opentelemetry/sdk-trace');
  const { InMemoryMetricExporter, PeriodicExportingMetricReader } = await import('@opentelemetry/sdk-metrics');
  const exporter = {
    spans: 0,
    export(spans, done) {
      exporter.spans += spans.length;
      done({ code: 0 });
    },
    async shutdown() {},
  };
  const { shutdown } = startNodeSdk({
    logLevel: 'error',
    resourceDetectors: [],
    sampler: isSampled ? new AlwaysOnSampler() : new AlwaysOffSampler(),
    spanProcessors: [new BatchSpanProcessor({ exporter })],
    metricReaders: [new PeriodicExportingMetricReader({ exporter: new InMemoryMetricExporter(1) })],
    logRecordProcessors: [],
  });
  return () => shutdown().then(() => exporter.spans);
}

async function measure(steps: number): Promise<number> {
  const stop = mode.startsWith('SDK') && (await startSdk(mode !== 'SDK, unsampled'));
  const usage = { inputTokens: 500, outputTokens: 50 };
  const plain = createAgent({
    model: scriptedModel(({ messages: { length: n } }) =>
      n < steps ? { calls: [{ name: 'look', args: { n } }], usage } : { text: 'Done.', usage },
    ),
    tools: {
      look: tool({ description: 'Looks.', input: z.object({ n: z.number() }), effect: 'read', run: ({ n }) => n }),
    },
    limits: { maxSteps: steps },
  });
  const agent = mode === MODES[0] ? plain : instrument(plain, { captureContent: mode.endsWith('content') });
  const play = async () => {
    for (let done = 0; done < STEPS; done += steps) {
      if ((await agent.run('Go')).steps !== steps) throw new Error('A run ended early.');
    }
  };
  await play();
  const before = process.cpuUsage();
  await play();
  const { user, system } = process.cpuUsage(before);
  const expected = mode === 'SDK, unsampled' ? 0 : 4 * steps * Math.ceil(STEPS / steps);
  if (stop && (await stop()) !== expected) throw new Error('Spans were dropped.');
  return (user + system) / STEPS;
}

if (mode) console.log(await measure(Number(length)));
else {
  // A process for each, in turns, so that no mode warms up another and a busy moment hits them all.
  const once = (name: string) =>
    Number(execFileSync(process.execPath, [import.meta.filename, length, name], { env: {} }));
  const rounds = Array.from({ length: ROUNDS }, () => MODES.map(once));
  for (const [at, name] of MODES.entries()) {
    const times = rounds.map((round) => Math.round(round[at])).sort((a, b) => a - b);
    console.log(`${name.padEnd(18)} ${times[ROUNDS >> 1]} µs a step (${times[0]} to ${times.at(-1)})`);
  }
}
