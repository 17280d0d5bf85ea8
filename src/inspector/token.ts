import type { MiddlewareHandler } from 'hono';
import { hasToken } from '../http/loopback.ts';

/** Lets through only a page that was opened with the token in its link. */
export const needsToken =
  (token: string): MiddlewareHandler =>
  async (c, next) =>
    hasToken(c.req.raw, token) ? next() : c.json({ message: 'Open the whole link, with its token.' }, 401);
