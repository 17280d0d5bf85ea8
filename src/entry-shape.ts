// What an entry must look like to be replayed. A store of the user's own may give back anything.
import type { Fact } from '../machines/facts.ts';
import { NO_USAGE } from '../machines/thread.ts';
import type { Entry } from './store.ts';

type Check = (value: unknown) => boolean;

/** Takes the values that have a sample's types. A list's sample has one item, and a key that ends in `?` may be absent. */
function like(sample: unknown): Check {
  if (typeof sample === 'function') return sample as Check;
  if (typeof sample !== 'object') return (value) => typeof value === typeof sample;
  if (Array.isArray(sample)) {
    const isItem = like(sample[0]);
    return (value) => Array.isArray(value) && value.every(isItem);
  }
  const fields = Object.entries(sample as object).map(([name, part]) => {
    const [key, fits, isOptional] = [name.replace('?', ''), like(part), name.endsWith('?')];
    return (value: Record<string, unknown>) => (isOptional && value[key] === undefined) || fits(value[key]);
  });
  return (value) =>
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    fields.every((fits) => fits(value as never));
}

const isParts = like([{ type: '' }]);
const content: Check = (value) => typeof value === 'string' || isParts(value);
const [ref, usage] = ['', NO_USAGE];
const result = { status: '', text: '' };
const call = { id: '', ref, name: '', args: {}, 'result?': result };

const FACTS: Record<Fact['type'], Check> = {
  'thread.opened': like({ seed: { 'messages?': [{ role: '' }], 'doubts?': [{ ref }], 'run?': { usage: {} } } }),
  'run.started': like({ id: '', hasContext: true }),
  'run.resumed': like({}),
  'run.ended': like({ ending: { status: '' } }),
  'cancel.requested': like({}),
  'wrapUp.started': like({ reason: '' }),
  'time.spent': like({ ms: 0 }),
  'message.received': like({ id: '', content }),
  'inbox.read': like({ ids: [''] }),
  'note.added': like({ text: '' }),
  'model.replied': like({ reply: { text: '' }, calls: [call], usage }),
  'model.failed': like({ error: { message: '' }, 'usage?': usage }),
  'history.compacted': like({ compaction: { summarised: 0, trimmed: 0, length: 0, summary: '' }, usage }),
  'call.streamed': like({ call }),
  'call.checked': like({
    ref,
    verdict: { effect: '', 'result?': result, 'request?': { kind: '', tool: '', args: {} } },
  }),
  'call.answered': like({ ref, answer: { approved: true } }),
  'call.started': like({ ref, attempt: 0 }),
  'call.reopened': like({ ref }),
  'call.settled': like({ ref, result }),
  'call.charged': like({ ref, total: {} }),
  'doubt.raised': like({ doubt: { id: '', ref, attempt: 0, name: '', args: {} } }),
  'step.closed': like({}),
};

const checks = new Map<unknown, Check>(Object.entries(FACTS));
const hasShape = like({ facts: [(fact?: Fact) => checks.get(fact?.type)?.(fact) ?? false], at: [0] });

export const isWhole = (entry: Entry): boolean => hasShape(entry) && entry.at.length === entry.facts.length;
