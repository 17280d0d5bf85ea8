// pi validates with its own JSON Schema library rather than zod, and always streams.
import { Agent } from '@earendil-works/pi-agent-core';
import { createAssistantMessageEventStream } from '@earendil-works/pi-ai';
import { streamSimple } from '@earendil-works/pi-ai/api/openai-completions';
import { TOOL } from '../lib/workload.mjs';

export const unsupported = ['plain'];
const parameters = {
  type: 'object',
  properties: { key: { type: 'string' }, n: { type: 'number' } },
  required: ['key', 'n'],
};
const zero = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

const inProcess =
  (model) =>
  async ({ api, provider, id }) => {
    const { text, call } = await model();
    const message = {
      role: 'assistant',
      api,
      provider,
      model: id,
      timestamp: 1,
      stopReason: call ? 'toolUse' : 'stop',
      usage: { ...zero, totalTokens: 0, cost: { ...zero, total: 0 } },
      content: [
        call
          ? { type: 'toolCall', id: call.id, name: call.name, arguments: JSON.parse(call.args) }
          : { type: 'text', text },
      ],
    };
    const events = createAssistantMessageEventStream();
    events.push({ type: 'done', reason: message.stopReason, message });
    return events;
  };

export function create({ model, baseURL = 'http://127.0.0.1', tool, onText }) {
  const initialState = {
    model: {
      id: 'bench',
      name: 'bench',
      api: 'openai-completions',
      provider: 'bench',
      baseUrl: baseURL,
      reasoning: false,
      input: ['text'],
      cost: zero,
      contextWindow: 1e8,
      maxTokens: 4096,
    },
    tools: [
      {
        ...TOOL,
        label: TOOL.name,
        parameters,
        execute: async (_id, args) => ({ content: [{ type: 'text', text: await tool(args) }], details: {} }),
      },
    ],
  };
  const streamFn = model ? inProcess(model) : streamSimple;
  return async (prompt) => {
    const agent = new Agent({ initialState, streamFn, getApiKey: () => 'none' });
    agent.subscribe(({ assistantMessageEvent: e }) => {
      if (e?.type === 'text_delta') onText(e.delta);
    });
    await agent.prompt(prompt);
    const last = agent.state.messages.at(-1);
    if (last.errorMessage) throw new Error(last.errorMessage);
    return last.content[0].text;
  };
}
