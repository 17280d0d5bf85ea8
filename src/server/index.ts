import type { Agent } from '../agent.ts';
import { checkOptions } from '../check-options.ts';
import { readName } from '../input.ts';
import { readJson } from './bodies.ts';
import { Desk } from './desk.ts';
import type { HandlerOptions } from './options.ts';
import { Quotas, readLimits } from './quotas.ts';
import { internal, Refusal, shuttingDown } from './refusal.ts';
import { reportTo } from './report.ts';
import { routesOf } from './routes.ts';

export type { ApprovalQuery, Caller, HandlerOptions } from './options.ts';
export type { HandlerLimits } from './quotas.ts';

/** Answers every request, and never rejects. */
export type Handler = ((request: Request) => Promise<Response>) & {
  /** Refuses new requests, lets running writes finish, and ends the streams. Unfinished threads can be resumed. */
  shutdown(): Promise<void>;
};

/** Serves an agent's threads, each to its owner, on any server that speaks `Request` and `Response`. */
export function createHandler<Context, Output>(
  agent: Agent<Context, Output>,
  options: HandlerOptions<NoInfer<Context>>,
): Handler {
  if (typeof options?.authenticate !== 'function') {
    throw new TypeError(
      'createHandler needs `authenticate`, which gives { owner } for a request, or nothing to refuse it.',
    );
  }
  checkOptions('createHandler', options, {
    authenticate: [],
    mayApprove: ['a function'],
    basePath: ['text'],
    limits: [],
    onError: ['a function'],
  });
  const { basePath = '/' } = options;
  if (!basePath.startsWith('/')) throw new TypeError('basePath must be a path, such as "/api/agent".');
  const limits = readLimits(options.limits);
  const report = reportTo(options.onError);
  const untyped = agent as unknown as Agent<unknown, unknown>;
  const desk = new Desk(untyped, options as HandlerOptions, new Quotas(limits), report);
  const routes = routesOf(untyped, desk, basePath.replace(/(?<=.)\/$/, ''), options.mayApprove !== undefined);

  async function answer(request: Request): Promise<Response> {
    if (desk.closed) throw shuttingDown();
    const caller = await options.authenticate(request);
    if (!caller) throw new Refusal('unauthenticated', 'Sign in first.');
    // A handle with no owner would reach every thread.
    desk.quotas.countRequest(readName('The `owner` that `authenticate` gives', caller.owner));
    const body = request.method === 'POST' ? await readJson(request, limits.bodyBytes) : undefined;
    return routes.fetch(request, { caller, body });
  }

  const handler = (request: Request): Promise<Response> =>
    answer(request).catch((error) => {
      if (error instanceof Refusal) return error.toResponse();
      report(error);
      return internal().toResponse();
    });
  return Object.assign(handler, { shutdown: () => desk.close() });
}
