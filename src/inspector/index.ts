import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { streamSSE } from 'hono/streaming';
import { z } from 'zod';
import type { Agent } from '../agent.ts';
import { checkOptions, type Kinds } from '../check-options.ts';
import { type Breakpoint, Debugger } from '../debugger.ts';
import { messageOf } from '../errors.ts';
import { Changes } from '../http/changes.ts';
import { mintToken, serveOnLoopback } from '../http/loopback.ts';
import { setUp } from '../options.ts';
import type { ThreadOptions } from '../thread.ts';
import { Commands, commandSchema } from './commands.ts';
import { edgesOf, transitionsOf } from './edges.ts';
import { Feeds } from './feeds.ts';
import { pageHtml } from './page-file.ts';
import type { About } from './protocol.ts';
import { needsToken } from './token.ts';
import { type Sources, updatesFor } from './updates.ts';

/** `owner` and `context` are those of the threads that the page starts. */
export type InspectorOptions<Context = unknown> = Pick<ThreadOptions<Context>, 'owner' | 'context'> & {
  /** A free one by default. */
  port?: number;
  paused?: boolean;
  breakpoints?: Breakpoint[];
  /** A line for the top of the page. */
  notice?: string;
  /** The page only shows, and the server takes no command. */
  readOnly?: boolean;
};

export type Inspector = AsyncDisposable & {
  /** It holds the token, and whoever has it can approve. */
  url: string;
  debugger: Debugger;
  /** One thread as an HTML file that stands alone. */
  exportThread(threadId: string): Promise<string>;
  /** Stops serving, and lets paused runs go on. */
  close(): Promise<void>;
};

const OPTIONS: Kinds<InspectorOptions> = {
  owner: ['text'],
  context: [],
  port: ['a number'],
  paused: ['a boolean'],
  breakpoints: ['a list'],
  notice: ['text'],
  readOnly: ['a boolean'],
};

const COMMAND_BYTES = 4 * 2 ** 20;
const LISTED_THREADS = 100;

function aboutOf(agent: Agent<unknown, unknown>): About {
  const { settings, models, instructions, toolbox } = setUp(agent.options);
  const tools = [...toolbox.all.values()].map(({ spec }) => spec);
  return { edges: edgesOf(agent.machine), settings, models: models.map(({ id }) => id), instructions, tools };
}

/** Serves a page on loopback that shows and steers the agent's runs from now on, and its stored threads. */
export async function openInspector<Context, Output>(
  inspected: Agent<Context, Output>,
  options: InspectorOptions<Context> = {},
): Promise<Inspector> {
  checkOptions('The inspector', options, OPTIONS);
  const { port, paused, breakpoints, notice, readOnly, ...viewer } = options;
  const agent = inspected as unknown as Agent<unknown, unknown>;
  const [token, changes, app] = [mintToken(), new Changes(), new Hono()];
  const about = { ...aboutOf(agent), notice, readOnly };
  const server = await serveOnLoopback(app.fetch, port);
  const feeds = new Feeds(agent.store, changes.notify);
  const transitions = transitionsOf(agent.machine);
  const unwatch = agent.watch((run) => feeds.of(run.threadId).watch(run, transitions));

  const debug = new Debugger(agent, { paused, breakpoints });
  const commands = new Commands(agent, debug, viewer);
  const sources: Sources = {
    about,
    changes,
    debug,
    threads: () => agent.threads({ limit: LISTED_THREADS, subThreads: true }),
  };
  debug.subscribe(changes.notify);

  function report(message: string | undefined): void {
    if (message) sources.problem = { message };
    changes.notify();
  }

  async function exportThread(thread: string): Promise<string> {
    const feed = feeds.of(thread);
    await feed.catchUp();
    if (feed.items.length === 0) throw new Error(`There is no thread "${thread}".`);
    return pageHtml({ about, thread, items: feed.items });
  }

  async function close(): Promise<void> {
    unwatch();
    debug.detach();
    await server.close();
    changes.notify();
    feeds.clear();
  }

  app.onError((error, c) =>
    c.json({ message: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error) }, 400),
  );
  app.get('/', async (c) => c.html(await pageHtml(), 200, { 'X-Frame-Options': 'DENY' }));
  app.use('/api/*', needsToken(token));
  app.get('/api/export', async (c) => c.html(await exportThread(c.req.query('thread') ?? '')));
  app.get('/api/updates', (c) =>
    streamSSE(c, async (stream) => {
      const threadId = c.req.query('thread');
      const feed = threadId ? feeds.of(threadId) : undefined;
      if (feed) feed.users++;
      for await (const update of updatesFor(sources, feed, () => stream.aborted)) {
        await stream.writeSSE({ data: JSON.stringify(update) });
      }
      if (feed) feed.users--;
    }),
  );
  const tooLarge = { message: `A command may have at most ${COMMAND_BYTES} bytes.` };
  app.post('/api/command', bodyLimit({ maxSize: COMMAND_BYTES, onError: (c) => c.json(tooLarge, 413) }), async (c) => {
    if (readOnly) return c.json({ message: 'This inspector only shows threads.' }, 403);
    const { thread, running } = await commands.start(commandSchema.parse(await c.req.json()));
    running?.then(({ ignored, error }) => ignored ?? error?.message, messageOf).then(report);
    changes.notify();
    return c.json({ thread });
  });

  return {
    url: `${server.origin}/#token=${token}`,
    debugger: debug,
    exportThread,
    close,
    [Symbol.asyncDispose]: close,
  };
}
