import type { Pending } from '../../machines/thread.ts';
import type { HandlerLimits } from './quotas.ts';
import type { OnError } from './report.ts';

/** Who sent a request. `context` reaches tools and the policy, and never a client. */
export type Caller<Context = unknown> = { owner: string; context?: Context };

/** A request of an `owner`'s thread that `caller` wants to decide. */
export type ApprovalQuery<Context = unknown> = {
  caller: Caller<Context>;
  owner: string | null;
  threadId: string;
  request: Pending;
};

type Awaitable<Value> = Value | Promise<Value>;

export type HandlerOptions<Context = unknown> = {
  /** Says who is calling. Giving nothing refuses the request. It must not read the body. */
  authenticate(request: Request): Awaitable<Caller<Context> | undefined | null | false>;
  /** Only `true` allows. Without this hook nobody can approve a call or resolve an unknown write. */
  mayApprove?(query: ApprovalQuery<Context>): Awaitable<boolean>;
  /** The path that the handler is mounted at, such as `/api/agent`. */
  basePath?: string;
  limits?: Partial<HandlerLimits>;
  /** Hears what clients are not told: why a run or a request failed. By default `console.error`. */
  onError?: OnError;
};
