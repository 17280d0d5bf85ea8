import { messageOf } from '../errors.ts';
import { Damage, Refusal } from './rows.ts';

// https://www.postgresql.org/docs/current/errcodes-appendix.html
// A lost connection, a deadlock, no free connection, a server that stops or starts, a primary that became a standby.
const PASSING_STATES = /^(08...|40001|40P01|53300|57P0[1235]|25006)$/;
const NETWORK_CODES = /^E(CONN(REFUSED|RESET|ABORTED)|PIPE|TIMEDOUT|(HOST|NET)(UNREACH|DOWN)|NOTFOUND|AI_AGAIN|NOENT)$/;
// These errors of pg have no code.
const LOST_CONNECTION = /^(Connection terminated|Query read timeout|timeout ex|Client has encountered a connection)/;

const DAMAGED = 'is damaged. Restore it from a backup';
const LOGIN = 'refused the login. Check the user and the password';
const ADVICE: Record<string, string> = {
  '28000': LOGIN,
  '28P01': LOGIN,
  '3D000': 'has no such database. Create it, or check its name',
  '25006': 'is read-only. Connect to the primary server',
  '42501': 'denied a right. Grant it, or open the store once as a role that may create its tables',
  '42P07': "shares its schema with another application's tables. Give agentchart a schema of its own",
  '53100': 'cannot grow: the disk is full. Free some space, then resume',
  '53300': 'has no free connection. Make the pools smaller, or raise max_connections',
  '3F000': DAMAGED,
  '42P01': DAMAGED,
  '42703': DAMAGED,
  '42883': DAMAGED,
  XX001: DAMAGED,
  XX002: DAMAGED,
};

/** PgBouncer can give any failure the code 08P01, which would pass for a lost connection. */
const BOUNCER_STATES: [RegExp, string][] = [
  [/authentication failed|no such user|login rejected/, '28P01'],
  [/^no such database/, '3D000'],
];

function codeOf(error: unknown): string {
  const code = String(Object(error).code);
  return (code === '08P01' && BOUNCER_STATES.find(([words]) => words.test(messageOf(error)))?.[1]) || code;
}

export const isUnreachable = (error: unknown): boolean =>
  NETWORK_CODES.test(codeOf(error)) || LOST_CONNECTION.test(messageOf(error));

/** Whether the same statement may work in a moment. */
export const mayPass = (error: unknown): boolean => isUnreachable(error) || PASSING_STATES.test(codeOf(error));

/** An error that names the cause and the cure. It never has the address, which may hold a password. */
export function explain(cause: unknown): Error {
  // A host with several addresses fails once for each.
  const detail = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  let advice = ADVICE[codeOf(cause)] ?? (detail.startsWith('SASL:') ? LOGIN : 'failed');
  if (cause instanceof Damage) advice = DAMAGED;
  if (isUnreachable(cause)) advice = 'cannot be reached. Check its address, and that the server is running';
  const words = cause instanceof Refusal ? cause.message : `${advice} (${detail})`;
  return new Error(`The PostgreSQL store ${words}.`, { cause });
}
