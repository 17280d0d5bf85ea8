// How a request that waits for a person is shown.
import type { Pending } from '../index.ts';
import { visible, visibleJson } from '../visible.ts';
import { commandLine, isSecretURL } from './command-line.ts';
import type { AgentFlags } from './flags.ts';
import { mayHoldPassword } from './store-address.ts';
import { paint, printNote, timestamp } from './terminal.ts';

const HEADINGS: Record<Pending['kind'], string> = {
  approval: 'needs approval',
  question: 'asks',
  unknown: 'may or may not have taken effect',
};

/** For each kind of request, the commands that answer it. */
const ANSWERS: Record<Pending['kind'], [name: string, ...extra: string[]][]> = {
  approval: [['approve'], ['deny']],
  question: [['approve', "--answer 'YOUR ANSWER'"], ['deny']],
  unknown: [
    ['resolve', "--result 'It took effect.'"],
    ['resolve', "--error 'It did not take effect.'"],
    ['resolve', '--retry'],
  ],
};

/** A request in full. Nothing is cut short, since what a person approves is what they saw. */
export function describeRequest({ kind, tool, args, question, expiresAt }: Pending): string {
  const heading = `${visible(tool)} ${HEADINGS[kind]}:${question ? ` ${visible(question)}` : ''}`;
  const expiry = expiresAt === undefined ? [] : [`It expires at ${timestamp(expiresAt)}.`];
  return [heading, visibleJson(args, 2), ...expiry].join('\n');
}

/** A run can end with a write in doubt, as after Ctrl-C. That must not pass for "nothing happened". */
export function printUnknown(unknown: Pending[]): void {
  for (const { tool, args } of unknown) {
    printNote(`${paint('yellow', 'unknown:')} ${visible(tool)} ${visibleJson(args)} ${HEADINGS.unknown}.`);
  }
}

/** Prints each request with the commands that answer it. */
export function printWaiting(threadId: string, pending: Pending[], flags: AgentFlags): void {
  const tools = pending.map(({ tool }) => visible(tool)).join(', ');
  printNote(`${paint('yellow', 'waiting:')} The run needs a person's decision about ${tools}.`);
  for (const request of pending) {
    printNote(`\n${describeRequest(request)}\nContinue with one of:`);
    for (const [name, ...extra] of ANSWERS[request.kind]) {
      printNote(`  ${commandLine(name, [threadId, request.id], flags, ...extra)}`);
    }
  }
  if (isSecretURL(flags.baseUrl))
    printNote('First set BASE_URL to the --base-url that you gave, which may hold a key.');
  if (mayHoldPassword(flags.store))
    printNote('First set STORE_URL to the --store that you gave, which holds a password.');
}
