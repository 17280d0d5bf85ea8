import { globSync } from 'node:fs';
import { readProjectFile, root } from './project.ts';

export { expect, vi } from 'vitest';

const FENCE = /^( *)```(\w*)[^\n]*\n([\s\S]*?)^\1```$/gm;

function blocksOf(page: string) {
  const text = readProjectFile(page);
  return [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: body, index }) => {
    const code = body.replaceAll(new RegExp(`^${indent}`, 'gm'), '');
    const fileName = code.match(/^(?:\/\/|#) ([\w./-]+\.\w+)\n/)?.[1];
    return { language, code, fileName, line: text.slice(0, index).split('\n').length };
  });
}

/** The README and the manual, each with its fenced blocks. */
export const pages = globSync(['README.md', 'docs/*.md'], { cwd: root }).map((page) => ({
  page,
  blocks: blocksOf(page),
}));

/** The `agentchart` commands in a shell block, each as its arguments up to any pipe, redirection or comment. */
export function commandsIn(script: string) {
  const lines = script.replaceAll('\\\n', ' ').split('\n');
  return lines.flatMap((line) => {
    const [, before, rest] = line.match(/^((?:\w+=\S* +)*|[^#]*\| *)(?:npx )?agentchart( .*|)$/) ?? [];
    if (rest === undefined) return [];
    const words = rest.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const end = words.findIndex((word) => /^(#|\||&|\d?>|<$)/.test(word));
    const args = words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
    const env = Object.fromEntries([...before.matchAll(/(\w+)=(\S*)/g)].map(([, name, value]) => [name, value]));
    return [{ line, args, env, piped: before.includes('|') || words[end] === '<' }];
  });
}

/** Vitest cannot declare a test inside a test, so a sample's own tests are collected here and run after it. */
export const declaredTests: (() => unknown)[] = [];
export const test = (_title: string, body: () => unknown) => void declaredTests.push(body);
