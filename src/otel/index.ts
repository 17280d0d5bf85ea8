import type { Agent } from '../agent.ts';
import { checkOptions, type Kinds } from '../check-options.ts';
import { type Reporting, watchRun } from './watch-run.ts';

export type InstrumentOptions = {
  /** The agent's name in spans and metrics. A sub-agent with none takes that of its tool. */
  name?: string;
  /** Adds prompts, replies, arguments, results and error messages to spans. Off, unless the environment asks for it. */
  captureContent?: boolean;
};

const OPTIONS: Kinds<InstrumentOptions> = { name: ['text'], captureContent: ['a boolean'] };

function environmentAsksForContent(): boolean {
  const value = globalThis.process?.env?.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT;
  return /^(true|span_only|span_and_event)$/i.test(value?.trim() ?? '');
}

/** A copy of the agent that reports its runs to the global OpenTelemetry providers. The original stays silent. */
export function instrument<Context, Output>(
  agent: Agent<Context, Output>,
  options: InstrumentOptions = {},
): Agent<Context, Output> {
  checkOptions('instrument', options, OPTIONS);
  const { name, captureContent = environmentAsksForContent() } = options;
  const reporting: Reporting = { name, captureContent };
  const copy = agent.with({});
  copy.watch((run) => watchRun(run, reporting));
  return copy;
}
