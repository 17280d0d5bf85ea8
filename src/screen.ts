// Whether a call may run: its tool, its arguments and its permission.
import type { CallResult } from '../machines/messages.ts';
import type { NewCall, OpenCall, Request, Thread, Traits, Verdict } from '../machines/thread.ts';
import { messageOf } from './errors.ts';
import type { Setup } from './options.ts';
import { callsBefore, type Permission } from './policy.ts';
import { textResult } from './tool-result.ts';
import type { ReadyTool } from './toolbox.ts';

type Candidate = NewCall & Partial<Pick<OpenCall, 'approval' | 'key' | 'version'>>;

/** `ready` and `args` are there when the call may run now. */
export type Screened = { verdict: Verdict; ready?: ReadyTool; args?: unknown };

const refuse = (traits: Traits, status: CallResult['status'], text: string): Screened => ({
  verdict: { ...traits, result: textResult(status, text) },
});

export function requestOf({ limits }: Setup, request: Request): Request {
  const { approvalTimeoutMs } = limits;
  // Time passing says nothing of whether a write happened.
  return approvalTimeoutMs === undefined || request.kind === 'unknown'
    ? request
    : { ...request, expiresAt: Date.now() + approvalTimeoutMs };
}

async function permissionOf(
  { policy }: Setup,
  thread: Thread,
  call: Candidate,
  { tool, traits }: ReadyTool,
  given: { args: unknown; context: unknown },
): Promise<Permission> {
  const { args, context } = given;
  if (policy) {
    const permission = await policy({
      tool: call.name,
      args: call.args,
      effect: traits.effect,
      context,
      get calls() {
        return callsBefore(thread, call.ref);
      },
    });
    if (permission !== 'allow') return permission;
  }
  if (traits.effect !== 'read' && thread.askFor.includes(call.name)) return 'ask';
  if (typeof tool.approval !== 'function') return tool.approval ? 'ask' : 'allow';
  // A function that forgets its `return` must not waive the approval.
  return (await tool.approval(args, { context })) === false ? 'allow' : 'ask';
}

function keyOf({ tool }: ReadyTool, args: unknown, context: unknown): string | undefined {
  const key = tool.key?.(args, { context });
  if (tool.key && (typeof key !== 'string' || key === '')) throw new TypeError('its key is not a non-empty string');
  return key;
}

export async function screen(setup: Setup, thread: Thread, call: Candidate, context: unknown): Promise<Screened> {
  if (!setup.toolbox.isFixed) await setup.toolbox.refresh();
  const ready = setup.toolbox.find(call.name, context);
  if (!ready) {
    const names = setup.toolbox.offer(context, thread).map(({ name }) => name);
    const choice = names.length > 0 ? `Choose from: ${names.join(', ')}.` : 'Answer without one.';
    return refuse({ effect: 'unmarked' }, 'invalid', `There is no tool "${call.name}". ${choice}`);
  }
  const { traits } = ready;
  if (call.result) return { verdict: { ...traits, result: call.result } };

  let args: unknown;
  let verdict: Verdict = traits;
  try {
    const parsed = await ready.schema.parse(call.args);
    if (parsed.problem !== undefined) {
      return refuse(traits, 'invalid', `The arguments are invalid. ${parsed.problem}. Mend them and call again.`);
    }
    args = parsed.value;
    const key = traits.effect === 'read' ? undefined : (call.key ?? keyOf(ready, args, context));
    if (key !== undefined) verdict = { ...traits, key };
  } catch (error) {
    return refuse(traits, 'error', `Not run, because the call could not be checked: ${messageOf(error)}`);
  }

  // What a policy threw may tell of its workings, so the model does not get it.
  const permission = await permissionOf(setup, thread, call, ready, { args, context }).catch(() => ({
    deny: 'Its permission could not be checked.',
  }));
  const isOutdated = call.approval !== undefined && call.version !== traits.version;
  const mustAsk = permission === 'ask' ? isOutdated || !call.approval : permission === 'allow' && isOutdated;
  if (!mustAsk && (permission === 'allow' || permission === 'ask')) return { verdict, ready, args };
  if (mustAsk) {
    return {
      verdict: { ...verdict, request: requestOf(setup, { kind: 'approval', tool: call.name, args: call.args }) },
    };
  }
  const reason = typeof permission === 'object' ? permission?.deny : undefined;
  return refuse(verdict, 'denied', `Not run: the policy denied this call. ${reason ?? ''}`.trim());
}
