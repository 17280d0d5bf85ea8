import {
  Agent,
  tool as defineTool,
  OpenAIChatCompletionsModel,
  Runner,
  setTracingDisabled,
  Usage,
} from '@openai/agents';
import OpenAI from 'openai';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

setTracingDisabled(true);

const inProcess = (model) => ({
  async getResponse() {
    const { text, call } = await model();
    const item = call
      ? { type: 'function_call', callId: call.id, name: call.name, arguments: call.args, status: 'completed' }
      : { type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text }] };
    return { usage: new Usage({ inputTokens: 1, outputTokens: 1, totalTokens: 2 }), output: [item] };
  },
  async *getStreamedResponse() {
    yield { type: 'response_done', response: { id: 'bench', ...(await this.getResponse()) } };
  },
});

export function create({ model, baseURL, stream, tool, onText, maxSteps, save }) {
  let live; // Only a streamed result exposes its RunState mid-run, so checkpointing streams.
  const saving = () => {
    if (live) save(live.state.toString());
    return model();
  };
  const agent = new Agent({
    name: 'bench',
    model: model
      ? inProcess(save ? saving : model)
      : new OpenAIChatCompletionsModel(new OpenAI({ baseURL, apiKey: 'none' }), 'bench'),
    tools: [defineTool({ ...TOOL, parameters: schema, execute: tool })],
  });
  const runner = new Runner({ tracingDisabled: true });
  return async (prompt) => {
    if (!stream && !save) return (await runner.run(agent, prompt, { maxTurns: maxSteps })).finalOutput;
    const result = await runner.run(agent, prompt, { maxTurns: maxSteps, stream: true });
    if (save) live = result;
    for await (const text of result.toTextStream()) onText(text);
    await result.completed;
    return result.finalOutput;
  };
}
