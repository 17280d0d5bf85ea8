import type { Image } from '../machines/messages.ts';

/** An image for a prompt or a tool's result, from its bytes or their base64. */
export function image(data: Uint8Array | string, mediaType: string): Image {
  return { type: 'image', url: `data:${mediaType};base64,${typeof data === 'string' ? data : data.toBase64()}` };
}

type LooseImage = { type?: unknown; url?: unknown; data?: unknown; mediaType?: unknown; mimeType?: unknown };

/** Reads our own shape, and the `{ data, mimeType }` or `{ data, mediaType }` that other libraries give. */
export function asImage(value: unknown): Image | undefined {
  if ((value as LooseImage | undefined)?.type !== 'image') return undefined;
  const { url, data, mimeType, mediaType = mimeType } = value as LooseImage;
  // A record that merely has such fields among others is data, not an image to show.
  if (typeof url === 'string') return Object.keys(value as object).length === 2 ? { type: 'image', url } : undefined;
  const hasBytes = typeof data === 'string' || data instanceof Uint8Array;
  return hasBytes && typeof mediaType === 'string' ? image(data, mediaType) : undefined;
}
