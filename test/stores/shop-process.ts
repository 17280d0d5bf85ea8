// node shop-process.ts FILE THREAD MESSAGE [unprivileged]: prints what happened, and exits without closing the store.
import { sqlite } from '../../src/stores/sqlite.ts';
import { shop } from './shop.ts';

const [path, id, message, unprivileged] = process.argv.slice(2);
// File modes do not bind root.
if (unprivileged && process.getuid() === 0) process.setuid(65534);
if (process.send) await new Promise((go) => process.once('message', go).send('ready'));

const paid = [];
const agent = shop(sqlite(path), (order) => void paid.push(order), { approval: false });
const { status, error } = await agent.thread(id).send(message);
process.stdout.write(JSON.stringify({ status, error, paid }), () => process.exit());
