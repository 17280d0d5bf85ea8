import type { Readable } from 'node:stream';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { mayLosePrecision } from '../arguments.ts';
import { BOUNDS } from '../bounds.ts';
import type { ReplyHooks } from '../model.ts';
import { type Draft, tooLarge } from './draft.ts';
import { brokeOff, endedEarly, failure, isError, noReply, QUOTED_CHARS, unreadable } from './failures.ts';
import type { Reader, Wire } from './protocol.ts';

/** A response's body, from `node:http` or from `fetch`. */
export type Body = Readable | ReadableStream<Uint8Array>;

/** Posts a request's body, which comes in pieces. Gives the response's body, or throws. */
export type Send = (chunks: Uint8Array[], signal: AbortSignal) => Promise<Body>;

/** How long a server may take to end the response after its last event. Waiting keeps the connection for reuse. */
const LINGER_MS = 250;

/** Reads a response to its end. Servers ignore `stream` and mislabel bodies, so the first character decides. */
export function readReply(body: Body, reader: Reader, draft: Draft, hooks: ReplyHooks): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const parser = createParser({ onEvent });
  let form: 'events' | 'json' | undefined;
  /** A JSON body, or the start of any other. */
  let text = '';
  /** The event that is being read. */
  let latest: string | undefined;
  let bytes = 0;
  let isOver = false;
  let isSettled = false;
  let linger: ReturnType<typeof setTimeout> | undefined;

  function onEvent({ event: type, data }: EventSourceMessage): void {
    if (isOver) return;
    latest = data;
    if (data[0] === '{' || /^\s*\{/.test(data)) {
      const event = parse(data);
      if (type === 'error' || isError(event)) throw failure(event);
      if (type) event.type ??= type;
      isOver = reader.event(event);
      if (!isOver) draft.reportCalls();
    } else if (type === 'error') throw failure(data);
    else if (data.trim() === '[DONE]') isOver = reader.event({ type: '[DONE]' });
  }

  function onChunk(chunk: string, size: number): void {
    if (isOver || isSettled) return;
    try {
      hooks.onActivity();
      bytes += size;
      if (bytes > BOUNDS.replyBytes) throw tooLarge(BOUNDS.replyBytes, 'bytes');
      const piece = form ? chunk : chunk.trimStart();
      if (!piece) return;
      form ??= /^[{[]/.test(piece) ? 'json' : 'events';
      if (form === 'json' || text.length <= QUOTED_CHARS) text += piece;
      if (form === 'events') parser.feed(piece);
      if (isOver) linger = setTimeout(onEnd, LINGER_MS);
    } catch (error) {
      settle(error);
    }
  }

  function onEnd(broken?: unknown): void {
    if (isSettled) return;
    try {
      if (form === 'json' && !broken) readWhole(parse(text));
      // The last event may lack its blank line.
      else if (!broken && !isOver) parser.feed('\n\n');
      if (reader.isComplete()) settle();
      else if (broken) settle(brokeOff(broken));
      else settle(latest === undefined ? noReply(text) : endedEarly());
    } catch (error) {
      settle(error);
    }
  }

  function readWhole(json: Wire): void {
    if (isError(json[0] ?? json)) throw failure(json);
    reader.whole(json);
  }

  function settle(error?: unknown): void {
    isSettled = true;
    clearTimeout(linger);
    stop();
    if (error) reject(unreadable(error, latest ?? text));
    else resolve();
  }

  const stop = 'getReader' in body ? pumpWeb(body, onChunk, onEnd) : pumpNode(body, onChunk, onEnd);
  return promise;
}

/** Arguments that come as an object keep the digits of their large numbers, as those that come as text do. */
function parse(json: string): Wire {
  const isAtRisk = /(?:input|arguments)"\s*:\s*\{/.test(json) && mayLosePrecision(json);
  return isAtRisk ? JSON.parse(json, keepDigits) : JSON.parse(json);
}

function keepDigits(_key: string, value: unknown, token?: { source?: string }): unknown {
  const isLarge = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isLarge && token?.source ? (JSON as Wire).rawJSON(token.source) : value;
}

type OnChunk = (text: string, bytes: number) => void;
type OnEnd = (error?: unknown) => void;

function pumpNode(body: Readable, onChunk: OnChunk, onEnd: OnEnd): () => void {
  const decoder = new (process.getBuiltinModule('node:string_decoder').StringDecoder)();
  body.on('data', (chunk: Buffer) => onChunk(decoder.write(chunk), chunk.length));
  body.on('end', onEnd).on('error', onEnd);
  if (body.destroyed) queueMicrotask(() => onEnd(body.errored ?? new Error('closed')));
  return () => void (body.readableEnded || body.destroy());
}

function pumpWeb(body: ReadableStream<Uint8Array>, onChunk: OnChunk, onEnd: OnEnd): () => void {
  const source = body.getReader();
  const decoder = new TextDecoder();
  async function pump(): Promise<void> {
    for (let next = await source.read(); !next.done; next = await source.read()) {
      onChunk(decoder.decode(next.value, { stream: true }), next.value.length);
    }
  }
  pump().then(() => onEnd(), onEnd);
  return () => void source.cancel().catch(() => {});
}
