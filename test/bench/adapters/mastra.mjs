import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { languageModel } from '../lib/ai-model.mjs';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

export function create({ model, baseURL, stream, tool, onText, maxSteps }) {
  const agent = new Agent({
    id: 'bench',
    name: 'bench',
    instructions: 'Use the tool.',
    model: model ? languageModel(model) : { id: 'bench/bench', url: baseURL, apiKey: 'none' },
    tools: {
      [TOOL.name]: createTool({ id: TOOL.name, description: TOOL.description, inputSchema: schema, execute: tool }),
    },
  });
  return async (prompt) => {
    if (!stream) return (await agent.generate(prompt, { maxSteps })).text;
    const result = await agent.stream(prompt, { maxSteps });
    for await (const text of result.textStream) onText(text);
    return result.text;
  };
}
