import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { UsageError } from '../exit.ts';
import type { AgentFlags, OutputFlags, ThreadFlags } from '../flags.ts';
import { readText } from '../read-text.ts';
import { answer } from '../start-thread.ts';
import { paint, printNote } from '../terminal.ts';

async function readQuestion(words: string[], query?: string): Promise<string> {
  if (query !== undefined && words.length > 0) {
    throw new UsageError('There are two questions. Give one, in quotes, either as an argument or with --query.');
  }
  const piped = query === undefined && words.length === 0 && !process.stdin.isTTY;
  const question = (piped ? await readText('standard input', process.stdin) : (query ?? words.join(' '))).trim();
  if (question) return question;
  throw new UsageError('There is no question. Give one: agentchart run "Is it warm in Tokyo?"');
}

export default async function run(words: string[], flags: AgentFlags & ThreadFlags & OutputFlags & { query?: string }) {
  const agent = await assembleAgent(flags);
  const question = await readQuestion(words, flags.query);
  const notice = noticeOf(agent, flags);
  if (notice && !flags.quiet) printNote(paint('dim', `${notice}\n`));
  return answer(agent, question, flags);
}
