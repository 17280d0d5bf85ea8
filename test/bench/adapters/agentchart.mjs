// The product through its public API, with default settings.
import { createAgent, tool as defineTool } from 'agentchart';
import { openai } from 'agentchart/openai';
import { scriptedModel } from 'agentchart/testing';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

const toReply = ({ text, call }) => (call ? { calls: [{ id: call.id, name: call.name, args: call.args }] } : { text });

export const openStore = async (file) => (await import('agentchart/sqlite')).sqlite(file);

export function create({ model, baseURL, stream, tool, onText, maxSteps, store }) {
  const agent = createAgent({
    model: model
      ? scriptedModel(async () => toReply(await model()))
      : openai('bench', { baseURL, apiKey: 'none', stream, api: 'chat' }),
    tools: { [TOOL.name]: defineTool({ description: TOOL.description, input: schema, effect: 'read', run: tool }) },
    limits: { maxSteps },
    store,
  });
  return async (prompt) => (await agent.run(prompt, { onText })).text;
}
