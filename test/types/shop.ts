import { z } from 'zod';
import { type Model, tool } from '../../src/index.ts';

export type User = { id: string; role: 'guest' | 'clerk' };
export declare const user: User;
export declare const model: Model;
export const input = z.object({ id: z.string() });
export const output = z.object({ total: z.number() });

export const look = tool({ description: '', input, run: ({ id }) => id });
export const refund = tool({ description: '', input, run: (_args, { context }: { context: User }) => context.id });
