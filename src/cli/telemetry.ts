// Starts OpenTelemetry's SDK when the OTEL_* variables name somewhere to report to.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from '../index.ts';
import { variable } from './environment.ts';
import { messageOf, UsageError } from './exit.ts';
import { closeAtEnd } from './opened.ts';
import { paint, printable, printNote } from './terminal.ts';

type Delegating = { getDelegate?(): { forceFlush?(): Promise<void> } };

const SIGNALS = ['TRACES', 'METRICS', 'LOGS'];
/** The SDK would keep trying a dead collector for 10 s, while a person waits for the prompt. */
const FLUSH_MS = 2000;

const warn = (message: string): void => printNote(`${paint('yellow', 'warning:')} ${printable(message)}`);

/** The SDK logs a failed export as JSON with a stack, of which only the message helps. */
const complain = (text: string): void => warn(/"message":"((?:[^"\\]|\\.)*)"/.exec(text)?.[1] ?? String(text));
const LOGGER = { error: complain, warn: complain, info() {}, debug() {}, verbose() {} };

/** The signal's exporters. The SDK would send to a default address in place of one that is missing or malformed. */
function exportersOf(signal: string): string[] {
  const endpoint = [`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`, 'OTEL_EXPORTER_OTLP_ENDPOINT'].find(variable);
  const given = variable(`OTEL_${signal}_EXPORTER`) ?? (endpoint ? 'otlp' : 'none');
  const names: string[] = given.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (names.includes('none')) return [];
  if (!names.includes('otlp')) return names;
  if (!endpoint) {
    warn(`OTEL_${signal}_EXPORTER names otlp, which stays off until you set OTEL_EXPORTER_OTLP_ENDPOINT.`);
    return names.filter((name) => name !== 'otlp');
  }
  if (/^https?:$/.test(URL.parse(variable(endpoint) ?? '')?.protocol ?? '')) return names;
  // The value is left out, since it may hold a password.
  throw new UsageError(`${endpoint} is not a valid URL. Write it as http://host:port.`);
}

/** The variables to start the SDK with, if there is anything for it to do. */
function sdkSettings(): Record<string, string> | undefined {
  if (variable('OTEL_SDK_DISABLED')?.toLowerCase() === 'true') return undefined;
  if (variable('OTEL_CONFIG_FILE')) return {};
  const exporters = SIGNALS.map((signal) => [`OTEL_${signal}_EXPORTER`, exportersOf(signal).join() || 'none']);
  if (exporters.every(([, names]) => names === 'none')) return undefined;
  const isNamed =
    variable('OTEL_SERVICE_NAME') || /(^|,)\s*service\.name\s*=/.test(variable('OTEL_RESOURCE_ATTRIBUTES') ?? '');
  return {
    ...Object.fromEntries(exporters),
    ...(!isNamed && { OTEL_SERVICE_NAME: 'agentchart' }),
    OTEL_LOG_LEVEL: variable('OTEL_LOG_LEVEL') ?? 'warn',
    // The `process` detector reports the command line, which holds the question.
    OTEL_NODE_RESOURCE_DETECTORS: variable('OTEL_NODE_RESOURCE_DETECTORS') ?? 'service,host',
  };
}

/** The SDK reads its settings from the environment, which tools must find as the user left it. */
function withVariables<Value>(variables: Record<string, string>, work: () => Value): Value {
  const real = process.env;
  process.env = { ...real, ...variables };
  try {
    return work();
  } finally {
    process.env = real;
  }
}

function explainMissing(cause: Error): never {
  if (!cause.message.includes("Cannot find package '@opentelemetry/")) throw cause;
  const cure = 'npm install @opentelemetry/api @opentelemetry/sdk-node, or set OTEL_SDK_DISABLED=true';
  throw new UsageError(`The OTEL_* variables ask for telemetry, which needs two packages. Run ${cure}.`, { cause });
}

async function giveUp(): Promise<never> {
  await sleep(FLUSH_MS, undefined, { ref: false });
  throw new Error(`the collector did not take it in ${FLUSH_MS} ms. To wait longer, set OTEL_EXPORTER_OTLP_TIMEOUT.`);
}

/** Sends what is left. A timeout of the user's own takes the place of ours. */
async function flush(shutDown: () => Promise<void>): Promise<void> {
  const timeouts = SIGNALS.map((signal) => `OTEL_EXPORTER_OTLP_${signal}_TIMEOUT`);
  const isPatient = ['OTEL_CONFIG_FILE', 'OTEL_EXPORTER_OTLP_TIMEOUT', ...timeouts].some(variable);
  await (isPatient ? shutDown() : Promise.race([shutDown(), giveUp()])).catch((error) =>
    warn(`Some telemetry was not sent: ${messageOf(error?.errors?.[0] ?? error)}`),
  );
}

/** Gives the function that makes an agent report. Unless a variable asks for telemetry, nothing is loaded. */
export async function startTelemetry(): Promise<(agent: Agent) => Agent> {
  const settings = sdkSettings();
  if (!settings) return (agent) => agent;
  const loading = Promise.all([
    import('@opentelemetry/sdk-node'),
    import('@opentelemetry/api'),
    import('../otel/index.ts'),
  ]);
  const [{ startNodeSdk }, { diag, DiagLogLevel, trace }, { instrument }] = await loading.catch(explainMissing);
  const sdk = withVariables(settings, startNodeSdk);
  if (!variable('OTEL_LOG_LEVEL'))
    diag.setLogger(LOGGER, { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true });
  // Shutting down alone drops the console's spans, if they still wait for the host to be detected.
  const tracing = (trace.getTracerProvider() as Delegating).getDelegate?.();
  closeAtEnd(() => flush(() => Promise.resolve(tracing?.forceFlush?.()).finally(() => sdk.shutdown())));
  return instrument;
}
