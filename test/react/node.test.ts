import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';
import { build } from 'rolldown';
import { expect, test, vi } from 'vitest';
import { createAgent } from '../../src/index.ts';
import { useAgent } from '../../src/react/index.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';
import { root } from '../support/project.ts';

function Page({ agent }) {
  const chats = [useAgent(agent), useAgent(agent, { threadId: 't' }), useAgent({ url: '/api', threadId: 't' })];
  return chats.map(({ status }) => status).join(' ');
}

test('rendering on a server reads and sends nothing', () => {
  const agent = createAgent({ model: scriptedModel([]) });
  const read = vi.spyOn(agent.store, 'read');
  using fetch = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('No request is expected.'));
  expect(renderToString(createElement(Page, { agent }))).toBe('idle connecting connecting');
  expect([read.mock.calls, fetch.mock.calls]).toEqual([[], []]);
});

test('a page that talks to a server needs at most 60 KB beside React, and none of the core', async ({ annotate }) => {
  const { output } = await build({
    input: join(root, 'src/react/index.ts'),
    platform: 'browser',
    external: ['react'],
    output: { minify: true, codeSplitting: false },
    logLevel: 'silent',
    write: false,
  });
  const [{ code, moduleIds }] = output;
  const bytes = gzipSync(code).length;
  await annotate(`${bytes} bytes, minified and gzipped`);
  expect(bytes).toBeLessThanOrEqual(60_000);
  expect(moduleIds.filter((id) => /xstate|zod|chart\.ts|[\\/]run\.ts/.test(id))).toEqual([]);
});
