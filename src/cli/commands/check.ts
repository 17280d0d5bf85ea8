import type { Agent } from '../../index.ts';
import { withoutUndefined } from '../../limits.ts';
import { type CheckOptions, check } from '../../testing/check/check.ts';
import { visibleJson } from '../../visible.ts';
import { type AgentModule, loadChecked } from '../agent-module.ts';
import { reportInWords } from '../check-report.ts';
import { loadDotEnv } from '../environment.ts';
import { blameUser, EXIT, UsageError } from '../exit.ts';
import type { CheckFlags } from '../flags.ts';
import { startStatusLine } from '../status-line.ts';
import { printAnswer } from '../terminal.ts';

function optionsOf({ agent, checks }: AgentModule, flags: CheckFlags): CheckOptions {
  if (typeof checks !== 'object' || checks === null) {
    const [tool = 'refund'] = Object.keys(agent.options.tools ?? {});
    throw new UsageError(
      `${flags.agent} exports no \`checks\` object. Add one, with arguments that a model might send to each tool:\n\n` +
        `  export const checks = { calls: { ${JSON.stringify(tool)}: [{ /* arguments */ }] }, invariants: [] };`,
    );
  }
  const own = checks as CheckOptions;
  const { calls, perStep, crashes, timeout, maxStates } = flags;
  return {
    ...own,
    ...withoutUndefined({ timeoutMs: timeout && timeout * 1000, maxStates }),
    bounds: { ...own.bounds, ...withoutUndefined({ calls, perStep, crashes }) },
  };
}

async function withProgress(agent: Agent, options: CheckOptions): ReturnType<typeof check> {
  let states = 0;
  using _status = startStatusLine(() => `${states.toLocaleString('en')} states`);
  return await check(agent, {
    ...options,
    onProgress(progress) {
      states = progress.states;
      options.onProgress?.(progress);
    },
  });
}

export default async function checkAgent(flags: CheckFlags): Promise<number> {
  await loadDotEnv();
  const loaded = await loadChecked(flags.agent);
  const options = optionsOf(loaded, flags);
  const report = await blameUser(() => withProgress(loaded.agent, options), flags.agent);
  // A context may hold keys, and a report ends up in a CI log.
  const violations = report.violations.map(({ script: { context, moves }, ...violation }) => ({
    ...violation,
    script: { moves },
    contextIndex: context === undefined ? undefined : options.contexts?.indexOf(context),
  }));
  printAnswer(flags.json ? visibleJson({ ...report, violations }, 2) : reportInWords({ ...report, violations }));
  const [first] = report.violations;
  if (first && flags.inspect) await (await import('../show-violation.ts')).showViolation(loaded.agent, first, {});
  if (first) return EXIT.failed;
  return report.ok ? EXIT.done : EXIT.stopped;
}
