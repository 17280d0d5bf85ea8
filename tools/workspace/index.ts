import { readdirSync } from 'node:fs';
import { checkOptions } from '../../src/check-options.ts';
import type { Tools } from '../../src/index.ts';
import { fileTools } from './files.ts';
import { Root } from './root.ts';
import { shellTool } from './shell.ts';

const DAY_MS = 86_400_000;

export type WorkspaceOptions = {
  /** `false` leaves only the file tools. */
  shell?: boolean;
  /** How long one command may run. Two minutes by default. */
  timeoutMs?: number;
  /** Paths, from the root, that can be neither read nor changed, besides `.env` and `.env.*`. A folder ends in `/`. */
  hidden?: string[];
  /** Paths, from the root, that cannot be changed, besides `.git`. */
  readOnly?: string[];
};

const isEnvFile = (name: string): boolean => /^\.env\.(?!(example|sample|template)$)/.test(name);

/** Tools that read, list, search, write and edit the files under one folder, and a shell that is confined to it. */
export function workspace(folder: string, options: WorkspaceOptions = {}): Tools {
  checkOptions('workspace()', options, {
    shell: ['a boolean'],
    timeoutMs: [],
    hidden: ['a list'],
    readOnly: ['a list'],
  });
  const { shell = true, timeoutMs = 120_000, hidden = [], readOnly = [] } = options;
  if (!(timeoutMs > 0 && timeoutMs <= DAY_MS)) {
    throw new TypeError(`The workspace's timeoutMs must be above 0 and at most ${DAY_MS}, not ${timeoutMs}.`);
  }
  const root = new Root(folder);
  root.guard(['.env', ...readdirSync(root.path).filter(isEnvFile), ...hidden], ['.git/', ...readOnly]);
  return { ...fileTools(root), ...(shell && { shell: shellTool(root, timeoutMs) }) };
}
