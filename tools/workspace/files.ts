import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMessage } from 'node:util';
import { z } from 'zod';
import { ToolError, type Tools, tool } from '../../src/index.ts';
import { lineMatcher, MAX_MATCHES, patternInput, showMatches } from '../match-lines.ts';
import { entriesOf, readText, writeText } from './disk.ts';
import type { Root } from './root.ts';
import { inStyleOf, pageOf, replaceIn, withoutBom } from './text.ts';

const MAX_ENTRIES = 500;
const NOT_ENTERED = ['.git', 'node_modules'];
const READS_AT_ONCE = 16;

const path = z.string().max(4096).describe('Relative to the workspace');
const count = z.int().positive();

type Entry = { real: string; isFile: boolean; mark: string };

/** Goes level by level, so a listing that is cut short still shows the top. It follows no link. */
async function* walk(root: Root, start: string, depth: number, signal: AbortSignal): AsyncGenerator<Entry> {
  if ((await lstat(start)).isFile()) return yield { real: start, isFile: true, mark: '' };
  const folders = [{ folder: start, level: 1 }];
  for (const { folder, level } of folders) {
    signal.throwIfAborted();
    const entries = await (folder === start ? entriesOf(folder) : entriesOf(folder).catch(() => []));
    for (const entry of entries) {
      const real = join(folder, entry.name);
      if (root.isHidden(real)) continue;
      const isFolder = entry.isDirectory();
      yield { real, isFile: entry.isFile(), mark: isFolder ? '/' : entry.isSymbolicLink() ? '@' : '' };
      if (isFolder && level < depth && !NOT_ENTERED.includes(entry.name))
        folders.push({ folder: real, level: level + 1 });
    }
  }
}

export function fileTools(root: Root): Tools {
  /** A file is replaced all at once, so after any failure it is as it was. */
  async function at(name: string, use: 'read' | 'write', work: (real: string) => Promise<string>): Promise<string> {
    let real: string | undefined;
    try {
      real = root.locate(name, use);
      return await work(real);
    } catch (error) {
      if (real === undefined && error instanceof ToolError) throw error;
      const { errno, message } = error as NodeJS.ErrnoException;
      const reason = errno ? getSystemErrorMessage(errno) : message.replace(/\.$/, '');
      throw new ToolError(`Cannot ${use} ${name}: ${reason}.`);
    }
  }

  // Threads can share a workspace, and two edits at once would lose one of them.
  let lastWrite: Promise<unknown> = Promise.resolve();
  function rewrite(name: string, signal: AbortSignal, make: (real: string) => Promise<string>): Promise<string> {
    const done = lastWrite.then(() =>
      at(name, 'write', async (real) => {
        signal.throwIfAborted();
        await writeText(real, await make(real));
        return `Saved ${name}.`;
      }),
    );
    lastWrite = done.catch(() => {});
    return done;
  }

  return {
    read_file: tool({
      description: 'Read a text file, or some of its lines.',
      input: z.object({ path, from: count.default(1).describe('The first line'), lines: count.default(2000) }),
      effect: 'read',
      run: ({ path, from, lines }) => at(path, 'read', async (real) => pageOf(await readText(real), from, lines)),
    }),

    list_files: tool({
      description: 'List a folder. Folders end in / and links in @.',
      input: z.object({ path: path.default('.'), depth: count.default(3) }),
      effect: 'read',
      run: ({ path, depth }, { signal }) =>
        at(path, 'read', async (start) => {
          const names: string[] = [];
          for await (const { real, mark } of walk(root, start, depth, signal)) {
            if (names.length === MAX_ENTRIES) return `${names.sort().join('\n')}\n[There are more. List a subfolder.]`;
            names.push(root.nameOf(real) + mark);
          }
          return names.sort().join('\n') || '(The folder is empty.)';
        }),
    }),

    search_files: tool({
      description: `Find lines in text files. It enters ${NOT_ENTERED.join(' and ')} only when path names them.`,
      input: z.object({
        pattern: patternInput,
        path: path.default('.'),
        suffix: z.string().default('').describe('Only files whose name ends so, such as .ts'),
        ignoreCase: z.boolean().optional(),
      }),
      effect: 'read',
      run: async ({ pattern, path, suffix, ignoreCase }, { signal }) => {
        const match = lineMatcher(pattern, ignoreCase);
        return at(path, 'read', async (start) => {
          const entries = await Array.fromAsync(walk(root, start, Infinity, signal));
          const files = entries.filter(({ real, isFile }) => isFile && real.endsWith(suffix)).map(({ real }) => real);
          const found: string[] = [];
          let skipped = 0;
          while (files.length > 0 && found.length <= MAX_MATCHES) {
            signal.throwIfAborted();
            const batch = files.splice(0, READS_AT_ONCE);
            const reads = await Promise.allSettled(batch.map(readText));
            skipped += reads.filter(({ status }) => status === 'rejected').length;
            const hits = match(reads.map((read) => (read.status === 'fulfilled' ? withoutBom(read.value) : '')));
            for (const [index, real] of batch.entries()) {
              for (const { line, excerpt } of hits[index] ?? []) found.push(`${root.nameOf(real)}:${line}: ${excerpt}`);
            }
          }
          return showMatches(found) + (skipped ? `\n[Binary, huge or unreadable files not searched: ${skipped}.]` : '');
        });
      },
    }),

    write_file: tool({
      description: 'Create or replace a text file, and the folders above it.',
      input: z.object({ path, content: z.string() }),
      effect: 'idempotent',
      run: ({ path, content }, { signal }) =>
        rewrite(path, signal, async (real) => inStyleOf(await readText(real).catch(() => ''), content)),
    }),

    edit_file: tool({
      description: 'Replace exact text in a file. `old` must occur once, unless `all` is set.',
      input: z.object({ path, old: z.string().min(1), new: z.string(), all: z.boolean().default(false) }),
      effect: 'write',
      run: ({ path, old, new: replacement, all }, { signal }) =>
        rewrite(path, signal, async (real) => replaceIn(await readText(real), old, replacement, all)),
    }),
  };
}
