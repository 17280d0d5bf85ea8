import type { Result, RunEvent } from '../index.ts';
import { startStatusLine } from './status-line.ts';
import { excerpt, paint, printNote } from './terminal.ts';

const NAME_CHARS = 64;
const DETAIL_CHARS = 200;
const CLOCK_WIDTH = 7;

const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
export const detail = (text: string): string => excerpt(text, DETAIL_CHARS);
const name = (text: string): string => excerpt(text, NAME_CHARS);

function summary({ status, steps, usage }: Result<unknown>, calls: number): string {
  const tokens = usage.inputTokens + usage.outputTokens;
  const facts = [
    counted(steps, 'step'),
    counted(calls, 'call'),
    tokens > 0 && counted(tokens, 'token'),
    usage.cost > 0 && `cost ${usage.cost.toPrecision(3)}`,
  ];
  const colour = status === 'done' ? 'green' : status === 'failed' ? 'red' : 'yellow';
  return `${paint(colour, status)} ${paint('dim', `· ${facts.filter(Boolean).join(' · ')}`)}`;
}

export type Trace = Disposable & {
  show(event: RunEvent): void;
  /** Prints a line under the current state. */
  note(line: string): void;
  /** Hides the spinner while nothing is being done. */
  setIdle(isIdle: boolean): void;
};

/** Shows a run on standard error as it happens: each state with its time, and beneath it what was done there. */
export function startTrace(): Trace {
  const began = performance.now();
  const clock = (): string => `${((performance.now() - began) / 1000).toFixed(2)}s`.padStart(CLOCK_WIDTH);
  const status = startStatusLine(clock);
  const callStarts = new Map<string, number>();
  let calls = 0;
  let model = '';
  let remark = '';

  const print = (line: string): void => {
    status.clear();
    printNote(line);
  };
  const printBelow = (line: string): void => print(`${' '.repeat(CLOCK_WIDTH + 3)}${line}`);

  /** Prints the model's text once it is known not to be the answer, which has standard output to itself. */
  function printRemark(): void {
    if (remark) printBelow(paint('italic', `“${detail(remark)}”`));
    remark = '';
  }

  function show(event: RunEvent): void {
    switch (event.type) {
      case 'state':
        if (event.state !== 'validate' && event.state !== 'finish') printRemark();
        print(`${paint('dim', clock())} ${paint(['bold', 'cyan'], event.state)}`);
        break;
      case 'request': {
        const next = event.provider === event.model ? event.model : `${event.provider} ${event.model}`;
        if (next !== model) printBelow(paint('dim', `model: ${detail(next)}`));
        model = next;
        break;
      }
      case 'queued':
        printBelow(paint('dim', `${name(event.tool ?? event.model ?? '')} waits for its turn`));
        break;
      case 'text':
        if (remark.length <= DETAIL_CHARS) remark = (remark + event.text).trimStart();
        status.append(event.text);
        break;
      case 'reasoning':
        status.append(event.text);
        break;
      case 'call':
        printRemark();
        callStarts.set(event.ref, performance.now());
        printBelow(`→ ${name(event.tool)} ${paint('dim', detail(JSON.stringify(event.args)))}`);
        break;
      case 'result': {
        printRemark();
        const { status: outcome, text } = event.result;
        const started = callStarts.get(event.ref);
        const took = started === undefined ? 'not run' : duration(performance.now() - started);
        const mark = outcome === 'ok' ? paint('green', '✓') : paint('red', `✗ ${outcome}:`);
        printBelow(`${mark} ${name(event.tool)} ${paint('dim', `(${took}) ${detail(text)}`)}`);
        callStarts.delete(event.ref);
        calls++;
        break;
      }
      case 'error':
        remark = '';
        // The message is printed once, if the run fails, and not for each try.
        printBelow(paint('red', `✗ request failed: ${name(event.error.code)}`));
        break;
      case 'finish':
        printBelow(`${summary(event.result, calls)}\n`);
        break;
    }
  }

  return { show, note: printBelow, setIdle: status.setIdle, [Symbol.dispose]: status[Symbol.dispose] };
}
