// What a viewer may ask for. Nothing else from the page reaches the machine.

import { z } from 'zod';
import type { Message } from '../../machines/messages.ts';
import type { Result } from '../../machines/result.ts';
import type { Agent } from '../agent.ts';
import type { Debugger } from '../debugger.ts';
import { Resolution } from '../http/resolution.ts';
import { mintId } from '../ids.ts';
import { missingTool } from '../missing-tool.ts';
import type { AgentThread, ThreadOptions } from '../thread.ts';
import type { Command } from './protocol.ts';

const thread = z.string().min(1);
const request = { thread, id: z.string() };
const breakpoint = z.union([z.strictObject({ state: z.string() }), z.strictObject({ tool: z.string() })]);

export const commandSchema: z.ZodType<Command> = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['pause', 'step', 'continue']) }),
  z.object({ type: z.literal('breakpoints'), breakpoints: z.array(breakpoint) }),
  z.object({
    type: z.literal('send'),
    thread: thread.optional(),
    text: z.string().regex(/\S/, 'The message is blank'),
  }),
  z.object({ type: z.enum(['resume', 'cancel']), thread }),
  z.object({
    type: z.literal('approve'),
    ...request,
    args: z.record(z.string(), z.json()).optional(),
    value: z.json().optional(),
  }),
  z.object({ type: z.literal('deny'), ...request, reason: z.string().optional() }),
  z.object({ type: z.literal('resolve'), ...request, resolution: Resolution }),
  z.object({
    type: z.literal('fork'),
    thread,
    at: z.int().nonnegative(),
    edit: z.object({ text: z.string(), ref: z.string().optional() }).optional(),
  }),
]);

function edited(message: Message | undefined, { text, ref }: { text: string; ref?: string }): Message {
  if (message?.role === 'user' && ref === undefined) return { ...message, content: text };
  if (message?.role !== 'assistant') throw new RangeError('There is nothing to edit at that point.');
  // A provider's opaque state may restate the reply, and would undo the edit.
  if (ref === undefined) return { role: 'assistant', text, calls: message.calls };
  if (!message.calls.some((call) => call.ref === ref)) throw new RangeError(`That step has no call "${ref}".`);
  const result = { status: 'ok', text } as const;
  return { ...message, calls: message.calls.map((call) => (call.ref === ref ? { ...call, result } : call)) };
}

async function fork(source: AgentThread<unknown>, { at, edit }: Extract<Command, { type: 'fork' }>) {
  if (!edit) return source.fork({ at });
  const { messages = [] } = (await source.read()) ?? {};
  return source.fork({ messages: [...messages.slice(0, at - 1), edited(messages[at - 1], edit)] });
}

const BY = { by: 'inspector' };

/** Carries out a viewer's commands. */
export class Commands {
  #agent: Agent<unknown, unknown>;
  #debugger: Debugger;
  #viewer: ThreadOptions;
  /** The threads that the viewer began, whose calls run with the viewer's context. */
  #own = new Map<string, AgentThread<unknown>>();

  constructor(agent: Agent<unknown, unknown>, debug: Debugger, viewer: ThreadOptions) {
    this.#agent = agent;
    this.#debugger = debug;
    this.#viewer = viewer;
  }

  /** Starts the command. `running` is the run that it began, if it began one. */
  async start(command: Command): Promise<{ thread?: string; running?: Promise<Result<unknown>> }> {
    if (command.type === 'breakpoints') {
      const predicates = this.#debugger.breakpoints.filter((each) => typeof each === 'function');
      this.#debugger.breakpoints = [...predicates, ...command.breakpoints];
      return {};
    }
    if (command.type !== 'send' && !('thread' in command)) {
      void this.#debugger[command.type]();
      return {};
    }
    const id = command.thread ?? mintId();
    if (command.thread === undefined) this.#own.set(id, this.#agent.thread(id, this.#viewer));
    const handle = this.#own.get(id) ?? this.#agent.thread(id);
    const requestId = 'id' in command ? command.id : undefined;
    const missing =
      command.type !== 'cancel' && (await missingTool(this.#agent.options, await handle.read(), requestId));
    if (missing)
      throw new Error(
        `The thread needs the tool "${missing}", which this agent does not have. Give the --agent that began it.`,
      );
    if (command.type !== 'fork') return { thread: id, running: run(handle, command) };
    const copy = await fork(handle, command);
    if (this.#own.has(id)) this.#own.set(copy.id, copy);
    return { thread: copy.id, running: copy.resume() };
  }
}

function run(handle: AgentThread<unknown>, command: Exclude<Extract<Command, { thread?: string }>, { type: 'fork' }>) {
  switch (command.type) {
    case 'send':
      return handle.send(command.text);
    case 'approve':
      return handle.approve(command.id, { ...BY, args: command.args, value: command.value });
    case 'deny':
      return handle.deny(command.id, command.reason, BY);
    case 'resolve':
      return handle.resolve(command.id, command.resolution, BY);
    default:
      return handle[command.type]();
  }
}
