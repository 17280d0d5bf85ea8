const opened: (() => unknown)[] = [];

/** Has `close` called when the command ends, however it ends. */
export function closeAtEnd(close: () => unknown): void {
  opened.push(close);
}

/** One failure to close stops no other, and does not change how the command ended. */
export async function closeOpened(): Promise<void> {
  await Promise.allSettled(opened.splice(0).map((close) => Promise.try(close)));
}
