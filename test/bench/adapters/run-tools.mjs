// The openai SDK's own loop, chat.completions.runTools.
import OpenAI from 'openai';
import { zodFunction } from 'openai/helpers/zod';
import { schema } from '../lib/schema.mjs';
import { TOOL, toCompletion } from '../lib/workload.mjs';

export function create({ model, baseURL = 'http://127.0.0.1', stream, tool, onText, maxSteps }) {
  const { completions } = new OpenAI({ baseURL, apiKey: 'none' }).chat;
  if (model) completions.create = async () => toCompletion(await model(), 0);
  const tools = [zodFunction({ ...TOOL, parameters: schema, function: tool })];
  return (prompt) => {
    const runner = completions.runTools(
      { model: 'bench', stream, tools, messages: [{ role: 'user', content: prompt }] },
      { maxChatCompletions: maxSteps },
    );
    if (stream) runner.on('content', onText);
    return runner.finalContent();
  };
}
