import { createInterface } from 'node:readline';
import { mintId } from '../../ids.ts';
import type { Agent } from '../../index.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { commandLine, quote } from '../command-line.ts';
import { converse } from '../converse.ts';
import { EXIT } from '../exit.ts';
import type { AgentFlags, OutputFlags, ThreadFlags } from '../flags.ts';
import { hasTerminal, prompt } from '../prompt.ts';
import { openThread } from '../start-thread.ts';
import { checkStepFlags } from '../stepping.ts';
import { paint, printNote } from '../terminal.ts';

async function* typedLines(): AsyncGenerator<string> {
  const history: string[] = [];
  for (;;) {
    const typed = await prompt(paint('bold', '> '), history);
    if (typeof typed !== 'string') return;
    yield typed;
  }
}

type Flags = AgentFlags & ThreadFlags & OutputFlags;

export default async function chat(flags: Flags): Promise<number> {
  return chatWith(await assembleAgent(flags), flags);
}

export async function chatWith(agent: Agent, flags: Flags): Promise<number> {
  checkStepFlags(agent, flags);
  const thread = await openThread(agent, flags.thread ?? mintId(), flags);
  const isLive = hasTerminal();
  const notice = noticeOf(agent, flags);
  if (notice) printNote(paint('dim', notice));
  if (isLive) printNote(paint('dim', 'Ctrl-C cancels a run, and Ctrl-D leaves.'));

  // A new message would withdraw the requests that wait, so a person sees those first.
  const status = isLive && flags.thread !== undefined ? (await thread.read())?.status : undefined;
  const isOpen = status === 'waiting' || status === 'interrupted';
  if (isOpen && (await converse(agent, thread.resume, flags)) === EXIT.waiting) return EXIT.waiting;

  let hasSent = false;
  for await (const line of isLive ? typedLines() : createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (line.trim() === '') continue;
    const code = await converse(agent, (run) => thread.send(line.trim(), run), flags);
    // Piped lines were written without seeing the answers, so they stop at the first run that does not end well.
    if (code === EXIT.waiting || code === EXIT.terminated || (!isLive && code !== EXIT.done)) return code;
    hasSent = true;
  }
  const owner = flags.owner === undefined ? [] : ['--owner', quote(flags.owner)];
  const command = commandLine('chat', [], flags, '--thread', quote(thread.id), ...owner);
  if (hasSent && !flags.quiet) printNote(paint('dim', `Continue with: ${command}`));
  return EXIT.done;
}
