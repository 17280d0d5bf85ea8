import { expect, test } from 'vitest';

const PAY = { hook: 'useActor', prompt: 'Pay' };

async function approve({ run, reaches, sees }) {
  await reaches({ state: 'approve' });
  await run(() =>
    lab.chat.send({ type: 'user.approved', id: lab.pendingOf(lab.chat.actor.getSnapshot().context)[0].id }),
  );
  await sees(() => lab.payments().length).toBe(1);
}

export function useActorCases(open) {
  test('StrictMode asks the model once, and a reply cut off by hiding does not mix with the next', async () => {
    const { run, show, say, reaches } = await open();
    const props = { hook: 'useActor', prompt: 'Hi' };
    await show(props);
    await say(0, 'old');
    expect(await run(() => lab.replies.length)).toBe(1);
    await show({ ...props, mode: 'hidden' });
    await show(props);
    await say(1, 'new');
    await say(0, 'stale');
    await run(() => lab.replies.map((reply) => reply.end()));
    await reaches({ state: 'finish' });
    await show({ ...props, mode: 'hidden' });
    await show(props);
    expect(await run(() => [lab.lines(), lab.heard, lab.replies.length])).toEqual([['Hi', 'new'], ['old', 'new'], 2]);
  });

  test('a component that changes its agent leaves the first with its own store', async () => {
    const { run, show, reaches } = await open();
    await show(PAY);
    await reaches({ state: 'approve' });
    await show({ ...PAY, agent: 'lasting' });
    await run(() => lab.unmount());
    await show(PAY);
    await reaches({ state: 'approve' });
    const read = () => lab.agents.inMemory.thread(lab.chat.actor.getSnapshot().context.threadId).read();
    expect(await run(read)).toMatchObject({ pending: [{ tool: 'pay' }] });
  });

  test('hiding keeps an approval open, and does not repeat the write that it interrupts', async () => {
    const page = await open();
    const { run, show, sees, reaches } = page;
    await show(PAY);
    await reaches({ state: 'approve' });
    await show({ ...PAY, mode: 'hidden' });
    await show(PAY);
    await approve(page);
    await show({ ...PAY, mode: 'hidden' });
    await show(PAY);
    await reaches({ state: 'reconcile' });
    await run(() => lab.finishPayment());
    await sees(() => [lab.lines().at(-1), lab.payments().length]).toEqual(['Payment: ok', 1]);
  });

  test('hiding at any moment after an approval makes the write at most once, and tells the model the truth', async () => {
    const { run } = await open();
    const outcomes = await run(async (props) => {
      const nextTask = () => scheduler.postTask(() => {}, { priority: 'background' });
      const outcomes = new Set();
      for (let ticks = 0; ticks < 60; ticks += 2) {
        lab.reset();
        lab.show(props);
        while (lab.chat.state !== 'approve') await nextTask();
        const { actor } = lab.chat;
        actor.send({ type: 'user.approved', id: lab.pendingOf(actor.getSnapshot().context)[0].id });
        for (let tick = 0; tick < ticks; tick++) await null;
        lab.show({ ...props, mode: 'hidden' });
        lab.show(props);
        while (actor.getSnapshot().status === 'active') {
          await nextTask();
          lab.finishPayment?.();
        }
        outcomes.add(`${lab.payments().length} made. ${actor.getSnapshot().output.text}`);
      }
      return [...outcomes].sort();
    }, PAY);
    expect(outcomes).toEqual(['0 made. Payment: skipped', '1 made. Payment: ok']);
  });

  test('unmounting during a write still records its result', async () => {
    const page = await open();
    await page.show(PAY);
    await approve(page);
    await page.run(() => [lab.unmount(), lab.finishPayment()]);
    const resultOfWrite = async () => {
      const [{ id }] = await lab.agents.inMemory.threads();
      return (await lab.agents.inMemory.thread(id).read()).messages.at(-1).calls[0].result;
    };
    await page.sees(resultOfWrite).toEqual({ status: 'ok', text: 'Paid' });
  });

  test.each(['inMemory', 'lasting'])('a reload from a stale snapshot does not repeat a write: %s', async (agent) => {
    const page = await open();
    const { run, show, reaches } = page;
    await show({ ...PAY, agent });
    await reaches({ state: 'approve' });
    const snapshot = JSON.parse(await run(() => JSON.stringify(lab.chat.actor.getPersistedSnapshot())));
    await approve(page);
    await page.reload();
    await show({ ...PAY, agent, snapshot });
    await reaches({ state: 'reconcile' });
    expect(await run(() => lab.payments().length)).toBe(1);
  });
}
