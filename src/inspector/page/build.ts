// Builds the inspector's page into one file that needs no network.
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'rolldown';

const source = import.meta.dirname;
const dist = join(import.meta.dirname, '../../../dist');
const STYLES = ['frame.css', 'chart.css', 'timeline.css'];

/** The licences of the libraries in a bundle, which must travel with each copy of it. */
async function licences(modules: string[]): Promise<string> {
  const folders = new Set(
    modules.flatMap((path) => path.match(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/)?.[0] ?? []),
  );
  const texts = await Promise.all([...folders].map((folder) => readFile(join(folder, 'LICENSE'), 'utf8')));
  return texts.join('\n');
}

export default async function buildPage(): Promise<void> {
  const { output } = await build({ input: join(source, 'main.tsx'), write: false, output: { minify: true } });
  const [{ code, moduleIds }] = output;
  if (/<\/?script|<!--/i.test(code)) throw new Error('The bundle holds text that would end its script element.');
  const styles = await Promise.all(STYLES.map((name) => readFile(join(source, name), 'utf8')));
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agentchart</title>
<link rel="icon" href="data:image/png,">
<style>${styles.join('')}</style>
<script type="module">${code}</script>
</head>
<body></body>
<!--
${await licences(moduleIds)}-->
</html>
`;
  // Renamed into place, so that a running inspector never reads half a page.
  const draft = join(dist, `inspector.${process.pid}.tmp`);
  await mkdir(dist, { recursive: true });
  await writeFile(draft, html);
  await rename(draft, join(dist, 'inspector.html'));
}

if (import.meta.main) await buildPage();
