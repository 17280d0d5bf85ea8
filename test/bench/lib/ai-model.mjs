// The in-process model as an AI SDK language model (used by `ai` and Mastra).
export const languageModel = (model) => ({
  specificationVersion: 'v4',
  provider: 'bench',
  modelId: 'bench',
  supportedUrls: {},
  async doGenerate() {
    const { text, call } = await model();
    return {
      content: [
        call
          ? { type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.args }
          : { type: 'text', text },
      ],
      finishReason: { unified: call ? 'tool-calls' : 'stop' },
      usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
      warnings: [],
    };
  },
});
