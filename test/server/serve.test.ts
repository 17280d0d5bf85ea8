import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SUPPORT_QUESTION } from '../../src/cli/choose-demo.ts';
import { connect } from '../../src/client/index.ts';
import { root } from '../support/project.ts';

const until = (check) => vi.waitFor(check, { timeout: 15_000, interval: 10 });

test('`serve` needs its token, takes an approval, and ends cleanly at SIGTERM', { timeout: 30_000 }, async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'serve-'));
  const args = [join(root, 'src/cli/main.ts'), 'serve', '--agent', 'demo:support'];
  const child = spawn(process.execPath, args, { cwd: folder.path, env: {} });
  onTestFinished(() => void child.kill('SIGKILL'));
  let printed = '';
  child.stderr.on('data', (chunk) => (printed += chunk));
  await until(() => expect(printed).toContain('Bearer'));
  const [, url, authorization] = printed.match(/(http:\/\/127\.0\.0\.1:\d+).*(Bearer [\w-]+)/s);
  expect((await fetch(`${url}/threads`)).status).toBe(401);

  const chat = connect({ url, threadId: 't', headers: { authorization } });
  onTestFinished(chat.subscribe(() => {}));
  await chat.send(SUPPORT_QUESTION);
  await until(() => expect(chat.getSnapshot().status).toBe('waiting'));
  await chat.approve(chat.getSnapshot().pending[0].id);
  await until(() => expect(chat.getSnapshot().status).toBe('done'));
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
