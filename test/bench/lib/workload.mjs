// What every contestant is asked to do. No dependencies, so it adds nothing to cold start or bundles.
export const TOOL = { name: 'lookup', description: 'Look up a record.' };
export const PROMPT = 'Look up the records.';
export const FINAL = 'done';
export const DELTA = 'word ';
export const callAt = (n) => ({ id: `call_${n}`, name: TOOL.name, args: `{"key":"k${n}","n":${n}}` });
export const RESULT = 'lorem ipsum dolor sit amet, "consectetur" elit.\n'.repeat(21);
export const resultAt = (n) => `record ${n}: ${RESULT}`;

/** A `{ text, call }` turn as a Chat Completions message. */
export const toMessage = ({ text, call }) => ({
  role: 'assistant',
  content: text ?? null,
  ...(call && { tool_calls: [{ id: call.id, type: 'function', function: { name: call.name, arguments: call.args } }] }),
});
export const USAGE = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
export const toCompletion = (turn, id) => ({
  id: `chatcmpl-${id}`,
  object: 'chat.completion',
  created: 1,
  model: 'bench',
  usage: USAGE,
  choices: [{ index: 0, message: toMessage(turn), finish_reason: turn.call ? 'tool_calls' : 'stop' }],
});
