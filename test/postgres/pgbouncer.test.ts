import { spawn } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { storeContract } from 'agentchart/testing';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { answers, freePort, openPostgres, SERVER_USER } from '../support/postgres.ts';
import { needProgram } from '../support/programs.ts';
import { serverForFile } from './support.ts';

const program = needProgram('pgbouncer', '/usr/sbin/pgbouncer');
const server = program && (await serverForFile());

describe.skipIf(!server)('behind PgBouncer, which gives each transaction any of two connections', () => {
  let url: string;
  let stores = 0;

  beforeAll(async () => {
    const [folder, port] = [mkdtempSync(join(tmpdir(), 'agentchart-pgbouncer-')), await freePort()];
    chmodSync(folder, 0o755);
    writeFileSync(join(folder, 'users'), `"tester" "${server.password}"\n`);
    const settings = [
      ...['[databases]', `postgres = host=127.0.0.1 port=${server.port}`],
      ...['[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =', 'auth_file = users'],
      ...['pool_mode = transaction', 'default_pool_size = 2', 'server_round_robin = 1'],
    ];
    writeFileSync(join(folder, 'pgbouncer.ini'), settings.join('\n'));
    const child = spawn(program, ['pgbouncer.ini'], { ...SERVER_USER, cwd: folder, stdio: 'ignore' });
    url = server.url.replace(`:${server.port}/`, `:${port}/`);
    await vi.waitFor(async () => expect(await answers(url)).toBe(true), 20_000);
    return () => {
      child.kill('SIGKILL');
      rmSync(folder, { recursive: true });
    };
  });

  for (const { name, run } of storeContract(() => openPostgres(url, { max: 8, schema: `store_${++stores}` })))
    test(name, run);

  test.each([
    ['password', (url) => url.replace(server.password, 'wrong'), 'refused the login'],
    ['user', (url) => url.replace('tester', 'nobody'), 'refused the login'],
    ['database', (url) => url.replace(/postgres$/, 'absent'), 'has no such database'],
  ])('a wrong %s is named, and not waited out as an outage', async (_, spoil, advice) => {
    await using store = openPostgres(spoil(url), { outageMs: 600_000 });
    await expect(store.list({})).rejects.toThrow(advice);
  });
});
