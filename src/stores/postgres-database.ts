import { sleep } from '../clock.ts';
import { LEASE_MS } from '../replay.ts';
import { isUnreachable, mayPass } from './postgres-errors.ts';
import { isSetUp, SCHEMA_VERSION, setUp } from './postgres-schema.ts';
import { newerSchema, Refusal } from './rows.ts';

/** The part of a `pg` Pool that the store uses. */
export type PostgresPool = {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: () => void): unknown;
  readonly totalCount: number;
};

const LONGEST_PAUSE_MS = 250;

/** One schema in a database. Each statement is a transaction of its own, and leaves nothing on its connection. */
export class Database {
  /** Quoted for SQL. */
  schema: string;
  #name: string;
  #pool: PostgresPool;
  #outageMs: number;
  #ready: Promise<void> | undefined;
  #wasReached = false;
  #outage: { since: number; lastSeen: number } | undefined;
  #lastOutage = { since: 0, until: -Infinity };

  constructor(pool: PostgresPool, name: string, outageMs: number) {
    this.#pool = pool;
    this.#name = name;
    this.schema = `"${name}"`;
    this.#outageMs = outageMs;
  }

  /** The statement must be safe to repeat, since it is sent again when its answer is lost. */
  async rows<Row>(text: string, values: unknown[]): Promise<Row[]> {
    this.#ready ??= this.#prepare().catch((error) => {
      this.#ready = undefined;
      throw error;
    });
    await this.#ready;
    return this.#send(text, values);
  }

  /** How far overdue a lease may be. Nobody could renew during an outage, so holders get a moment after it. */
  get graceMs(): number {
    const now = performance.now();
    return now - this.#lastOutage.until < LEASE_MS ? now - this.#lastOutage.since : 0;
  }

  async #prepare(): Promise<void> {
    const [found] = await this.#send<{ exists: boolean; encoding: string }>(
      `SELECT ${isSetUp(this.#name)}, current_setting('server_encoding') AS encoding`,
    );
    if (found?.encoding !== 'UTF8' && found?.encoding !== 'SQL_ASCII')
      throw new Refusal(`is in a database whose encoding is ${found?.encoding}. Use one made with ENCODING 'UTF8'`);
    if (!found.exists) await this.#send(setUp(this.#name));
    const [row] = await this.#send<{ version: number }>(`SELECT version FROM ${this.schema}.agentchart_version`);
    if (Number(row?.version) > SCHEMA_VERSION) throw newerSchema(row?.version, SCHEMA_VERSION);
  }

  async #send<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const start = performance.now();
    for (let tries = 1; ; tries++) {
      try {
        const { rows } = await this.#pool.query(text, values);
        this.#wasReached = true;
        if (this.#outage && this.#outage.lastSeen >= start)
          this.#lastOutage = { ...this.#outage, until: performance.now() };
        this.#outage = undefined;
        return rows as Row[];
      } catch (error) {
        // A server that never answered is more likely a wrong address than an outage.
        const isWorthWaiting = mayPass(error) && (this.#wasReached || !isUnreachable(error));
        if (!isWorthWaiting || this.#noteOutage(start) >= this.#outageMs) throw error;
      }
      await sleep(Math.random() * Math.min(2 ** tries, LONGEST_PAUSE_MS));
    }
  }

  /** How long the outage has lasted. Statements share it, so that those in a queue do not each wait anew. */
  #noteOutage(start: number): number {
    const now = performance.now();
    const earlier = this.#outage && start - this.#outage.lastSeen < this.#outageMs ? this.#outage.since : now;
    this.#outage = { since: earlier, lastSeen: now };
    return now - Math.min(earlier, start);
  }
}
