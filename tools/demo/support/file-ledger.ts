import { appendFile, readFile } from 'node:fs/promises';
import type { Ledger } from './shop.ts';

/** A ledger with one line of JSON for each refund. The file is made by the first. */
export function fileLedger(path: string): Ledger {
  return {
    async read() {
      const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return '';
        throw error;
      });
      const lines = text.split('\n').map((line) => line.trim());
      return lines.filter(Boolean).map((line) => JSON.parse(line));
    },
    append: (refund) => appendFile(path, `${JSON.stringify(refund)}\n`, { flush: true }),
  };
}
