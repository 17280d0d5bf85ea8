/** Sizes far above real use. Past them, input is refused at once. */
export const BOUNDS = {
  /** Bytes of one reply on the wire, after decompression. A stream's framing is many times its content. */
  replyBytes: 256 * 2 ** 20,
  /** Characters of text, reasoning and arguments in one reply. */
  replyChars: 16 * 2 ** 20,
  argumentChars: 4 * 2 ** 20,
  argumentDepth: 64,
  callsInStep: 1000,
  /** Characters of a tool's result that the model is sent. */
  resultChars: 40_000,
  /** Characters of one image, as a URL. Providers refuse larger ones. */
  imageChars: 5 * 2 ** 20,
};
