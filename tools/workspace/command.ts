import { spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { ToolError } from '../../src/index.ts';

const MAX_OUTPUT_MIB = 4;
const DRAIN_MS = 500;

// Descriptor 3 tells us that the command started, and tells the watcher that we died.
const LAUNCHER = `( (read _ <&3; kill -9 0) >/dev/null 2>&1 & )
echo >&3; exec 3>&- 2>&1
exec "$(command -v bash || echo /bin/sh)" -c "$1"`;

export type Launch = {
  /** The program and arguments that confine the shell, if any. */
  prefix: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  signal: AbortSignal;
};

/** Runs a command, and leaves none of its processes behind. It throws ToolError only if the command never started. */
export async function runCommand(command: string, { prefix, cwd, env, timeoutMs, signal }: Launch): Promise<string> {
  const [program, ...args] = [...prefix, '/bin/sh', '-c', LAUNCHER, 'sh', command];
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
  const chunks: Buffer[] = [];
  let [size, hasStarted] = [0, false];
  let ending: string | undefined;

  function stop(why?: string): void {
    if (ending !== undefined) return;
    ending = why ?? (child.signalCode ? `Killed by ${child.signalCode}.` : `Exit code ${child.exitCode}.`);
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // They have all ended.
    }
  }
  function collect(chunk: Buffer): void {
    size += chunk.length;
    if (size <= MAX_OUTPUT_MIB * 2 ** 20) chunks.push(chunk);
    else stop(`Killed after ${MAX_OUTPUT_MIB} MiB of output. Send it to a file, or filter it.`);
  }
  child.stdout?.on('data', collect);
  child.stderr?.on('data', collect);
  child.stdio[3]
    ?.on('error', () => {})
    .on('data', () => {
      hasStarted = true;
    });
  child.on('exit', () => {
    stop();
    // Outside a sandbox, a process can leave the group and hold the pipes open.
    setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), DRAIN_MS).unref();
  });

  using _timer = setTimeout(stop, timeoutMs, `Killed after ${timeoutMs} ms, the time limit.`);
  using _cancel = addAbortListener(signal, () => stop('Cancelled.'));
  const failure = await once(child, 'close').then(
    () => undefined,
    (error: Error) => error.message,
  );
  const output = stripVTControlCharacters(Buffer.concat(chunks).toString());
  signal.throwIfAborted();
  if (!hasStarted) throw new ToolError(`The command did not start: ${failure ?? (output.trim() || ending)}`);
  return `${ending}\n${output}`.trimEnd();
}
