// Business keys: claimed with a write's intent, and settled with its outcome.
import type { Fact } from '../machines/facts.ts';
import type { CallResult } from '../machines/messages.ts';
import { callByRef, type OpenCall, type Thread } from '../machines/thread.ts';
import type { KeyRecord } from './store.ts';
import { textResult } from './tool-result.ts';

type Keyed = Pick<OpenCall, 'ref' | 'name' | 'args' | 'key'>;

/** Callers with a context but no owner may be different people, so they share nothing across threads. */
function scopeOf(threadId: string, { owner, run }: Thread): string {
  if (owner !== null) return `owner:${owner}`;
  return run.hasContext ? `thread:${threadId}` : '';
}

export function keyRecordOf(threadId: string, thread: Thread, { ref, name, args, key }: Keyed): KeyRecord | undefined {
  if (key === undefined) return undefined;
  return { key: JSON.stringify([name, key]), ref, threadId, scope: scopeOf(threadId, thread), args };
}

/** A success keeps the key for good, an unknown outcome keeps it claimed, and anything else frees it. */
export function settledRecord(record: KeyRecord | undefined, result?: CallResult): KeyRecord | undefined {
  if (!record || result?.status === 'unknown') return undefined;
  return result?.status === 'ok' ? { ...record, result: result.text } : record;
}

/** What a fact does to the key of the call that it is about. */
export function keyChange(threadId: string, before: Thread, fact: Fact): KeyRecord | undefined {
  if (fact.type !== 'call.settled' && fact.type !== 'call.reopened' && fact.type !== 'call.checked') return undefined;
  const call = callByRef(before, fact.ref);
  const keyed = call ? call.attempt > 0 && call : before.doubts.find((doubt) => doubt.ref === fact.ref);
  if (!keyed) return undefined;
  return settledRecord(keyRecordOf(threadId, before, keyed), fact.type === 'call.settled' ? fact.result : undefined);
}

/** Tells the model of an earlier success. Only the same owner sees what it was. */
export function alreadyDone(held: KeyRecord, own: KeyRecord): CallResult {
  const details = ` Its arguments: ${JSON.stringify(held.args)}. Its result: ${held.result}`;
  return textResult(
    'duplicate',
    `Not run: this was already done by an earlier call.${held.scope === own.scope ? details : ''}`,
  );
}
