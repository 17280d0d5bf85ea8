import { z } from 'zod';
import { type AnyTool, ToolError, tool } from '../../src/index.ts';
import { runCommand } from './command.ts';
import type { Root } from './root.ts';
import { findSandbox, holdPlaces, sandboxArgs, sandboxEnv } from './sandbox.ts';

/** Time for a killed command to report its output, before the run gives up on the call. */
const GRACE_MS = 5000;

const input = z.object({
  command: z
    .string()
    .min(1)
    .max(30_000)
    .refine((command) => !command.includes('\0'), 'A command cannot hold a NUL character'),
});

/**
 * The sandbox is looked for once, and that gives one of two tools: one that can only run confined, or one that always
 * asks. Their versions differ, so an approval of the first does not carry over to the second on another machine.
 */
export function shellTool(root: Root, timeoutMs: number): AnyTool {
  const bwrap = findSandbox(root);
  const description = `Run a shell command in the workspace, for up to ${timeoutMs / 1000} s. Only files outlast it.`;
  const common = { input, effect: 'write', timeoutMs: timeoutMs + GRACE_MS } as const;
  const launch = { cwd: root.path, timeoutMs };
  if (!bwrap) {
    const { PATH, HOME, LANG } = process.env;
    return tool({
      ...common,
      description: `${description} There is no sandbox, so a person must approve each command.`,
      version: 'unconfined',
      approval: true,
      run({ command }, { signal }) {
        // A setting that is meant for the sandboxed shell may reach this one on another machine.
        if (this.approval !== true) throw new ToolError('Not run: with no sandbox, the shell needs `approval: true`.');
        return runCommand(command, { ...launch, prefix: [], env: { PATH, HOME, LANG }, signal });
      },
    });
  }
  return tool({
    ...common,
    description: `${description} There is no network, and .git is read-only.`,
    version: 'sandboxed',
    async run({ command }, { signal }) {
      using _places = holdPlaces(root);
      return await runCommand(command, { ...launch, prefix: [bwrap, ...sandboxArgs(root)], env: sandboxEnv(), signal });
    },
  });
}
