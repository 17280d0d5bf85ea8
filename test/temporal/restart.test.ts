// A worker in this process, on a real Temporal server that is killed. The model is scripted.
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { sqlite } from 'agentchart/sqlite';
import { connectWorkers, startWorker } from 'agentchart/temporal';
import { beforeAll, describe, expect, test } from 'vitest';
import { firstId, shop } from '../support/shop.ts';
import { needTemporal, startTemporal } from '../support/temporal.ts';

describe.skipIf(!needTemporal())('when Temporal restarts', { concurrent: true, timeout: 120_000 }, () => {
  beforeAll(() => void Runtime.install({ logger: new DefaultLogger('ERROR', () => {}), shutdownSignals: [] }));

  test.each(['kept', 'lost'])('with its state %s, an approval from the outage is carried out once', async (state) => {
    using folder = mkdtempDisposableSync(join(tmpdir(), 'agentchart-temporal-'));
    await using temporal = await startTemporal({ file: state === 'kept' && join(folder.path, 'temporal.db') });
    using store = sqlite(join(folder.path, 'threads.db'));
    const { agent, ledger } = shop({ store });
    const errors = [];
    const options = { ...temporal.options, onError: (error) => errors.push(error.message) };
    await using client = await connectWorkers(agent, options);
    await using _worker = await startWorker(agent, options);
    const [thread, later] = [client.thread('t'), client.thread('later')];
    await thread.send('Refund');
    const id = firstId(await thread.result());

    await temporal.restart(async () => expect(await thread.approve(id)).toEqual({}));
    expect(errors).toContainEqual(expect.stringContaining('The command is stored, but may start late'));
    expect(await thread.result()).toMatchObject({ status: 'done' });
    expect(ledger).toHaveLength(1);
    await later.send('Refund');
    expect(await later.result()).toMatchObject({ status: 'waiting' });
  });
});
