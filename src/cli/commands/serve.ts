import { messageOf } from '../../errors.ts';
import { hasToken, mintToken, serveOnLoopback } from '../../http/loopback.ts';
import { createHandler } from '../../server/index.ts';
import { visible } from '../../visible.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { variable } from '../environment.ts';
import { blameUser, EXIT, UsageError } from '../exit.ts';
import type { ServeFlags } from '../flags.ts';
import { untilStopped } from '../serve-until-stopped.ts';
import { ownerOf } from '../start-thread.ts';
import { paint, printable, printError, printNote } from '../terminal.ts';
import { userName } from '../user-name.ts';

const TOKEN = 'AGENTCHART_TOKEN';
/** There is one owner here, so that owner's limits are the server's. */
const LIMITS = { requestsPerMinute: 60_000, runsPerOwner: 2000, streamsPerOwner: 4000 };

export default async function serve(flags: ServeFlags): Promise<number> {
  const agent = await assembleAgent(flags);
  const given = variable(TOKEN);
  if (given !== undefined && !/^[!-~]{16,}$/.test(given)) {
    throw new UsageError(`${TOKEN} must be at least 16 characters of ASCII, with no space. Unset it to be given one.`);
  }
  const [token, owner] = [given ?? mintToken(), (await ownerOf(flags)) ?? userName() ?? 'local'];
  const handler = createHandler(agent, {
    authenticate: (request) => hasToken(request, token) && { owner },
    mayApprove: (query) => query.owner === owner,
    limits: LIMITS,
    onError: (error, { threadId }) => printError(`${threadId ? `${visible(threadId)}: ` : ''}${messageOf(error)}`),
  });
  const server = await blameUser(() => serveOnLoopback(handler, flags.port));
  const stopped = untilStopped();
  const notice = noticeOf(agent, flags);
  if (notice) printNote(paint('dim', printable(notice)));
  printNote(`Serving on ${server.origin}\nSend the header "Authorization: Bearer ${given ? `$${TOKEN}` : token}".`);
  await stopped;
  printNote(paint('dim', 'Letting running writes finish. A second signal ends the process at once.'));
  await handler.shutdown();
  await server.close(1000);
  return EXIT.done;
}
