// A process that calls a thread's methods as its parent says.
import { shopAgent } from './shop.ts';

const released = Promise.withResolvers();
const agent = await shopAgent(JSON.parse(process.argv[2]), () => {
  process.send({ inside: true });
  return released.promise;
});

process.on('message', async ({ release, thread, method, args }) => {
  if (release) released.resolve();
  else process.send({ result: await agent.thread(thread)[method](...args) });
});
process.send({ ready: true });
