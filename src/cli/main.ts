#!/usr/bin/env node
import { Console } from 'node:console';
import { enableCompileCache } from 'node:module';

// Before the other imports, so that they come from the cache.
enableCompileCache();
const { runCommand } = await import('./program.ts');

// Standard output holds only the answer, whatever a user's tools log.
globalThis.console = new Console(process.stderr);

// A user's agent.ts loads well without "type": "module", so Node's advice to add that is only noise.
for (const print of process.listeners('warning')) {
  process.off('warning', print).on('warning', (warning: NodeJS.ErrnoException) => {
    if (warning.code !== 'MODULE_TYPELESS_PACKAGE_JSON') print(warning);
  });
}

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may leave early, which is no reason to break off a run.
    if (error.code !== 'EPIPE') throw error;
  });
}

const code = await runCommand(process.argv.slice(2));

// A tool that ignored its timeout may still hold the process open, so leave once the output is written.
process.stderr.write('', () => process.stdout.write('', () => process.exit(code)));
