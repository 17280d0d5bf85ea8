import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SUPPORT_QUESTION } from '../../src/cli/choose-demo.ts';
import { agentchart, enterProject } from '../support/cli.ts';
import { freePort } from '../support/postgres.ts';
import { serverForFile } from './support.ts';

const server = await serverForFile();
const bare = (url) => url.replace(`:${server.password}`, '');

/** Runs the command, and checks that it does not print the password. */
async function run(...args: string[]) {
  const { code, stdout, stderr } = await agentchart(...args);
  expect(stdout + stderr).not.toContain(server.password.slice(0, 8));
  return { code, text: stdout + stderr };
}

describe.skipIf(!server)('the command', () => {
  test.each([
    ['a URL', (url) => [['--store', url], {}, { STORE_URL: url }]],
    ['a variable in .env', (url) => [['--store', 'env:DATABASE_URL'], { '.env': `DATABASE_URL=${url}\r\n` }]],
    ['PGPASSWORD', (url) => [['--store', bare(url)], {}, { PGPASSWORD: server.password }]],
    ['the config', (url) => [['--config', 'a.yaml'], { 'a.yaml': 'store: env:DB\nmemory: true' }, { DB: url }]],
  ])('takes a thread through its life, given %s', async (_, given) => {
    const [flags, files, env] = given(await server.createDatabase());
    enterProject(files, env);
    const asked = await run('run', SUPPORT_QUESTION, '--agent', 'demo:support', '--thread', 't', ...flags);
    expect(asked.code, asked.text).toBe(4);
    expect((await run('threads', '--status', 'waiting', ...flags)).text).toMatch(/^t +waiting/m);
    expect((await run('show', 't', ...flags)).text).toContain('needs approval');
    const printed = asked.text.match(/ (approve t .*)/)[1].split(' ');
    expect(await run(...printed)).toMatchObject({ code: 0 });
    expect(await run('resume', 't', '--agent', 'demo:support', ...flags)).toMatchObject({
      code: expect.toBeOneOf([0, 5]),
    });
    expect(await run('inspect', '--thread', 't', '--export', 'page.html', ...flags)).toMatchObject({ code: 0 });
    expect(await run('delete', 't', ...flags)).toMatchObject({ code: 0 });
    expect((await run('show', 't', ...flags)).text).toContain('no thread "t" in the PostgreSQL store');
    expect(readdirSync('.').filter((name) => /agentchart\.db$|postgres|env:/.test(name))).toEqual([]);
  });

  test('names what is wrong with an address, and makes no file of it', async () => {
    const { url, password, port } = server;
    enterProject({ 'a.yaml': `store: ${url}\n  wrong: [` });
    const wrong = [
      [url.replace('@', 'x@'), 'refused the login'],
      [bare(url), 'refused the login'],
      [url.replace(`:${port}/`, `:${await freePort()}/`), 'cannot be reached'],
      ...['#', '/', '?'].map((mark) => [url.replace(password, `1${mark}${password}`), 'percent-encoded']),
      [url.replace('postgres', 'mysql'), 'is not a PostgreSQL URL'],
      [url.replace('//', '/'), 'is not a PostgreSQL URL'],
      [`host=127.0.0.1 port=${port} password=${password}`, 'is not a PostgreSQL URL'],
      ['env:UNSET', 'UNSET is not set'],
    ];
    for (const [address, words] of wrong)
      expect((await run('serve', '--agent', 'demo:support', '--store', address)).text).toContain(words);
    expect((await run('threads', `--stor=${url}`)).text).toContain('unknown option');
    expect((await run('threads', '--config', 'a.yaml')).text).toContain('not valid YAML');
    expect(readdirSync('.')).toEqual(['a.yaml', 'node_modules']);
  });

  test("does not send the shell's password to an address from .env", async () => {
    enterProject({ '.env': `DB=${bare(server.url)}` }, { PGPASSWORD: server.password });
    expect((await run('threads', '--store', 'env:DB')).text).toContain('Set both in the same place');
  });
});
