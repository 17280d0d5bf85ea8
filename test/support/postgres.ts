// A real PostgreSQL server to throw away. Its imports are relative, since child processes use it without vitest.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, globSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client, Pool } from 'pg';
import { postgres } from '../../src/stores/postgres.ts';
import { needProgram } from './programs.ts';

/** The path of `initdb`, or `undefined` after a loud warning: `describe.skipIf(!needPostgres())`. */
export function needPostgres() {
  const debian = globSync('/usr/lib/postgresql/*/bin/initdb').sort((a, b) =>
    b.localeCompare(a, 'en', { numeric: true }),
  );
  return needProgram('initdb', ...debian);
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export const SERVER_USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

const SHUTDOWN = { fast: 'SIGINT', immediate: 'SIGQUIT' } as const;

export async function freePort() {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server.address().port;
}

/** Runs one statement on a connection of its own. */
export async function sql(url, text, values?) {
  const client = new Client(url).on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export const answers = (url) => sql(url, 'SELECT').then(Boolean, () => false);

/** A store with a pool of its own, which `close` and `await using` end. */
export function openPostgres(url, { schema, outageMs, ...poolOptions } = {}) {
  const pool = new Pool({ connectionString: url, max: 4, allowExitOnIdle: true, ...poolOptions });
  const close = () => pool.end();
  return { ...postgres(pool, { schema, outageMs }), pool, close, [Symbol.asyncDispose]: close };
}

/** Starts an empty server on a free loopback port. `stop` also removes its files. */
export async function startPostgres() {
  const initdb = needPostgres();
  if (!initdb) throw new Error('PostgreSQL is not installed.');
  const folder = mkdtempSync(join(tmpdir(), 'agentchart-postgres-'));
  const [data, password, port] = [join(folder, 'data'), randomUUID(), await freePort()];
  const urlOf = (database) => `postgres://tester:${password}@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');
  const options = { ...SERVER_USER, cwd: folder, env: { LC_ALL: 'C' } };
  writeFileSync(join(folder, 'password'), password);
  if (SERVER_USER) for (const name of ['', 'password']) chownSync(join(folder, name), SERVER_USER.uid, SERVER_USER.gid);
  const login = ['--username=tester', '--pwfile=password', '--auth=scram-sha-256'];
  await promisify(execFile)(initdb, [data, ...login, '--encoding=UTF8', '--no-sync'], options);

  let server: ReturnType<typeof spawn>;
  let databases = 0;
  const isRunning = () => server.exitCode === null && server.signalCode === null;
  const abandon = () => server.kill(SHUTDOWN.immediate);
  process.on('exit', abandon);

  async function up() {
    const settings = ['-D', data, '-h', '127.0.0.1', '-p', port, '-k', '', '-N', '200'];
    const program = join(dirname(realpathSync(initdb)), 'postgres');
    server = spawn(program, settings, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    server.stderr.on('data', (text) => {
      log = (log + text).slice(-2000);
    });
    while (!(await answers(url))) {
      if (!isRunning()) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(20);
    }
  }

  /** `immediate` is a crash: nothing more is written, and the next start replays the log. */
  async function down(mode: keyof typeof SHUTDOWN = 'fast') {
    if (isRunning() && server.kill(SHUTDOWN[mode])) await once(server, 'exit');
  }

  async function stop() {
    await down('immediate');
    process.off('exit', abandon);
    rmSync(folder, { recursive: true, force: true });
  }

  async function restart(mode?: keyof typeof SHUTDOWN) {
    await down(mode);
    await up();
  }

  /** The URL of a new, empty database. */
  async function createDatabase(settings = '') {
    const name = `test_${++databases}`;
    await sql(url, `CREATE DATABASE ${name} TEMPLATE template0 ${settings}`);
    return urlOf(name);
  }

  await up();
  return { url, password, port, createDatabase, up, down, restart, stop, [Symbol.asyncDispose]: stop };
}
