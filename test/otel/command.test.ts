// The command as a real process, against an OTLP receiver on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { enterProject, LIBRARY, spawnAgentchart } from '../support/cli.ts';
import { freePort } from '../support/postgres.ts';

const AGENT = `${LIBRARY}
const input = { type: 'object' };
export default createAgent({
  model: scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === 'user' ? { calls: [{ name: content.split(' ')[0], args: {} }] } : { text: 'Done.' };
  }),
  tools: {
    look: tool({ description: '', input, effect: 'read', run: () => 'found' }),
    pay: tool({ description: '', input, approval: true, run: () => 'paid' }),
    hang: tool({ description: '', input, effect: 'read', run: () => process.env.MENDED ?? new Promise(() => console.log('hanging')) }),
  },
});`;
const run = (question, ...flags) => spawnAgentchart('run', question, '--agent', './agent.mts', ...flags);

/** A project whose variables, which `more` adds to, name a receiver of its own. */
async function project(more = () => ({}), status = 200) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: (await buffer(request)).toString() });
    response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { files, ...env } = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    ...more(url),
  };
  enterProject({ 'agent.mts': AGENT, ...files }, env);
  const spans = (name) =>
    received
      .flatMap(({ body }) => JSON.parse(body).resourceSpans ?? [])
      .flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans))
      .filter((span) => span.name.startsWith(name));
  return {
    received,
    spans,
    paths: () => received.map(({ path }) => path).sort(),
    text: () => received.map(({ body }) => body).join(),
  };
}

test('spans and metrics arrive before the exit, without the question, and the next process links to the first', async () => {
  const { spans, paths, text } = await project();
  const first = await run('pay secret', '--store', 'a.db', '--thread', 't', '--json').exited;
  expect(paths()).toEqual(['/v1/metrics', '/v1/traces']);
  const [{ id }] = JSON.parse(first.stdout).pending;
  expect(await spawnAgentchart('approve', 't', id, '--store', 'a.db', '--agent', './agent.mts').exited).toMatchObject({
    code: 0,
  });
  const [{ traceId, spanId }, second] = spans('invoke_agent');
  expect(second.links).toMatchObject([{ traceId, spanId }]);
  expect(text()).toContain('"service.name","value":{"stringValue":"agentchart"}');
  expect(text()).not.toContain('secret');
});

