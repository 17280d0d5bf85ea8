// Commands for a person to paste into a shell.
import { basename, delimiter, dirname, relative } from 'node:path';
import { visible } from '../visible.ts';
import type { AgentFlags } from './flags.ts';
import { mayHoldPassword } from './store-address.ts';

const CARRIED = {
  agent: '--agent',
  config: '--config',
  store: '--store',
  provider: '--provider',
  model: '--model',
  baseUrl: '--base-url',
  maxTurns: '--max-turns',
  maxToolCalls: '--max-tool-calls',
  noProgressThreshold: '--no-progress-threshold',
} satisfies Record<keyof AgentFlags, string>;

/** Quotes a word for a POSIX shell. One that cannot be shown as it is gets spelt out in bytes. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (visible(word) === word) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return `$'${Buffer.from(word).toString('hex').replace(/../g, String.raw`\x$&`)}'`;
}

/** How this process was started, since `agentchart` is not on every PATH. */
function launcher(): string[] {
  const script = process.argv[1] ?? '';
  if (basename(script) !== 'agentchart')
    return ['node', relative('.', script).startsWith('..') ? script : relative('.', script)];
  if (process.env.npm_command) return ['npx', 'agentchart'];
  return [process.env.PATH?.split(delimiter).includes(dirname(script)) ? 'agentchart' : script];
}

/** An address with a user, a password or a query may hold a key. */
export const isSecretURL = (url: string | undefined): boolean => /[@?#]/.test(url ?? '');

/** The command with the flags that give the same agent and store. `extra` is already written for a shell. */
export function commandLine(name: string, operands: string[], flags: AgentFlags, ...extra: string[]): string {
  const options = Object.entries(CARRIED).flatMap(([key, flag]) => {
    const value = flags[key as keyof AgentFlags];
    if (value === undefined) return [];
    if (key === 'store' && mayHoldPassword(flags.store)) return [flag, 'env:STORE_URL'];
    return [flag, key === 'baseUrl' && isSecretURL(flags.baseUrl) ? '"$BASE_URL"' : quote(String(value))];
  });
  const words = operands.some((operand) => operand.startsWith('-'))
    ? [...options, ...extra, '--', ...operands.map(quote)]
    : [...operands.map(quote), ...options, ...extra];
  return [...launcher().map(quote), name, ...words].join(' ');
}
