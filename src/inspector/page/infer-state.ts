import type { Fact } from '../../../machines/facts.ts';

const STATE_AFTER: Partial<Record<Fact['type'], string>> = {
  'run.started': 'start',
  'run.resumed': 'start',
  'inbox.read': 'think',
  'model.replied': 'validate',
  'model.failed': 'error',
  'history.compacted': 'compact',
  'step.closed': 'observe',
  'run.ended': 'finish',
};

/** The state that a fact shows the machine to be in. A journal holds no states, since it outlives any one chart. */
export function stateAfter(fact: Fact, state: string | undefined, hasReply: boolean): string | undefined {
  // A read can start while the model is still replying.
  if (fact.type.startsWith('call.') && !hasReply) return undefined;
  if (fact.type === 'call.checked') return fact.verdict.request || state === 'approve' ? 'approve' : 'execute';
  if (fact.type === 'call.started') return 'execute';
  if (fact.type === 'doubt.raised' && fact.doubt.halts) return 'reconcile';
  return STATE_AFTER[fact.type];
}
