import type { Listeners, RunEvent } from './events.ts';

type Streamable<Output> = Listeners<Output> & { signal?: AbortSignal };

/** Turns a call that takes `onEvent` into its events. It starts on the first read, and leaving the loop cancels it. */
export async function* streamOf<Output, Options extends Streamable<Output>>(
  start: (options: Options) => Promise<unknown>,
  options: Options | undefined,
): AsyncGenerator<RunEvent<Output>, void, undefined> {
  const leave = new AbortController();
  const queue: RunEvent<Output>[] = [];
  let wake = (): void => {};
  let isOver = false;
  const running = start({
    ...(options as Options),
    signal: options?.signal ? AbortSignal.any([options.signal, leave.signal]) : leave.signal,
    onEvent(event: RunEvent<Output>) {
      options?.onEvent?.(event);
      queue.push(event);
      wake();
    },
  });
  const end = (): void => {
    isOver = true;
    wake();
  };
  running.then(end, end);
  try {
    while (!isOver || queue.length > 0) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      for (const event of queue.splice(0)) yield event;
    }
  } finally {
    if (!isOver) leave.abort();
    await running;
  }
}
