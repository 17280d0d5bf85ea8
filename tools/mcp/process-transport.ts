// The SDK's stdio transport ends only its direct child, and only when asked. This one ends the server's whole group.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { LocalServer } from './server.ts';

const GRACE_MS = 300;

/** Ends process group $1 when its input closes, which the kernel sees to even if we are killed. */
const WATCHDOG = `read _; kill -TERM -$1 || exit
for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 0.05; kill -0 -$1 || exit; done; kill -KILL -$1`;

class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: Transport['onmessage'];
  #server: LocalServer;
  #onLog: (text: string) => void;
  #child?: ChildProcessWithoutNullStreams;
  #watchdog?: ChildProcessWithoutNullStreams;
  #ended?: Promise<unknown>;
  #buffer = new ReadBuffer();

  constructor(server: LocalServer, onLog: (text: string) => void) {
    this.#server = server;
    this.#onLog = onLog;
  }

  async start(): Promise<void> {
    const { command, args = [], env, cwd } = this.#server;
    // Detached, so that Ctrl-C reaches a server as a cancelled call and not as a signal in the middle of a write.
    const child = spawn(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env }, detached: true });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'sh', `${child.pid}`], {
      env: { PATH: `${process.env.PATH}:/usr/bin:/bin` },
      detached: true,
    });
    [this.#child, this.#watchdog] = [child, watchdog];
    for (const source of [child, child.stdin, watchdog, watchdog.stdin])
      source.on('error', (error: Error) => this.onerror?.(error));
    child.stdout.on('data', (chunk) => this.#read(chunk));
    child.stderr.setEncoding('utf8').on('data', this.#onLog);
    child.on('exit', () => watchdog.stdin.end());
    const closed = once(child, 'close');
    this.#ended = once(watchdog, 'close')
      // A daemon that left the group may hold the pipes open for ever.
      .then(() => Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]))
      .catch(() => child.kill('SIGKILL'))
      .then(() => {
        for (const pipe of child.stdio) pipe?.destroy();
        this.onclose?.();
      });
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.#onLog(`\n${(error as Error).message}`);
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error);
      }
    }
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#child?.stdin.end();
    const timer = setTimeout(() => this.#watchdog?.stdin.end(), GRACE_MS);
    await this.#ended;
    clearTimeout(timer);
  }
}

/** Starts a server with the SDK's default variables and its own. `onLog` hears its standard error. */
export function processTransport(server: LocalServer, onLog: (text: string) => void): Transport {
  if (process.platform !== 'win32') return new ProcessTransport(server, onLog);
  // Windows has no process groups, and needs the SDK's way of starting .cmd files.
  const { command, args, env, cwd } = server;
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' });
  transport.stderr?.on('data', (chunk) => onLog(String(chunk)));
  return transport;
}
