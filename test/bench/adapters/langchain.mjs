// Option: delta (LangGraph's experimental MessagesDeltaValue, which checkpoints only new messages).
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { BaseCheckpointSaver, MessagesDeltaValue, StateSchema } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { AIMessage, createAgent, tool as defineTool } from 'langchain';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

const inProcess = (model) =>
  new (class extends BaseChatModel {
    _llmType() {
      return 'bench';
    }
    bindTools() {
      return this;
    }
    async _generate() {
      const { text = '', call } = await model();
      const tool_calls = call ? [{ id: call.id, name: call.name, args: JSON.parse(call.args) }] : [];
      return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
    }
  })({});

// Counts only the channels that changed, the least a saver has to write, and keeps nothing.
const countingSaver = (save) =>
  new (class extends BaseCheckpointSaver {
    async write(value) {
      save((await this.serde.dumpsTyped(value))[1]);
    }
    async getTuple() {}
    async put(config, { channel_values, ...checkpoint }, metadata, changed) {
      for (const key of Object.keys(changed)) if (key in channel_values) await this.write(channel_values[key]);
      await this.write([checkpoint, metadata]);
      return { configurable: { ...config.configurable, checkpoint_id: checkpoint.id } };
    }
    async putWrites(_config, writes) {
      for (const [, value] of writes) await this.write(value);
    }
  })();

export const openStore = async (file) =>
  (await import('@langchain/langgraph-checkpoint-sqlite')).SqliteSaver.fromConnString(file);

export function create({ model, baseURL, stream, tool, onText, maxSteps, save, store, options }) {
  const agent = createAgent({
    model: model
      ? inProcess(model)
      : new ChatOpenAI({ model: 'bench', apiKey: 'none', useResponsesApi: false, configuration: { baseURL } }),
    tools: [defineTool(tool, { ...TOOL, schema })],
    checkpointer: store ?? (save && countingSaver(save)),
    ...(options.delta && { stateSchema: new StateSchema({ messages: MessagesDeltaValue }) }),
  });
  let threads = 0;
  return async (prompt) => {
    const durable = (save || store) && { durability: 'sync', configurable: { thread_id: `bench-${threads++}` } };
    const config = { recursionLimit: maxSteps * 2 + 2, ...durable };
    const input = { messages: [{ role: 'user', content: prompt }] };
    if (!stream) return (await agent.invoke(input, config)).messages.at(-1).text;
    let last = '';
    for await (const [message] of await agent.stream(input, { ...config, streamMode: 'messages' })) {
      if (message.type !== 'ai' || !message.content) continue;
      last = message.content;
      onText(last);
    }
    return last;
  };
}
