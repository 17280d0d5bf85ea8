import type { Store } from '../store.ts';
import { KEY_RULES } from './store-key-rules.ts';
import { THREAD_RULES } from './store-thread-rules.ts';

/** One promise of a store. `run` rejects if the store breaks it. */
export type StoreCheck = { name: string; run(): Promise<void> };

/**
 * What a store must do, as checks for any test runner. Each check calls `create` for an empty store, and afterwards
 * disposes of it if it is disposable.
 */
export function storeContract(create: () => Store | Promise<Store>): StoreCheck[] {
  return Object.entries({ ...THREAD_RULES, ...KEY_RULES }).map(([name, rule]) => ({
    name,
    async run() {
      const store: Store & Partial<Disposable & AsyncDisposable> = await create();
      try {
        await rule(store);
      } finally {
        await (store[Symbol.asyncDispose] ?? store[Symbol.dispose])?.call(store);
      }
    },
  }));
}
