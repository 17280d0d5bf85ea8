// A recording is JSON Lines: a header, then each request with its outcome. It is made above the wire, where no key is.
import { isNamed, messageOf } from '../errors.ts';
import { type Model, ModelError, type Reply } from '../model.ts';
import { type Branch, differenceOf, follow, grow, newBranch, partsOf } from './request-tree.ts';

type Header = Pick<Model, 'provider' | 'id' | 'prices' | 'contextWindow'> & { agentchartRecording: number };
type Failure = Pick<ModelError, 'code' | 'message' | 'retryable' | 'retryAfterMs' | 'usage'>;
type Outcome = { reply: Reply; error?: undefined } | { error: Failure };
/** `request` holds only what was added to the request of line `after`, so a file grows linearly. */
type Line = Outcome & { after?: number; request: unknown[] };

const FORMAT = 1;
const AGAIN = 'Record it again with record(model, file).';

// Not imported, so that the rest of `agentchart/testing` still loads in a browser.
const fs = () => process.getBuiltinModule('node:fs');
const readText = (file: string): string => new TextDecoder().decode(fs().readFileSync(file));

/** Wraps a model, and writes its requests and replies to a file. The first of them replaces an older recording. */
export function record(model: Model, file: string): Model {
  const old = fs().existsSync(file) ? readText(file).trim() : '';
  if (old && !/^\{\s*"agentchartRecording"/.test(old)) {
    throw new Error(`${file} is not a recording, so it will not be replaced. Name another file.`);
  }
  const { provider, id, prices, contextWindow } = model;
  const root = newBranch<never>();
  let lines = 0;

  function write(parts: string[], outcome: Outcome): void {
    if (lines === 0) {
      const header: Header = { agentchartRecording: FORMAT, provider, id, prices, contextWindow };
      fs().mkdirSync(process.getBuiltinModule('node:path').dirname(file), { recursive: true });
      fs().writeFileSync(file, `${JSON.stringify(header)}\n`);
      lines = 1;
    }
    const passed = follow(root, parts);
    const known = Math.max(
      passed.findLastIndex((branch) => branch.line !== undefined),
      0,
    );
    const request = parts.slice(known).map((part) => JSON.parse(part));
    const line: Line = { after: passed[known]?.line, request, ...outcome };
    fs().appendFileSync(file, `${JSON.stringify(line)}\n`);
    grow(root, parts).line = ++lines;
  }

  return {
    ...model,
    provider,
    id,
    async reply(request, hooks) {
      const parts = partsOf(request);
      try {
        const reply = await model.reply(request, hooks);
        if (!hooks.signal.aborted) write(parts, { reply });
        return reply;
      } catch (error) {
        // Providers clear keys from a ModelError. Any other error may hold one.
        if (isNamed(error, 'ModelError') && !hooks.signal.aborted) {
          const { code, message, retryable, retryAfterMs, usage } = error as ModelError;
          write(parts, { error: { code, message, retryable, retryAfterMs, usage } });
        }
        throw error;
      }
    },
  };
}

function readLines(file: string): string[] {
  try {
    return readText(file)
      .split(/[\r\n]/)
      .filter((line) => line.trim());
  } catch (cause) {
    const isMissing = (cause as { code?: string }).code === 'ENOENT';
    const why = isMissing ? 'there is no such file. Make it with record(model, file).' : messageOf(cause);
    throw new Error(`Cannot replay ${file}: ${why}`, { cause });
  }
}

function load(file: string): { header: Header; root: Branch<Outcome> } {
  const damaged = (at: number): Error => new Error(`Cannot replay ${file}: line ${at + 1} is damaged. ${AGAIN}`);
  const [header, ...lines] = readLines(file).map((line, at) => {
    try {
      return JSON.parse(line);
    } catch {
      throw damaged(at);
    }
  }) as [Header | undefined, ...(Line | null)[]];
  if (header?.agentchartRecording !== FORMAT) {
    throw new Error(`Cannot replay ${file}: it is not a recording of format ${FORMAT}. ${AGAIN}`);
  }
  const root = newBranch<Outcome>();
  const ends = new Map<number | undefined, Branch<Outcome>>([[undefined, root]]);
  for (const [at, line] of lines.entries()) {
    const from = ends.get(line?.after);
    if (!from || !Array.isArray(line?.request) || !(line.error ?? line.reply)) throw damaged(at + 1);
    const end = grow(
      from,
      line.request.map((part) => JSON.stringify(part)),
    );
    end.leaves.push(line);
    ends.set(at + 2, end);
  }
  return { header, root };
}

/** A model that gives a recording's replies, with no network. A request that was not recorded fails, and says how it differs. */
export function replay(file: string): Model {
  const { header, root } = load(file);
  const asked = new Map<Branch<Outcome>, number>();
  return {
    provider: 'replay',
    id: header.id,
    prices: header.prices,
    contextWindow: header.contextWindow,
    async reply(request) {
      const parts = partsOf(request);
      const end = follow(root, parts)[parts.length];
      if (!end?.leaves.length) throw new Error(`${file} has no such request: ${differenceOf(root, parts)}\n${AGAIN}`);
      const times = asked.get(end) ?? 0;
      asked.set(end, times + 1);
      const outcome = end.leaves[times];
      if (!outcome) throw new Error(`This request came ${times + 1} times, and ${file} has it only ${times}. ${AGAIN}`);
      if (!outcome.error) return outcome.reply;
      const { code, message, retryAfterMs = 0, ...details } = outcome.error;
      throw new ModelError(code, message, { ...details, retryAfterMs });
    },
  };
}
