import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Agent } from '../index.ts';
import type { Store } from '../store.ts';
import { sqlite } from '../stores/sqlite.ts';
import { readThread, type ThreadState } from '../thread-state.ts';
import { importAgent } from './agent-module.ts';
import type { Config } from './config.ts';
import { loadDotEnv } from './environment.ts';
import { blameUser, UsageError } from './exit.ts';
import { DEFAULT_STORE, type StoreFlags, SUPPORT_AGENT } from './flags.ts';
import { isFile } from './store-address.ts';

/** `name` is for messages. Only a file that the command opened has a `path`. */
export type ChosenStore = { store: Store; name: string; path?: string };

const unasked = new WeakSet<Store>();

/** Whether this is the default file, which nobody asked for. */
export const isDefault = (store: Store): boolean => unasked.has(store);

export const configOf = async ({ config }: StoreFlags): Promise<Config> =>
  config === undefined ? {} : (await import('./config.ts')).loadConfig(config);

/** The support demo's ledger lies beside the store's file, which holds the business keys of its refunds. */
export const ledgerBeside = (address = DEFAULT_STORE): string =>
  join(isFile(address) ? dirname(address) : '.', 'demo-refunds.jsonl');

/** The store that a flag or the config names, or else the agent's own lasting store, or else the default file. */
export async function chooseStore(named: string | undefined, own?: Agent): Promise<ChosenStore> {
  if (named === undefined && own && !own.store.inMemory) return { store: own.store, name: "the agent's store" };
  if (named !== undefined && !isFile(named))
    return { store: await (await import('./postgres-store.ts')).openPostgres(named), name: 'the PostgreSQL store' };
  const path = named ?? DEFAULT_STORE;
  const store = await blameUser(() => sqlite(path), '--store');
  if (named === undefined) unasked.add(store);
  return { store, name: path, path };
}

/** The store for a command that runs no model, and so needs no key. */
export async function storeOf(flags: StoreFlags): Promise<ChosenStore> {
  const named = flags.store ?? (await configOf(flags)).store;
  if (named !== undefined || flags.agent === undefined || flags.agent === SUPPORT_AGENT) return chooseStore(named);
  await loadDotEnv();
  return chooseStore(named, (await importAgent(flags.agent)).agent);
}

/** Opening a file that is not there would make it. */
export const isAbsent = ({ path }: ChosenStore): boolean => path !== undefined && !existsSync(path);

/** Reads a thread that must exist. */
export async function findThread(chosen: ChosenStore, id: string): Promise<ThreadState> {
  const state = isAbsent(chosen) ? undefined : await readThread(chosen.store, id);
  if (state) return state;
  throw new UsageError(`There is no thread "${id}" in ${chosen.name}. See \`agentchart threads\`, or give --store.`);
}
