import { storeContract } from 'agentchart/testing';
import { describe, test } from 'vitest';
import { openPostgres } from '../support/postgres.ts';
import { serverForFile } from './support.ts';

const server = await serverForFile();
let stores = 0;

describe.skipIf(!server).each([
  ['a pool of 8', { max: 8 }],
  ['a pool of 1', { max: 1 }],
  ['serializable transactions', { max: 8, options: '-c default_transaction_isolation=serializable' }],
])('with %s', (_, options) => {
  const create = () => openPostgres(server.url, { ...options, schema: `store_${++stores}` });
  for (const { name, run } of storeContract(create)) test(name, run);
});
