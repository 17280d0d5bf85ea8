import { expect, test } from 'vitest';
import { loadConfig } from '../../src/cli/config.ts';
import { enterProject } from '../support/cli.ts';

const plain = 'model: small\ninstructions: |\n  One.\n  Two.\nlimits:\n  maxSteps: 3\n';

test.each([
  ['as it is', plain],
  ['with a BOM and CRLF', `\uFEFF${plain.replaceAll('\n', '\r\n')}`],
  ['with CR', plain.replaceAll('\n', '\r')],
  ['with empty values', `${plain}  maxCost:\nprovider: ""\ntools:\n`],
])('agent.yaml reads the same %s', async (_how, text) => {
  enterProject({ 'agent.yaml': text });
  expect(await loadConfig('agent.yaml')).toEqual({
    model: { model: 'small' },
    instructions: 'One.\nTwo.\n',
    limits: { maxSteps: 3 },
  });
});

test('a file of only comments sets nothing', async () => {
  enterProject({ 'agent.yaml': '# model: small\n' });
  expect(await loadConfig('agent.yaml')).toEqual({});
});

test('a file past the size limit is refused', async () => {
  enterProject({ 'agent.yaml': Buffer.alloc(16 * 2 ** 20 + 1, '#') });
  await expect(loadConfig('agent.yaml')).rejects.toThrow(/16 MiB/);
});
