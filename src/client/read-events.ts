import { createParser } from 'eventsource-parser';
import { KEEP_ALIVE_MS } from './protocol.ts';

/** Gives `onEvent` each event of a stream, until it ends or falls silent. */
export async function readEvents<Event>(response: Response, onEvent: (event: Event) => void): Promise<void> {
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  const hangUp = (): void => void reader.cancel().catch(() => {});
  let isHeard = true;
  const watchdog = setInterval(() => {
    if (!isHeard) hangUp();
    isHeard = false;
  }, 2 * KEEP_ALIVE_MS);
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      isHeard = true;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
    }
  } finally {
    clearInterval(watchdog);
    hangUp();
  }
}