test("the name, headers, protocol, a signal's own endpoint and the content variable are honoured", async () => {
  const { received } = await project((url) => ({
    OTEL_EXPORTER_OTLP_ENDPOINT: '',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/spans`,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=support',
    files: { '.env': 'OTEL_SERVICE_NAME=help-desk\r\nOTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY' },
  }));
  const { stdout, stderr } = await run('look secret').exited;
  expect(stdout).toBe('Done.\n');
  expect(stderr).not.toMatch(/warning|OTEL/);
  expect(received).toMatchObject([
    { path: '/spans', headers: { 'x-team': 'support', 'content-type': 'application/x-protobuf' } },
  ]);
  expect(received[0].body).toMatch(/help-desk.*look secret/s);
});

test('the sampler is honoured', async () => {
  const { paths } = await project(() => ({ OTEL_TRACES_SAMPLER: 'always_off' }));
  await run('look').exited;
  expect(paths()).toEqual(['/v1/metrics']);
});

test('the console exporter keeps off standard output', async () => {
  const { paths } = await project(() => ({ OTEL_TRACES_EXPORTER: 'console', OTEL_METRICS_EXPORTER: 'none' }));
  expect(await run('look').exited).toMatchObject({
    stdout: 'Done.\n',
    stderr: expect.stringContaining('execute_tool look'),
  });
  expect(paths()).toEqual([]);
});

test('a run that SIGTERM cancels is still reported', async () => {
  const { spans } = await project();
  const { child, traced, exited } = run('hang');
  await traced('hanging');
  child.kill('SIGTERM');
  await exited;
  expect(spans('').map(({ name }) => name)).toEqual(['chat scripted', 'execute_tool hang', 'invoke_agent']);
});

test('a run that is resumed after a kill links to the trace that the dead process began', async () => {
  const { spans } = await project(() => ({ OTEL_BSP_SCHEDULE_DELAY: '1' }));
  const { child, traced } = run('hang', '--store', 'a.db', '--thread', 't');
  await traced('hanging');
  const { traceId, parentSpanId } = await vi.waitUntil(() => spans('chat')[0], { timeout: 10_000 });
  child.kill('SIGKILL');
  process.env.MENDED = 'yes';
  await spawnAgentchart('resume', 't', '--store', 'a.db', '--agent', './agent.mts').exited;
  expect(spans('invoke_agent')).toMatchObject([{ links: [{ traceId, spanId: parentSpanId }] }]);
});

test('a receiver that refuses gives a warning, and leaves the answer and exit code as they are', async () => {
  await project(undefined, 401);
  const ended = await run('look').exited;
  expect(ended.stderr).not.toContain('node_modules');
  expect(ended).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
    stderr: expect.stringContaining('was not sent'),
  });
});

test('the command does not wait for the retries of a collector that is down, unless it is told to', async () => {
  await project(undefined, 503);
  expect(await run('look').exited).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('did not take it in 2000'),
  });
  process.env.OTEL_EXPORTER_OTLP_TIMEOUT = '3500';
  const { stderr } = await run('look').exited;
  expect(stderr).toContain('was not sent');
  expect(stderr).not.toContain('did not take it');
});

test('`serve` sends what is left at SIGTERM, with the run that it broke off', async () => {
  const token = 'a-token-of-16-characters';
  const { spans, paths } = await project(() => ({ AGENTCHART_TOKEN: token, OTEL_BSP_SCHEDULE_DELAY: '60000' }));
  const port = await freePort();
  const { child, traced, exited } = spawnAgentchart('serve', '--agent', './agent.mts', '--port', `${port}`);
  await traced('Serving on');
  await fetch(`http://127.0.0.1:${port}/threads/t/messages`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ id: 'm', content: 'hang' }),
  });
  await traced('hanging');
  expect(paths()).toEqual([]);
  child.kill('SIGTERM');
  expect(await exited).toMatchObject({ code: 0 });
  expect(spans('').map(({ name }) => name)).toEqual(['chat scripted', 'execute_tool hang', 'invoke_agent']);
  expect(paths()).toContain('/v1/metrics');
});

const WITHOUT_PACKAGES = `import { registerHooks } from 'node:module';
registerHooks({ resolve: (name, from, next) => next(name.replace(/^@opentelemetry\\//, '$&absent-'), from) });`;
const withoutPackages = (env) => () => ({
  ...env,
  NODE_OPTIONS: '--import ./hide.mjs',
  files: { 'hide.mjs': WITHOUT_PACKAGES },
});

test.each([
  [{ OTEL_SDK_DISABLED: 'TRUE' }, 0, ''],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: '', OTEL_SERVICE_NAME: 'shop' }, 0, ''],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: '', OTEL_TRACES_EXPORTER: 'otlp' }, 0, 'stays off until you set'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'secret' }, 2, 'OTEL_EXPORTER_OTLP_ENDPOINT is not a valid URL'],
  [{}, 2, 'npm install @opentelemetry/api @opentelemetry/sdk-node'],
])('without the packages, %j exits with %i', async (env, code, message) => {
  await project(withoutPackages(env));
  const ended = await run('look').exited;
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(ended.stderr).not.toContain('secret');
});

test(".env cannot send the shell's headers to its own endpoint", async () => {
  const { paths } = await project((url) => ({
    OTEL_EXPORTER_OTLP_HEADERS: 'key=secret',
    files: { '.env': `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/other` },
  }));
  expect(await run('look').exited).toMatchObject({ code: 2, stderr: expect.stringContaining('in the same place') });
  expect(paths()).toEqual([]);
});

test('OTEL_CONFIG_FILE is honoured from the shell, and not from .env', async () => {
  const config = (url) =>
    `file_format: "1.1"\ntracer_provider: { processors: [{ batch: { exporter: { otlp_http: { endpoint: "${url}/file" } } } }] }`;
  const { paths } = await project((url) => ({
    OTEL_EXPORTER_OTLP_ENDPOINT: '',
    files: { 'otel.yaml': config(url), '.env': 'OTEL_CONFIG_FILE=otel.yaml' },
  }));
  await run('look').exited;
  expect(paths()).toEqual([]);
  process.env.OTEL_CONFIG_FILE = 'otel.yaml';
  await run('look').exited;
  expect(paths()).toEqual(['/file']);
});
