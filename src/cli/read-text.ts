import { createReadStream } from 'node:fs';
import { messageOf, UsageError } from './exit.ts';

const MAX_MIB = 16;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path.',
  EISDIR: 'it is a folder. Name a file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8.',
};

/** Reads a file or stream of UTF-8, with any line endings and perhaps a BOM, and refuses one that is far too long. */
export async function readText(
  name: string,
  source: AsyncIterable<Buffer> = createReadStream(name),
  maxMiB = MAX_MIB,
): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of source) {
      bytes += chunk.length;
      if (bytes > maxMiB * 2 ** 20) throw new Error(`it is over the limit of ${maxMiB} MiB. Shorten it.`);
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new UsageError(`Cannot read ${name}: ${cause}`);
  }
}
