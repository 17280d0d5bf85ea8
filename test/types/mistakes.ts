// Each statement is a mistake, and types.test.ts looks for its comment in the compiler's message.
import { createAgent, tool } from '../../src/index.ts';
import { input, model, output, refund, type User } from './shop.ts';

const agent = createAgent({ model, tools: { refund }, output });
const description = '';
const run = () => '';

tool({ description, input, run: ({ idd }) => idd }); // Property 'idd' does not exist on type '{ id: string; }'
tool({ description, input, run, aproval: true }); // Did you mean to write 'approval'?
tool({ description, input, run, effect: 'reed' }); // "idempotent" | "read" | "write"
tool({ description, input }); // Property 'run' is missing
createAgent({ model: 'gpt-5' }); // Type 'string' is not assignable to type 'readonly Model[] | Model
createAgent({ model, limits: { maxStep: 1 } }); // Did you mean to write 'maxSteps'?
createAgent<{ id: string }>({ model, tools: { refund } }); // Property 'role' is missing
createAgent<User>({ model, output }); // createAgent<Context, typeof output>
agent.run('hi', { context: { id: 'a' } }); // Property 'role' is missing
(await agent.run('hi')).output?.totl; // Did you mean 'total'?
