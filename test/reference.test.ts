// Keeps docs/reference.md in step with the code.
import { join } from 'node:path';
import { createAgent } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { expect, test } from 'vitest';
import { limitsSection } from '../src/cli/settings.ts';
import { resolveLimits } from '../src/limits.ts';
import { AGENT_OPTIONS, TOOL_OPTIONS } from '../src/options.ts';
import { entryPoints, readProjectFile, root } from './support/project.ts';

/** The cells of the first table under a heading, without its head. */
function rowsUnder(heading: string, page = 'docs/reference.md'): string[][] {
  const [table] = readProjectFile(page)
    .split(`\n## ${heading}\n`)[1]
    .match(/(^\|.*\n)+/m);
  return table
    .trim()
    .split('\n')
    .slice(2)
    .map((row) =>
      row
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
}

const namesIn = (...cells: string[]) => [...cells.join().matchAll(/`([^`]+)`/g)].map(([, name]) => name).sort();
const column = (rows: string[][], at: number) => namesIn(...rows.map((row) => row[at]));

/** Types leave nothing behind at run time, so every exported name is read from the source. */
function namesExportedBy(source: string): string[] {
  const text = readProjectFile(source);
  expect(text).not.toMatch(/^export (type )?\*/m);
  const found = text.matchAll(/^export (?:type )?\{([^}]*)\}|^export (?:async )?\w+ (\w+)/gm);
  return [...found].flatMap(([, list, name]) => name ?? list.match(/\w+(?=\s*(,|$))/g)).sort();
}

const others = rowsUnder('Other entry points');

test('every entry point is listed', () => {
  expect(['agentchart', ...column(others, 0)]).toEqual(entryPoints.map(({ specifier }) => specifier).sort());
});

test.each(entryPoints)('$specifier exports what is listed, and nothing else', async ({ specifier, source }) => {
  const isCore = specifier === 'agentchart';
  const rows = isCore ? rowsUnder('The core') : others.filter(([name]) => name === `\`${specifier}\``);
  const [values, types] = [column(rows, isCore ? 0 : 1), column(rows, isCore ? 2 : 4)];
  expect(values).toEqual(Object.keys(await import(join(root, source))).sort());
  expect([...values, ...types].sort()).toEqual(namesExportedBy(source));
});

test.each([
  ["An agent's options", AGENT_OPTIONS],
  ["An agent's members", createAgent({ model: scriptedModel([]) })],
  ["A tool's options", TOOL_OPTIONS],
])('%s are all listed', (heading, real) => {
  expect(column(rowsUnder(heading), 0)).toEqual(Object.keys(real).sort());
});

test('the limits are listed with their defaults, and agent.yaml takes the same', () => {
  const rows = rowsUnder('Limits', 'docs/agents.md');
  expect(column(rows, 0)).toEqual(Object.keys(limitsSection.out.shape).sort());
  expect(() => resolveLimits({ other: 1 })).toThrow(RegExp(`Choose from: (\\w+[,.] ?){${rows.length}}$`));

  const { maxSteps, maxToolCalls, ...defaults } = resolveLimits();
  const inWords = ([name, value]) => [name, name.endsWith('Ms') ? `${value / 60_000} minutes` : String(value)];
  const listed = rows.filter(([, value]) => value !== 'none').map(([name, value]) => [namesIn(name)[0], value]);
  expect(Object.fromEntries(listed)).toEqual({
    ...Object.fromEntries(Object.entries({ maxSteps, ...defaults }).map(inWords)),
    maxToolCalls: `${maxToolCalls / maxSteps} × \`maxSteps\``,
    contextWindow: "the model's",
  });
});
