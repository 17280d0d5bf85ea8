import { z } from 'zod';

/** What a person may say of a write whose outcome is unknown. */
export const Resolution = z.union([
  z.strictObject({ result: z.json() }),
  z.strictObject({ error: z.string() }),
  z.strictObject({ retry: z.literal(true) }),
]);
