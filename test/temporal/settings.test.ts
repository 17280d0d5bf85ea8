import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { sqlite } from 'agentchart/sqlite';
import { connectWorkers } from 'agentchart/temporal';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agentchart, enterProject, spawnAgentchart } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';
import { shop } from '../support/shop.ts';
import { needTemporal, startTemporal } from '../support/temporal.ts';

/** TLS in front of a Temporal server. It notes each request's key. */
async function tlsProxy(address) {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem';
  const extensions = ['-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE'];
  execFileSync('openssl', [...request.split(' '), ...extensions], { stdio: 'ignore' });
  const [upstream, keys] = [connect(`http://${address}`).on('error', () => {}), new Set()];
  const server = createSecureServer({ key: readFileSync('key.pem'), cert: readFileSync('cert.pem') });
  server.on('stream', (stream, headers) => {
    keys.add(headers.authorization);
    const forwarded = upstream.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    stream.on('error', () => {}).pipe(forwarded.on('error', () => {}));
    stream.on('close', () => forwarded.close(8)).on('wantTrailers', () => stream.sendTrailers(trailers));
    forwarded.on('trailers', (given) => Object.assign(trailers, given));
    forwarded.on('response', (given) => {
      if (stream.destroyed) return;
      trailers = 'grpc-status' in given ? { 'grpc-status': given['grpc-status'] } : {};
      stream.respond(given, { waitForTrailers: true });
      forwarded.pipe(stream);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void [server.close(), upstream.destroy()]);
  return { address: `127.0.0.1:${server.address().port}`, keys };
}

describe.skipIf(!needTemporal() || !needProgram('openssl'))("Temporal's variables", { timeout: 90_000 }, () => {
  test('give a worker and a caller their address, namespace, key and TLS', async () => {
    await using temporal = await startTemporal();
    enterProject({}, temporal.env);
    const proxy = await tlsProxy(temporal.options.address);
    Object.assign(process.env, {
      TEMPORAL_ADDRESS: proxy.address,
      TEMPORAL_API_KEY: 'made-up-key\r',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'cert.pem',
      TEMPORAL_TLS_SERVER_NAME: 'localhost',
    });
    const worker = spawnAgentchart('worker', '--agent', 'demo:support');
    const { agent } = shop({ store: sqlite('agentchart.db') });
    await using workers = await connectWorkers(agent);
    await workers.thread('t').send('Where is order A1?');
    expect((await workers.thread('t').result()).steps).toBeGreaterThan(0);
    worker.child.kill('SIGINT');
    expect(await worker.exited).toMatchObject({ code: 0, stdout: '' });
    expect([...proxy.keys]).toEqual(['Bearer made-up-key']);

    process.env.TEMPORAL_API_KEY = 'made-up\nkey';
    const { message } = await connectWorkers(agent).catch((error) => error);
    expect([message.includes('Cannot use Temporal'), message.includes('made-up')]).toEqual([true, false]);
  });

  test("in .env cannot redirect the shell's key", async () => {
    await using temporal = await startTemporal();
    enterProject({ '.env': `TEMPORAL_ADDRESS=${temporal.options.address}` }, { TEMPORAL_API_KEY: 'made-up-key' });
    const { code, stderr } = await agentchart('worker', '--agent', 'demo:support');
    expect([code, stderr]).toEqual([2, expect.stringContaining('Set both in the same place')]);
  });
});
