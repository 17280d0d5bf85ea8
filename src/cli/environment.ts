import { statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { UsageError } from './exit.ts';
import { readText } from './read-text.ts';
import { printNote } from './terminal.ts';

/** A variable's value. An empty one counts as unset. */
export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

/** The variables whose secrets go to the address in the variable `name`. */
function keysSentTo(name: string): string[] {
  if (/^(OPENAI|ANTHROPIC)_BASE_URL$/.test(name)) return [name.replace('BASE_URL', 'API_KEY')];
  if (!/^OTEL_EXPORTER_OTLP_(\w+_)?ENDPOINT$/.test(name)) return [];
  return Object.keys(process.env).filter((key) => /^OTEL_EXPORTER_OTLP_(\w+_)?HEADERS$/.test(key));
}

const fromFile = new Map<string, string | undefined>();

export const isFromDotEnv = (name: string): boolean => fromFile.has(name) && fromFile.get(name) === process.env[name];

/** A command may load the file twice. */
let noted: string | undefined;

/** Node passes over a line such as `KEY: value`. Other programs may read the file too, so it is not refused. */
function noteIgnoredLine(source: string, file: NodeJS.Dict<string>): void {
  const quoted = new Set(Object.values(file).flatMap((value = '') => value.split('\n').slice(1)));
  const isRead = (line: string): boolean =>
    /^\s*(#|$|(export )?[ \t]*[\w.-]+[ \t]*=)/.test(line) ||
    quoted.has(line) ||
    quoted.has(line.replace(/["'`][^"'`]*$/, ''));
  const at = source.split('\n').findIndex((line) => !isRead(line));
  // The line is not shown, since it may hold a key.
  if (at >= 0 && source !== noted) printNote(`Line ${at + 1} of .env is ignored. Write it as NAME=value.`);
  noted = source;
}

/** Fills unset variables from `.env`. The folder may be a stranger's, so the file cannot redirect the shell's keys. */
export async function loadDotEnv(): Promise<void> {
  // A folder of this name is a Python virtual environment.
  if (statSync('.env', { throwIfNoEntry: false })?.isDirectory() !== false) return;
  const source = await readText('.env');
  const file = parseEnv(source);
  noteIgnoredLine(source, file);
  // Node's own variables can turn off the checking of certificates, and OpenTelemetry's file can quote any variable.
  const ignored = /^(NODE_(?!ENV$)|OTEL_CONFIG_FILE$)/;
  const names = Object.keys(file).filter((name) => file[name] && !variable(name) && !ignored.test(name));
  for (const name of names) {
    const key = keysSentTo(name).find((key) => variable(key) && variable(key) !== file[key]);
    if (key) throw new UsageError(`.env sets ${name}, and ${key} comes from your shell. Set both in the same place.`);
  }
  for (const name of names) {
    process.env[name] = file[name];
    fromFile.set(name, file[name]);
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
