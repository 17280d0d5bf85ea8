// A real Temporal server to throw away. Its imports are relative, since scripts use it without vitest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { freePort } from './postgres.ts';
import { needProgram } from './programs.ts';

/** The path of `temporal`, or `undefined` after a loud warning: `describe.skipIf(!needTemporal())`. */
export const needTemporal = () => needProgram('temporal');

async function serve(port, namespace, file) {
  const program = needTemporal();
  if (!program) throw new Error('Temporal is not installed.');
  const flags = `--headless --ip 127.0.0.1 --port ${port} --namespace ${namespace} --disable-config-file --log-level error`;
  const more = [
    '--dynamic-config-value',
    'frontend.enableServerVersionCheck=false',
    ...(file ? ['--db-filename', file] : []),
  ];
  const server = spawn(program, ['server', 'start-dev', ...flags.split(' '), ...more], {
    env: { HOME: '/nonexistent', TEMPORAL_VERSION_CHECK_DISABLED: '1' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(server, 'exit');
  const abandon = () => server.kill('SIGKILL');
  process.on('exit', abandon);
  let log = '';
  for (const stream of [server.stdout, server.stderr]) {
    stream.on('data', (text) => {
      log = (log + text).slice(-2000);
    });
  }
  // Its banner comes once the namespace is there.
  while (!log.includes(`:${port}\n`)) {
    if (server.exitCode !== null) throw new Error(`Temporal did not start:\n${log}`);
    await sleep(20);
  }
  return async function kill() {
    abandon();
    await exited;
    process.off('exit', abandon);
  };
}

/** Starts an empty server on free loopback ports. It keeps its state in memory or in `file`, and asks nobody for updates. */
export async function startTemporal({ file } = {}) {
  const [port, namespace] = [await freePort(), 'agents'];
  const address = `127.0.0.1:${port}`;
  let kill = await serve(port, namespace, file);
  const connection = await Connection.connect({ address });

  async function stop() {
    await connection.close();
    await kill();
  }

  return {
    options: { address, namespace },
    /** The same for a process, with no settings of the developer's own. */
    env: { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, HOME: '/nonexistent' },
    client: new Client({ connection, namespace }),
    /** Kills the server, and starts it again once `meanwhile` is over. */
    async restart(meanwhile) {
      await kill();
      await meanwhile();
      kill = await serve(port, namespace, file);
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
