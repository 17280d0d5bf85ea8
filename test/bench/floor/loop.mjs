// The floor: a while-loop that validates with zod and does nothing else.
import { schema } from '../lib/schema.mjs';

export const bareLoop =
  (complete, { tool, onText, maxSteps }) =>
  async (prompt) => {
    const messages = [{ role: 'user', content: prompt }];
    for (let step = 0; step < maxSteps; step++) {
      const message = await complete(messages, { onText });
      if (!message.tool_calls) return message.content;
      const results = await Promise.all(
        message.tool_calls.map(async (call) => ({
          role: 'tool',
          tool_call_id: call.id,
          content: await tool(schema.parse(JSON.parse(call.function.arguments))),
        })),
      );
      messages.push(message, ...results);
    }
  };
