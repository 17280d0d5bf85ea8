import { join } from 'node:path';
import { build } from 'rolldown';
import { expect, onTestFinished } from 'vitest';

/** lab.tsx as one script, with React's development build, since only that has StrictMode's checks. */
export async function buildLab() {
  const { output } = await build({
    input: join(import.meta.dirname, 'lab.tsx'),
    transform: { define: { 'process.env.NODE_ENV': '"development"' } },
    output: { format: 'iife', codeSplitting: false },
    logLevel: 'silent',
    write: false,
  });
  return output[0].code;
}

/** Fails the test if the page throws, or React complains. */
export function failOnErrors(page) {
  const errors = [];
  const onError = (error) => errors.push(error.message);
  const onConsole = (message) => message.type() === 'error' && errors.push(message.text());
  page.on('pageerror', onError).on('console', onConsole);
  onTestFinished(() => {
    page.off('pageerror', onError).off('console', onConsole);
    expect(errors).toEqual([]);
  });
}

/** Empties the lab. `run` calls a function in the page, and `sees` is an `expect` that waits for one. */
export async function openLab(page) {
  failOnErrors(page);
  await page.evaluate(() => lab.reset());
  const run = (body, argument?) => page.evaluate(body, argument);
  const sees = (body) => expect.poll(() => run(body), { interval: 5, timeout: 10_000 });
  return {
    run,
    sees,
    reload: () => page.reload(),
    collectGarbage: () => page.requestGC(),
    show: (props?) => run((props) => lab.show(props), props),
    reaches: (state) => sees(() => ({ ...lab.chat, actor: undefined })).toMatchObject(state),
    /** Waits for the model's request number `at`, and streams some of its reply. */
    async say(at, text) {
      await sees(() => lab.replies.length).toBeGreaterThan(at);
      await run(([at, text]) => lab.replies[at].say(text), [at, text]);
    },
  };
}
