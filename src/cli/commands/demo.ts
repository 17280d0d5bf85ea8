import { demos } from '../../../tools/demo/demos.ts';
import { createAgent } from '../../index.ts';
import { assembleAgent } from '../assemble-agent.ts';
import { UsageError } from '../exit.ts';
import type { LimitFlags, ModelFlags, OutputFlags } from '../flags.ts';
import { play } from '../play.ts';
import { paint, printNote } from '../terminal.ts';

export default async function demo(name = 'trip', flags: ModelFlags & LimitFlags & OutputFlags): Promise<number> {
  const chosen = demos.get(name.toLowerCase());
  if (!chosen) throw new UsageError(`There is no demo "${name}". Choose from: ${[...demos.keys()].join(', ')}.`);
  const { question, ...options } = chosen;
  const agent = await assembleAgent(flags, createAgent(options));

  // Said even with --quiet, so that nobody takes the answer for a real one.
  const scripted = agent.options.model === options.model;
  const notice = scripted
    ? 'The model is scripted and the data is fixed. Add --provider for a real model.'
    : 'The model is real, but the data is fixed.';
  printNote(paint('dim', notice));
  if (!flags.quiet) printNote(`\n${paint('bold', question)}\n`);
  return play((runOptions) => agent.run(question, runOptions), flags);
}
