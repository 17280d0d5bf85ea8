import { expect, test } from 'vitest';

async function startPayment({ run, reaches, sees }) {
  await run(() => lab.chat.send('Pay'));
  await reaches({ status: 'waiting', state: 'approve', pending: [{ kind: 'approval', tool: 'pay' }] });
  await run(() => {
    const [{ id }] = lab.chat.pending;
    return Promise.all([lab.chat.approve(id), lab.chat.approve(id)]);
  });
  await sees(() => lab.payments().length).toBe(1);
}

export function useAgentCases(open) {
  test('a write runs once, through a double click, hiding and unmounting', async () => {
    const page = await open();
    const { run, show, reaches } = page;
    await show({ threadId: 't' });
    await startPayment(page);
    await show({ threadId: 't', mode: 'hidden' });
    await show({ threadId: 't' });
    await run(() => lab.unmount());
    await show({ threadId: 't' });
    await reaches({ status: 'running', state: 'execute', pending: [] });
    await run(() => lab.finishPayment());
    await reaches({ status: 'done', state: 'finish', error: undefined });
    expect(await run(() => [lab.lines().at(-1), lab.payments().length])).toEqual(['Payment: ok', 1]);
  });

  test('a reply goes on while hidden or unmounted, and is whole afterwards', async () => {
    const { run, show, say, reaches } = await open();
    await show({ threadId: 't' });
    await run(() => lab.chat.send('Hi'));
    await say(0, 'one ');
    await reaches({ status: 'running', state: 'think', text: 'one ' });
    await show({ threadId: 't', mode: 'hidden' });
    await say(0, 'two ');
    await show({ threadId: 't' });
    await reaches({ text: 'one two ' });
    await run(() => lab.unmount());
    await say(0, 'three');
    await show({ threadId: 't' });
    await reaches({ text: 'one two three' });
    await run(() => lab.replies[0].end());
    await reaches({ status: 'done', text: '' });
    expect(await run(() => [lab.lines(), lab.replies.length])).toEqual([['Hi', 'one two three'], 1]);
  });

  test('a cancelled reply, or that of another thread, does not mix with the next', async () => {
    const { run, show, say, reaches } = await open();
    await show({ threadId: 'a' });
    await run(() => lab.chat.send('Hi'));
    await say(0, 'old');
    await run(() => lab.chat.cancel());
    await reaches({ status: 'stopped', reason: 'cancelled', text: '' });
    await run(() => lab.chat.send('Again'));
    await say(0, 'stale');
    await say(1, 'new');
    await reaches({ text: 'new' });

    expect(await run(() => [lab.show({ threadId: 'b' }), lab.chat.text, lab.lines()].slice(1))).toEqual(['', []]);
    await say(1, 'er');
    await reaches({ status: 'idle', text: '' });
    await show({ threadId: 'a' });
    await reaches({ text: 'newer' });
  });

  test('actions that are not awaited take effect in order', async () => {
    const { run, show, say, sees, reaches } = await open();
    await show();
    await run(() => Promise.all([lab.chat.send('One'), lab.chat.send('Two')]));
    await sees(() => lab.lines()).toEqual(['One', 'Two']);
    await say(0, 'Hello');
    await reaches({ text: 'Hello', error: undefined });
    await show({ threadId: 'new' });
    await run(() => Promise.all([lab.chat.send('One'), lab.chat.cancel()]));
    await reaches({ status: 'stopped', reason: 'cancelled' });
  });

  test('a reload during a write asks what became of it', async () => {
    const page = await open();
    const { run, show, sees, reaches } = page;
    await show({ agent: 'lasting', threadId: 't' });
    await startPayment(page);
    await page.reload();
    await show({ agent: 'lasting', threadId: 't' });
    await reaches({ status: 'interrupted' });
    await run(() => lab.chat.resume());
    await reaches({ status: 'waiting', state: 'reconcile', pending: [{ kind: 'unknown' }] });
    await run(() => lab.chat.resolve(lab.chat.pending[0].id, { result: 'Paid' }));
    await sees(() => [lab.lines().at(-1), lab.payments().length]).toEqual(['Payment: ok', 1]);
  });

  test('inline options restart nothing, and a message takes the latest context', async () => {
    const page = await open();
    const { run, show } = page;
    await show({ agent: 'lasting', token: 'old' });
    await run(() => void Object.assign(lab, { first: lab.chat }));
    await show({ agent: 'lasting', token: 'new' });
    await startPayment(page);
    expect(await run(() => lab.payments())).toEqual([{ token: 'new' }]);
    const kept = await run(() => Object.keys(lab.first).filter((name) => lab.first[name] === lab.chat[name]));
    expect(kept).toEqual(expect.arrayContaining(['send', 'approve', 'deny', 'resolve', 'resume', 'cancel']));
  });

  test('with a server, a new token reconnects nothing and goes with the next request', async () => {
    const { run, show, say, reaches } = await open();
    await show({ url: '/api', threadId: 'a', token: 'old' });
    await reaches({ status: 'idle' });
    await run(() => lab.requests.splice(0));
    await show({ url: '/api', threadId: 'a', token: 'new' });
    await run(() => lab.chat.send('Hi'));
    await say(0, 'one ');
    await reaches({ text: 'one ', state: 'think' });
    expect(await run(() => lab.requests)).toEqual(['POST new']);

    await show({ url: '/api', threadId: 'a', token: 'new', mode: 'hidden' });
    await say(0, 'two');
    await show({ url: '/api', threadId: 'a', token: 'new' });
    await reaches({ text: 'one two' });
    await show({ url: '/api', threadId: 'b', token: 'new' });
    await reaches({ status: 'idle', text: '', messages: [] });
  });

  test("a wrong action shows as an error until the next, and a stranger sees nothing of an owner's run", async () => {
    const { run, show, say, reaches } = await open();
    await show({ threadId: 't', owner: 'ann' });
    await run(() => lab.chat.cancel());
    await reaches({ status: 'idle', error: undefined });
    await run(() => lab.chat.send(' '));
    await reaches({ status: 'idle', error: { message: expect.stringContaining('not blank') } });
    await run(() => lab.chat.send('Hi'));
    await say(0, 'Hello');
    await reaches({ status: 'running', error: undefined });
    await show({ threadId: 't', owner: 'bob' });
    await run(() => lab.agents.inMemory.thread('t').cancel());
    await run(() => void lab.agents.inMemory.thread('t').send('Secret'));
    await say(1, 'Secret');
    await run(() => lab.chat.send('Let me in'));
    await reaches({ status: 'idle', messages: [], text: '', error: { code: 'forbidden' } });
  });

  test('an unnamed thread survives hiding, and is dropped once it is unmounted and its run is over', async () => {
    const { run, show, say, sees, collectGarbage } = await open();
    const threads = () => collectGarbage().then(() => run(() => lab.agents.inMemory.threads()));
    await show();
    await run(() => lab.chat.send('Hi'));
    await show({ mode: 'hidden' });
    await collectGarbage();
    await show();
    await sees(() => lab.lines()).toEqual(['Hi']);
    await run(() => lab.unmount());
    await say(0, 'Hello');
    expect(await threads()).toMatchObject([{ status: 'running' }]);
    await run(() => lab.replies.pop().end());
    // React keeps the last tree until it has drawn another.
    await run(() => lab.unmount());
    await expect.poll(threads, { timeout: 10_000 }).toEqual([]);
  });

  test('a token renders none of a long history, and a turn only its own messages', async () => {
    const { run, show, say, sees, reaches } = await open();
    await run(async () => {
      const messages = Array.from({ length: 500 }, (_, at) => ({ role: 'user', content: `Message ${at}` }));
      const source = lab.agents.inMemory.with({
        model: { provider: 'scripted', id: 'scripted', reply: async () => ({ text: 'Hello' }) },
      });
      await source.thread('source').send('Hi');
      await source.thread('source').fork({ id: 'long', messages });
    });
    await show({ threadId: 'long' });
    await sees(() => lab.lines().length).toBe(500);
    const before = await run(() => lab.renders);
    await run(() => lab.chat.send('Hi'));
    await say(0, '.');
    const forTokens = await run(() => {
      const before = lab.renders;
      for (let token = 1; token < 200; token++) lab.flushSync(() => lab.replies[0].say('.'));
      return [lab.chat.text.length, lab.renders - before];
    });
    expect(forTokens).toEqual([200, 0]);
    await run(() => lab.replies[0].end());
    await reaches({ status: 'done' });
    // The list and one line, for each of two messages, and StrictMode renders everything twice.
    expect((await run(() => lab.renders)) - before).toBe(8);
  });
}
