import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { tool as defineTool, generateText, stepCountIs, streamText } from 'ai';
import { languageModel } from '../lib/ai-model.mjs';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

export function create({ model, baseURL, stream, tool, onText, maxSteps }) {
  const settings = {
    model: model ? languageModel(model) : createOpenAICompatible({ name: 'bench', baseURL, apiKey: 'none' })('bench'),
    tools: { [TOOL.name]: defineTool({ description: TOOL.description, inputSchema: schema, execute: tool }) },
    stopWhen: stepCountIs(maxSteps),
  };
  return async (prompt) => {
    if (!stream) return (await generateText({ ...settings, prompt })).text;
    const result = streamText({ ...settings, prompt });
    for await (const text of result.textStream) onText(text);
    return result.text;
  };
}
