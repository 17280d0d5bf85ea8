import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';

export type Handler = (request: Request) => Response | Promise<Response>;

/** `close` gives responses `graceMs` to reach their clients. */
export type Loopback = { origin: string; close(graceMs?: number): Promise<void> };

export const mintToken = (): string => randomBytes(24).toString('base64url');

/** Whether a request carries this bearer token. */
export function hasToken(request: Request, token: string): boolean {
  const [given, wanted] = [Buffer.from(request.headers.get('authorization') ?? ''), Buffer.from(`Bearer ${token}`)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** Any web page can send a request here, and by rebinding its own name can read the answer. */
function isFromHere({ headers }: Request): boolean {
  const [host, origin] = [headers.get('host') ?? '', headers.get('origin')];
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) && (origin === null || origin === `http://${host}`);
}

/** Serves a handler to this machine alone, and to no page but its own. Port 0 takes a free one. */
export async function serveOnLoopback(handler: Handler, port = 0): Promise<Loopback> {
  const guarded: Handler = (request) =>
    isFromHere(request) ? handler(request) : Response.json({ message: 'Wrong Host or Origin.' }, { status: 403 });
  // The app that embeds us keeps its own Request and Response.
  const server = createServer(getRequestListener(guarded, { overrideGlobalObjects: false }));
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'EADDRINUSE' ? new Error(`Port ${port} is in use. Choose another.`, { cause }) : cause;
  });
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(graceMs = 0) {
      const closed = new Promise((resolve) => server.close(resolve));
      const timer = setTimeout(() => server.closeAllConnections(), graceMs);
      await closed;
      clearTimeout(timer);
    },
  };
}
