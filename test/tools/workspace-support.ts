import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { call, calling, callsIn, DONE, scripted } from '../support/agents.ts';

/** A folder `root` with these files, beside `root-outside/secret.txt`. */
export function folders(files = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'agentchart-')));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const root = join(top, 'root');
  mkdirSync(root);
  for (const [name, content] of Object.entries({ '../root-outside/secret.txt': 'SECRET', ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return { top, root, outside: join(top, 'root-outside') };
}

/** Makes one call through a real agent, and gives its result. */
export async function use(tools, name, args) {
  const { agent } = scripted([calling(call(name, args)), DONE], { tools });
  return callsIn(await agent.run('Go'))[0].result;
}
