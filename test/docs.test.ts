/*
 * Runs the samples in README.md and docs/*.md. Each page gets a temporary working directory, and its blocks run in order.
 *
 * ```ts       Runs as a module of its own, and fails if it throws. It may import `agentchart` and its entry points (the
 *             source, through package.json's exports), any installed library, `node:assert`, and `test`, `expect` and
 *             `vi` from vitest. It shares no variables with other blocks.
 * ```yaml     Is loaded as an agent's config, unless it is named as a file other than `*agent*.yaml`. An unnamed one is
 *             saved as agent.yaml.
 * ```sh       Each `agentchart …` or `npx agentchart …` line is parsed by the real program. The commands in RUNNABLE are
 *             also run, and must not exit as failed or misused, unless they read standard input.
 * ```mermaid  If it is a state diagram, it must equal the output of `agentchart chart`.
 *
 * A block whose first line is only a file name in a comment (`// agent.ts`, `# agent.yaml`) is saved under that name
 * before the page runs, so that other blocks can import it or pass it to a command. Use ```text for what cannot run.
 *
 * Nothing reaches a provider. `openai()`, `anthropic()` and presets are built for real, with stand-in keys, but their
 * replies are scripted: always SCRIPTED_ANSWER, with no calls. So a sample that asserts on a result needs
 * `scriptedModel`. Connecting to any port that this process did not open fails the sample.
 */
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { readProjectFile, root } from './support/project.ts';
import { commandsIn, declaredTests, pages } from './support/samples.ts';

const RUNNABLE = ['run', 'check', 'demo', 'chart'];
const PAGES_WITH_CHART = ['README.md', 'docs/machine.md'];
const KEYS = ['OPENAI', 'ANTHROPIC', 'DEEPSEEK', 'OPENROUTER', 'GROQ', 'GEMINI'].map((name) => `${name}_API_KEY`);

const scriptReplies = vi.hoisted(() => (name: string) => async (importOriginal) => {
  const SCRIPTED_ANSWER = 'A scripted answer.';
  const original = await importOriginal();
  const reply = async () => ({ text: SCRIPTED_ANSWER });
  return { ...original, [name]: (...args) => ({ ...original[name](...args), reply }) };
});
vi.mock('../src/providers/openai.ts', (original) => scriptReplies('openai')(original));
vi.mock('../src/providers/anthropic.ts', (original) => scriptReplies('anthropic')(original));

let refused: string[];

function allowOnlyOwnServers() {
  const listen = vi.spyOn(Server.prototype, 'listen');
  const { connect } = Socket.prototype;
  refused = [];
  vi.spyOn(Socket.prototype, 'connect').mockImplementation(function (...args) {
    const { host = 'localhost', port } = [args[0]].flat()[0];
    const isOwn = listen.mock.contexts.some((server) => server.address()?.port === Number(port));
    if (isOwn && ['localhost', '127.0.0.1', '::1'].includes(host)) return connect.apply(this, args);
    refused.push(`${host}:${port}`);
    throw new Error(`A sample may not connect to ${host}:${port}.`);
  });
}

beforeEach(() => {
  allowOnlyOwnServers();
  for (const key of KEYS) vi.stubEnv(key, 'stand-in-key');
  vi.stubEnv('LLM_PROVIDER', 'openai');
  vi.spyOn(console, 'log').mockReturnValue();
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  // An agent turns a network error into a result, so the throw above is not enough.
  expect(refused).toEqual([]);
});

function save(path: string, code: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code.replace("from 'vitest'", `from ${JSON.stringify(join(root, 'test/support/samples.ts'))}`));
}

async function checkCommand({ args, env, piped }) {
  const { createProgram, runCommand } = await import('../src/cli/program.ts');
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  if (RUNNABLE.includes(args[0]) && !piped) {
    const code = await runCommand(args);
    expect([1, 2], stderr.mock.calls.join('')).not.toContain(code);
  } else {
    const program = createProgram(() => {});
    for (const command of program.commands) command.action(() => {});
    // Commander also throws after --help and --version.
    await program.parseAsync(args, { from: 'user' }).catch((error) => expect(error.exitCode, error.message).toBe(0));
  }
}

describe.each(pages.filter(({ blocks }) => blocks.some(isChecked)))('$page', ({ blocks }) => {
  let folder: string;

  beforeAll(() => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'agentchart-docs-')));
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
    process.chdir(folder);
    for (const { language, fileName = language === 'yaml' && 'agent.yaml', code } of blocks.toReversed()) {
      if (fileName) save(fileName, code);
    }
  });

  afterAll(() => {
    process.chdir(root);
    rmSync(folder, { recursive: true });
  });

  for (const { language, code, fileName, line } of blocks.filter(isChecked)) {
    if (language === 'sh') {
      for (const command of commandsIn(code)) test(command.line, () => checkCommand(command));
    } else if (language === 'yaml') {
      test(`the config at line ${line} loads`, async () => {
        const { loadConfig } = await import('../src/cli/config.ts');
        save(fileName ?? 'agent.yaml', code);
        expect(await loadConfig(fileName ?? 'agent.yaml')).not.toEqual({});
      });
    } else {
      test(`the sample at line ${line} runs`, async () => {
        const path = join(folder, fileName ?? `line-${line}.${language}`);
        save(path, code);
        await import(path);
        for (const body of declaredTests.splice(0)) await body();
      });
    }
  }
});

function isChecked({ language, code, fileName }) {
  if (language === 'sh') return commandsIn(code).length > 0;
  if (language === 'yaml') return (fileName ?? 'agent').includes('agent');
  return ['ts', 'tsx', 'js'].includes(language);
}

test.each(PAGES_WITH_CHART)('the diagram in %s is what `agentchart chart` prints', async (name) => {
  await checkCommand({ args: ['chart'], env: {}, piped: false });
  const printed = vi.mocked(process.stdout.write).mock.calls.join('');
  const blocks = pages.find(({ page }) => page === name)?.blocks ?? [];
  const diagrams = blocks.filter(({ language, code }) => language === 'mermaid' && code.startsWith('stateDiagram'));
  expect(diagrams.map(({ code }) => code)).toEqual([printed]);
});

test('no sample escapes these checks by the name of its language', () => {
  const unchecked = /^(typescript|javascript|bash|shell|console|zsh|yml)$/;
  expect(pages.flatMap(({ blocks }) => blocks).filter(({ language }) => unchecked.test(language))).toEqual([]);
});

test('every link between pages leads to a file, and to a heading that it has', () => {
  const slug = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const headingsOf = (page: string) => (readProjectFile(page).match(/(?<=^#+ ).*/gm) ?? []).map(slug);
  const broken = pages.flatMap(({ page }) =>
    [...readProjectFile(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, file, heading]) => {
      const target = file ? join(dirname(page), file) : page;
      const isThere = existsSync(join(root, target)) && (!heading || headingsOf(target).includes(heading));
      return isThere ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
