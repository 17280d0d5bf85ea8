import { visible } from '../../visible.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { variable } from '../environment.ts';
import { blameUser, EXIT, messageOf, UsageError } from '../exit.ts';
import type { WorkerFlags } from '../flags.ts';
import { untilStopped } from '../serve-until-stopped.ts';
import { paint, printable, printError, printNote } from '../terminal.ts';

const INSTALL =
  'npm install @temporalio/client @temporalio/worker @temporalio/workflow @temporalio/activity @temporalio/envconfig';
const SECRETS = /^TEMPORAL_(API_KEY|TLS_CLIENT_KEY|GRPC_META)/;

const temporalVariables = (): string[] =>
  Object.keys(process.env).filter((name) => name.startsWith('TEMPORAL_') && variable(name));

function loadTemporal() {
  return Promise.all([import('../../temporal/index.ts'), import('@temporalio/worker')]).catch((cause) => {
    if (cause?.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new UsageError(`A worker needs Temporal's packages. Install them: ${INSTALL}`, { cause });
  });
}

export default async function worker(flags: WorkerFlags): Promise<number> {
  const [{ startWorker }, { DefaultLogger, Runtime }] = await loadTemporal();
  const fromShell = temporalVariables();
  const agent = await assembleAgent(flags);
  // The folder may be a stranger's, so its .env cannot redirect the shell's key.
  const secret = fromShell.find((name) => SECRETS.test(name));
  const added = temporalVariables().find((name) => !fromShell.includes(name));
  if (secret && added)
    throw new UsageError(`.env sets ${added}, and ${secret} comes from your shell. Set both in the same place.`);

  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const running = await blameUser(() =>
    startWorker(agent, {
      taskQueue: flags.taskQueue,
      concurrency: flags.concurrency,
      onError: (error, { threadId }) => printError(`${threadId ? `${visible(threadId)}: ` : ''}${messageOf(error)}`),
    }),
  );
  const signalled = untilStopped();
  const notice = noticeOf(agent, flags);
  if (notice) printNote(paint('dim', printable(notice)));
  printNote(printable(`Working for task queue "${running.taskQueue}" of ${running.address}.`));
  await Promise.race([signalled, running.stopped]);
  printNote(paint('dim', 'Letting running writes finish. A second signal ends the process at once.'));
  await running.shutdown();
  return EXIT.done;
}
