import type { Json } from '../../machines/messages.ts';
import { BOUNDS } from '../bounds.ts';
import { ModelError, type Reply, type ReplyCall, type ReplyHooks } from '../model.ts';

export function tooLarge(limit: number, unit: string): ModelError {
  return new ModelError('tooLarge', `The reply holds more than ${limit} ${unit}, which is the limit.`);
}

/** A call that is still arriving. Each piece of its arguments is scanned once, to see where the JSON ends. */
export class DraftCall {
  id = '';
  name = '';
  args = '';
  /** The arguments' outer brace has closed. */
  isClosed = false;
  #depth = 0;
  #inString = false;
  #escaped = false;

  append(piece: string): void {
    this.args += piece;
    for (let at = 0; at < piece.length && !this.isClosed; at++) {
      const char = piece[at];
      if (this.#escaped) this.#escaped = false;
      else if (char === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = char === '\\';
      else if (char === '{') this.#depth++;
      else if (char === '}') this.isClosed = --this.#depth === 0;
    }
  }

  clear(): void {
    this.args = '';
    this.isClosed = this.#inString = this.#escaped = false;
    this.#depth = 0;
  }
}

/** A reply while it is read. It tells the hooks what arrives, and refuses a reply past the bounds. */
export class Draft {
  text = '';
  reasoning = '';
  calls: DraftCall[] = [];
  usage: Reply['usage'];
  /** The names of the offered tools, from the wire's to the agent's. */
  readonly names: ReadonlyMap<string, string>;
  #hooks: ReplyHooks;
  #chars = 0;
  #reported = 0;

  constructor(hooks: ReplyHooks, names: ReadonlyMap<string, string>) {
    this.#hooks = hooks;
    this.names = names;
  }

  count(chars: number): void {
    this.#chars += chars;
    if (this.#chars > BOUNDS.replyChars) throw tooLarge(BOUNDS.replyChars, 'characters');
  }

  addText(delta: string): void {
    if (!delta) return;
    this.count(delta.length);
    this.text += delta;
    this.#hooks.onText(delta);
  }

  addReasoning(delta: string): void {
    if (!delta) return;
    this.count(delta.length);
    this.reasoning += delta;
    this.#hooks.onReasoning(delta);
  }

  addCall(): DraftCall {
    if (this.calls.length >= BOUNDS.callsInStep) throw tooLarge(BOUNDS.callsInStep, 'calls');
    const call = new DraftCall();
    this.calls.push(call);
    return call;
  }

  /** Takes a piece of JSON text. */
  addArgs(call: DraftCall, piece: unknown): void {
    if (piece == null) return;
    if (typeof piece !== 'string') throw new Error('a piece of its arguments is not text');
    this.count(piece.length);
    call.append(piece);
  }

  /** Takes all of the arguments, as text or a value, in place of any pieces. */
  setArgs(call: DraftCall, args: unknown): void {
    const text = argsText(args);
    if (text === call.args) return;
    this.count(-call.args.length);
    call.clear();
    this.addArgs(call, text);
  }

  /** Reports the calls that are complete, in order. A bare `{}` may be a placeholder, until another call follows. */
  reportCalls(): void {
    for (let call = this.calls[this.#reported]; call?.isClosed && call.name; call = this.calls[this.#reported]) {
      if (call.args === '{}' && call === this.calls.at(-1)) return;
      this.#reported++;
      this.#hooks.onCall(this.#toCall(call));
    }
  }

  /** `state` is for the model named by `from`, and is kept as plain JSON. */
  toReply(stop: Reply['stop'], from: string, state?: Json): Reply {
    const opaque = state === undefined ? undefined : { from, data: JSON.parse(JSON.stringify(state)) };
    const calls = this.calls.map((call) => this.#toCall(call));
    return { text: this.text, reasoning: this.reasoning || undefined, calls, stop, usage: this.usage, opaque };
  }

  #toCall({ id, name, args }: DraftCall): ReplyCall {
    return { id, name: this.names.get(name) ?? name, args };
  }
}

export function argsText(args: unknown): string {
  if (typeof args === 'string') return args;
  return args == null ? '' : JSON.stringify(args);
}
