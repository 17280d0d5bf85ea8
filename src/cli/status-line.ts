import { excerpt, paint } from './terminal.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const TAIL_CHARS = 50;
const ERASE = '\r\x1b[2K';
// A line that wrapped could not be erased.
const unwrapped = (line: string): string => `\x1b[?7l${line}\x1b[?7h`;

export type StatusLine = Disposable & { append(text: string): void; clear(): void; setIdle(isIdle: boolean): void };

/** The bottom line of a terminal: a clock, a spinner and the latest streamed words. Elsewhere it prints nothing. */
export function startStatusLine(clock: () => string): StatusLine {
  let tail = '';
  let frame = 0;
  let drawn = false;
  let idle = false;
  const draw = (): void => {
    if (idle) return;
    const line = `${clock()} ${FRAMES[frame++ % FRAMES.length]} ${excerpt(tail, TAIL_CHARS)}`;
    process.stderr.write(ERASE + unwrapped(paint('dim', line)));
    drawn = true;
  };
  const clear = (): void => {
    if (drawn) process.stderr.write(ERASE);
    drawn = false;
    tail = '';
  };
  const timer = process.stderr.isTTY && process.env.TERM !== 'dumb' ? setInterval(draw, 100).unref() : undefined;
  return {
    append(text) {
      tail = (tail + text).slice(-TAIL_CHARS);
    },
    clear,
    setIdle(isIdle) {
      idle = isIdle;
      if (idle) clear();
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      clear();
    },
  };
}
