import { customAlphabet } from 'nanoid';

/** A random id that is safe in a URL, a file name and a command. */
export const mintId: () => string = customAlphabet('0123456789abcdefghijklmnopqrstuvwxyz', 16);
