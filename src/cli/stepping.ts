import { chart } from '../../machines/chart.ts';
import { Debugger, type Stop } from '../debugger.ts';
import type { Agent } from '../index.ts';
import type { PlainBreakpoint } from '../inspector/protocol.ts';
import { toolNamesOf } from './equip.ts';
import { UsageError } from './exit.ts';
import type { StepFlags } from './flags.ts';
import { hasTerminal } from './prompt.ts';
import { paint, printNote } from './terminal.ts';
import { detail, type Trace } from './trace.ts';

/** A run is held at its effects. Those of `execute` are its calls, and only a restored snapshot enters `recover`. */
const STATES = Object.values(chart.root.states)
  .filter(({ key, exit }) => key === 'execute' || (exit.length > 0 && key !== 'recover'))
  .map(({ key }) => key);

const HELP = 's or Enter: step · c: continue · p: pause · q: cancel the run';

/** The breakpoints that `--break` names. */
export function breakpointsOf(agent: Agent, { break: names = [] }: StepFlags): PlainBreakpoint[] {
  const tools = toolNamesOf(agent);
  return names.flatMap((name) => {
    const found = [
      ...(STATES.includes(name) ? [{ state: name }] : []),
      ...(tools.includes(name) ? [{ tool: name }] : []),
    ];
    if (found.length > 0) return found;
    throw new UsageError(`--break: cannot pause at "${name}". Choose from: ${[...STATES, ...tools].join(', ')}.`);
  });
}

/** Refuses stepping that cannot work, and says whether any is asked for. */
export function checkStepFlags(agent: Agent, flags: StepFlags): boolean {
  const isAsked = breakpointsOf(agent, flags).length > 0 || flags.step === true;
  if (!isAsked || hasTerminal()) return isAsked;
  throw new UsageError(
    '--step and --break read the keyboard, and there is no terminal. Run this in one, or use `agentchart inspect`.',
  );
}

/** The debugger that the flags ask for, if any. */
export function keyboardDebugger(agent: Agent, flags: StepFlags): Debugger | undefined {
  if (!checkStepFlags(agent, flags)) return undefined;
  printNote(paint('dim', HELP));
  return new Debugger(agent, { paused: flags.step, breakpoints: breakpointsOf(agent, flags) });
}

const describe = ({ state, call }: Stop): string =>
  call ? `before ${detail(`${call.tool} ${JSON.stringify(call.args)}`)}` : `in ${state}`;

/** Gives the keyboard to the debugger for one run. Between runs it is free for a prompt. */
export function stepByKeys(stepper: Debugger, trace?: Trace): Disposable {
  const note = trace?.note ?? printNote;
  let shown: Stop | undefined;
  const unsubscribe = stepper.subscribe(() => {
    const { stop } = stepper;
    trace?.setIdle(stop !== undefined);
    if (stop && stop !== shown) note(paint('yellow', `paused ${describe(stop)}`));
    shown = stop;
  });

  function release(): void {
    unsubscribe();
    process.stdin.off('data', onKeys).pause().setRawMode(false);
  }

  function onKeys(typed: Buffer): void {
    // One key at a time: an arrow key ends in a letter, and a paste is no command.
    const key = typed.toString().toLowerCase();
    if (['s', ' ', '\r', '\n'].includes(key)) void stepper.step();
    else if (key === 'c') void stepper.continue();
    else if (key === 'p') stepper.pause();
    else if (['q', '\x03', '\x04'].includes(key)) {
      // In raw mode the terminal sends no signal of its own. Out of it, a second Ctrl-C ends the process.
      release();
      process.emit('SIGINT', 'SIGINT');
    } else note(paint('dim', HELP));
  }

  process.stdin.setRawMode(true).on('data', onKeys).resume();
  return { [Symbol.dispose]: release };
}
