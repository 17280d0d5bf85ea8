import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { calling, open, reference, resultsOf, scratch } from './mcp-support.ts';

// The server has no setting for its interface, and would listen on all of them.
const ON_LOOPBACK = `import { Server } from 'node:net';
const { listen } = Server.prototype;
Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address())); };`;

async function overHttp() {
  const preload = `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`;
  const child = spawn(process.execPath, ['--import', preload, reference('everything'), 'streamableHttp'], {
    env: {},
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [{ address, port }] = await once(child, 'message');
  return { url: `http://${address}:${port}/mcp` };
}

const overStdio = () => ({ command: process.execPath, args: [reference('everything')], env: { GIVEN: 'yes' } });

test.each([
  ['stdio', overStdio],
  ['streamable HTTP', overHttp],
])('the everything server works over %s', async (transport, start) => {
  vi.stubEnv('OPENAI_API_KEY', 'our-own-key');
  onTestFinished(() => void vi.unstubAllEnvs());
  const result = await calling(open({ all: await start() }), [
    ['all_get-sum', { a: 2, b: 3 }],
    ['all_get-sum', { a: 'two' }],
    'all_get-tiny-image',
    ['all_get-structured-content', { location: 'Chicago' }],
    ['all_get-resource-links', { count: 1 }],
    'all_get-resource-reference',
    'all_get-env',
    'all_toggle-simulated-logging',
  ]).run('Go');
  const [sum, invalid, picture, structured, link, resource, env] = resultsOf(result);
  expect(sum.text).toContain('is 5');
  expect(invalid.status).toBe('invalid');
  expect(picture.images).toMatchObject([{ url: expect.stringMatching(/^data:image\/png;base64,iVBOR/) }]);
  expect(JSON.parse(structured.text)).toHaveProperty('temperature');
  expect(link.text).toMatch(/Link to .*demo:\/\//);
  expect(resource.text).toContain('plaintext resource');
  expect(env.text).not.toContain('our-own-key');
  if (transport === 'stdio') expect(JSON.parse(env.text)).toMatchObject({ GIVEN: 'yes', PATH: process.env.PATH });
  expect(result.pending).toMatchObject([{ kind: 'approval', tool: 'all_toggle-simulated-logging' }]);
});

test('the filesystem server reads freely, and writes once approved', async () => {
  const folder = scratch();
  const path = join(folder, 'note.txt');
  const read = ['files_read_text_file', { path }];
  const toolset = open({ files: { command: process.execPath, args: [reference('filesystem'), folder] } });
  const thread = calling(toolset, [read, ['files_write_file', { path, content: 'Hello' }], read]).thread('t');
  const { pending } = await thread.send('Go');
  expect(() => readFileSync(path)).toThrow('ENOENT');
  const results = resultsOf(await thread.approve(pending[0].id));
  expect(results).toMatchObject([{ status: 'error' }, { status: 'ok' }, { status: 'ok', text: 'Hello' }]);
});
