import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Saved } from './protocol.ts';

/** The built page, which lets nothing run but its own script. With `saved` it stands alone, and can fetch nothing. */
export async function pageHtml(saved?: Saved): Promise<string> {
  const path = join(createRequire(import.meta.url).resolve('agentchart/package.json'), '../dist/inspector.html');
  const html = await readFile(path, 'utf8').catch((cause) => {
    throw new Error("The inspector's page is not built. Run `npm run build`.", { cause });
  });
  const [, script = ''] = /<script type="module">(.*?)<\/script>/s.exec(html) ?? [];
  const hash = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:; connect-src ${saved ? "'none'" : "'self'"}`;
  const data = saved
    ? `<script id="saved" type="application/json">${JSON.stringify(saved).replaceAll('<', '\\u003c')}</script>`
    : '';
  return html
    .replace(
      /<meta charset[^>]*>/i,
      (charset) => `${charset}<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    )
    .replace('<script', (opening) => data + opening);
}
