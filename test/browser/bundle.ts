import { rolldown } from 'rolldown';

/** Minified chunks for a browser. An import that cannot be bundled, such as a Node module, stays in `imports`. */
export async function bundle(input, options = {}) {
  await using build = await rolldown({ input, platform: 'browser', ...options });
  const { output } = await build.generate({ minify: true });
  return output.filter((file) => file.type === 'chunk');
}
