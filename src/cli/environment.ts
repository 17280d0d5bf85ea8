import { statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { UsageError } from './exit.ts';
import { readText } from './read-text.ts';

/** A variable's value. An empty one counts as unset. */
export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

/** Fills unset variables from `.env`. */
export async function loadDotEnv(): Promise<void> {
  // A folder of this name is a Python virtual environment.
  if (statSync('.env', { throwIfNoEntry: false })?.isDirectory() === false) {
    for (const [name, value] of Object.entries(parseEnv(await readText('.env')))) {
      if (value && !variable(name)) process.env[name] = value;
    }
  }
}

/** Sends every request, also a tool's own `fetch`, through the proxy that the environment names. */
export async function applyProxy(): Promise<void> {
  if (!['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'].some(variable)) return;
  const { setGlobalProxyFromEnv } = await import('node:http');
  try {
    setGlobalProxyFromEnv();
  } catch {
    // Node's own message repeats the URL, which may hold a password.
    throw new UsageError('HTTP_PROXY or HTTPS_PROXY is not a valid URL. Write it as http://host:port.');
  }
}
