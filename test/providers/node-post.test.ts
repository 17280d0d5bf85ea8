import { execFile, spawnSync } from 'node:child_process';
import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import process from 'node:process';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { promisify } from 'node:util';
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from 'node:zlib';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { ask, DONE, listen, modelAt, serve, sse, WIRE } from './server.ts';

const STREAM = sse([...WIRE.chat.events('ok'), DONE]);
afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

function useProxy(variable, url) {
  vi.stubEnv(variable, url);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
}

test('steps share one connection, also after a compressed reply or a failure', async () => {
  const { url, requests } = await serve(
    [STREAM],
    WIRE.chat.whole('ok'),
    (res) => res.setHeader('content-encoding', 'gzip').end(gzipSync(STREAM)),
    (res) => res.writeHead(429).end('Slow down'),
    [STREAM],
  );
  const texts = [];
  for (let n = 0; n < 5; n++)
    texts.push(
      await ask(modelAt('chat', url)).then(
        ({ text }) => text,
        ({ code }) => code,
      ),
    );
  expect(texts).toEqual(['ok', 'ok', 'ok', 'rateLimit', 'ok']);
  expect(new Set(requests.map(({ socket }) => socket)).size).toBe(1);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('replies and errors may be compressed with %s', async (encoding, compress) => {
  const send = (status, bytes) => (res) => res.writeHead(status, { 'content-encoding': encoding }).end(bytes);
  const bytes = compress(STREAM);
  const { url, requests } = await serve(
    send(200, bytes),
    send(400, compress('Wrong')),
    send(200, bytes.subarray(0, 9)),
  );
  const model = modelAt('chat', url);
  expect((await ask(model)).text).toBe('ok');
  await expect(ask(model)).rejects.toThrow('Wrong');
  await expect(ask(model)).rejects.toMatchObject({ code: 'network' });
  expect(requests[0].headers['accept-encoding']).toContain(encoding);
});

test('a compressed stream is heard as it comes, and can be cancelled', async () => {
  const [abort, closed] = [new AbortController(), Promise.withResolvers()];
  const { url } = await serve((res) => {
    const gzip = createGzip();
    gzip.pipe(res.setHeader('content-encoding', 'gzip').on('close', closed.resolve));
    gzip.write(sse(WIRE.chat.events('a').slice(0, -1)), () => gzip.flush());
  });
  const reply = ask(modelAt('chat', url), {}, { signal: abort.signal, onText: () => abort.abort() });
  await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
  await closed.promise;
});

test('a finished request leaves no listener on its signal', async () => {
  const { url } = await serve([STREAM]);
  const { signal } = new AbortController();
  await ask(modelAt('chat', url), {}, { signal });
  await expect.poll(() => getEventListeners(signal, 'abort')).toEqual([]);
});

test('http_proxy, its password and no_proxy are obeyed', async () => {
  const [proxy, server] = [await serve([STREAM]), await serve([STREAM])];
  useProxy('http_proxy', proxy.url.replace('//', '//ann:pw@'));
  await ask(modelAt('chat', server.url));
  vi.stubEnv('no_proxy', '127.0.0.1');
  await ask(modelAt('chat', server.url));
  expect(proxy.requests).toMatchObject([
    { url: `${server.url}/chat/completions`, headers: { 'proxy-authorization': `Basic ${btoa('ann:pw')}` } },
  ]);
  expect(server.requests).toHaveLength(1);
});

test('a proxy that Node cannot use is reported, not gone around', async () => {
  const { url, requests } = await serve([STREAM]);
  useProxy('http_proxy', url.replace('http://', ''));
  await expect(ask(modelAt('chat', url))).rejects.toThrow('Write http_proxy as http://host:port');
  expect(requests).toEqual([]);
});

test('a tunnel that is refused names the proxy, and the wait for one can be cancelled', async () => {
  const abort = new AbortController();
  const answers = [(socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'), () => abort.abort()];
  const proxy = createServer().on('connect', (_req, socket) => {
    onTestFinished(() => void socket.destroy());
    answers.shift()(socket);
  });
  const address = `127.0.0.1:${await listen(proxy)}`;
  useProxy('https_proxy', `http://${address}`);
  const model = modelAt('chat', `https://${address}`);
  await expect(ask(model)).rejects.toThrow(/403.*Check HTTPS_PROXY/);
  await expect(ask(model, {}, { signal: abort.signal })).rejects.toMatchObject({ name: 'AbortError' });
});

test('TLS checks the certificate, also through a proxy, whose tunnel is reused', async ({ skip }) => {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -addext';
  const { stdout: pem, error } = spawnSync('openssl', [...args.split(' '), 'subjectAltName=IP:127.0.0.1'], {
    encoding: 'utf8',
  });
  if (error) console.warn('SKIPPED: the TLS test needs openssl.');
  skip(Boolean(error), 'needs openssl');
  const port = await listen(createSecureServer({ key: pem, cert: pem }, (_req, res) => res.end(STREAM)));
  const url = `https://127.0.0.1:${port}`;
  await expect(ask(modelAt('chat', url))).rejects.toMatchObject({
    message: expect.stringMatching('certificate'),
    retryable: false,
  });

  const trusted = getCACertificates();
  onTestFinished(() => setDefaultCACertificates(trusted));
  setDefaultCACertificates([pem.slice(pem.indexOf('-----BEGIN CERTIFICATE'))]);
  expect((await ask(modelAt('chat', url))).text).toBe('ok');

  const tunnels = [];
  const proxy = createServer().on('connect', (req, socket) => {
    tunnels.push(req.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  useProxy('https_proxy', `http://127.0.0.1:${await listen(proxy)}`);
  for (let n = 0; n < 2; n++) expect((await ask(modelAt('chat', url))).text).toBe('ok');
  expect(tunnels).toEqual([`127.0.0.1:${port}`]);
});

test('a redirect is followed only within the server', async () => {
  const other = await serve([STREAM]);
  const redirect = (location) => (res) => res.writeHead(307, { location }).end();
  const { url } = await serve(redirect('/moved'), [STREAM], redirect(other.url));
  expect((await ask(modelAt('chat', url))).text).toBe('ok');
  await expect(ask(modelAt('chat', url))).rejects.toThrow(`redirects to ${other.url}`);
  expect(other.requests).toEqual([]);
});

test.each(['chat', 'anthropic'])('a %s server that is down is named, with the cure', async (protocol) => {
  const server = createServer();
  const url = `http://127.0.0.1:${await listen(server)}`;
  await once(server.close(), 'close');
  await expect(ask(modelAt(protocol, url))).rejects.toThrow(new RegExp(`${url}.*ECONNREFUSED.*server is running`));
});

test("outside Node, the platform's fetch is used", async () => {
  vi.stubGlobal('fetch', async () => new Response(STREAM));
  const { url, requests } = await serve([STREAM]);
  vi.stubGlobal('process', undefined);
  const model = modelAt('chat', url);
  vi.stubGlobal('process', process);
  expect((await ask(model)).text).toBe('ok');
  expect(requests).toEqual([]);
});

test('no SDK is loaded for a request that it would not send', async () => {
  const { url, requests } = await serve({ ...WIRE.chat.whole('ok'), ...WIRE.anthropic.whole('ok') });
  const source = (name) => JSON.stringify(new URL(`../../src/providers/${name}.ts`, import.meta.url));
  const script = `
    import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => (/^(openai|@anthropic-ai)/.test(name) && console.log(name), next(name, context)) });
    const hooks = { signal: new AbortController().signal, onText() {}, onActivity() {} };
    for (const create of [(await import(${source('openai')})).openai, (await import(${source('anthropic')})).anthropic]) {
      await create('m', { baseURL: '${url}' }).reply({ messages: [], tools: [] }, hooks);
    }`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env: {} });
  expect([stdout, requests.length]).toEqual(['', 2]);
});
