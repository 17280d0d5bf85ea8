import { Hono } from 'hono';
import type { Agent } from '../agent.ts';
import { checkOptions, type Kinds } from '../check-options.ts';
import { Changes } from '../http/changes.ts';
import { mintToken, serveOnLoopback } from '../http/loopback.ts';
import { BRIDGE } from './stately-bridge.ts';
import { StatelyLog } from './stately-log.ts';
import { needsToken } from './token.ts';

export type StatelyOptions = {
  /** Stately's page, which is given the content of the runs. */
  url?: string;
  /** A free one by default. */
  port?: number;
};

export type StatelyInspector = AsyncDisposable & {
  /** The link to open. It holds the token. */
  url: string;
  close(): Promise<void>;
};

const OPTIONS: Kinds<StatelyOptions> = { url: ['text'], port: ['a number'] };
const POLL_MS = 20_000;

/** Serves a page on loopback that shows the agent's runs from now on in Stately's inspector. */
export async function openStately(
  agent: Pick<Agent, 'watch'>,
  options: StatelyOptions = {},
): Promise<StatelyInspector> {
  checkOptions('openStately', options, OPTIONS);
  const { url = 'https://stately.ai/inspect', port } = options;
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    throw new TypeError("The address of Stately's page must begin with https:// or http://.");
  }
  const [token, changes, app] = [mintToken(), new Changes(), new Hono()];
  const log = new StatelyLog(changes.notify);

  app.get('/', (c) => c.html(BRIDGE, 200, { 'X-Frame-Options': 'DENY' }));
  app.use('/api/*', needsToken(token));
  app.get('/api/about', (c) => c.json({ url }));
  // The viewer asks when it is ready for more, so a slow one skips events and nothing queues up for it.
  app.get('/api/events', async (c) => {
    const after = Number(c.req.query('after')) || 0;
    if (log.after(after).length === 0) await changes.since(changes.count, POLL_MS);
    return c.json(log.after(after));
  });

  const server = await serveOnLoopback(app.fetch, port);
  const unwatch = agent.watch(log.watcher);
  async function close(): Promise<void> {
    unwatch();
    await server.close();
    changes.notify();
  }
  return { url: `${server.origin}/#token=${token}`, close, [Symbol.asyncDispose]: close };
}
