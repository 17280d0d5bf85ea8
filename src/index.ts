export { pendingOf } from '../machines/calls.ts';
export { chart } from '../machines/chart.ts';
export type { Resolution, UserEvent } from '../machines/events.ts';
export type { Fact } from '../machines/facts.ts';
export type {
  AssistantMessage,
  Call,
  CallResult,
  Content,
  Image,
  Json,
  JsonObject,
  Message,
  Usage,
  UserMessage,
} from '../machines/messages.ts';
export type { Result } from '../machines/result.ts';
export type { Pending, RunError, StopReason } from '../machines/thread.ts';
export { type Agent, createAgent, type RunOptions } from './agent.ts';
export { type Breakpoint, Debugger, type Stop } from './debugger.ts';
export { ToolError } from './errors.ts';
export type { ParentEvent, RunEvent } from './events.ts';
export { image } from './images.ts';
export type { Limits } from './limits.ts';
export type { AgentMachine, MachineInput } from './machine.ts';
export { memory } from './memory-store.ts';
export { type Model, ModelError, type ModelRequest, type Prices, type Reply, type ReplyHooks } from './model.ts';
export type { AgentOptions } from './options.ts';
export type { PastCall, Permission, Policy, PolicyInput } from './policy.ts';
export { atMost, enforce, type Match, never, neverAfter, onlyAfter, onlyWithApproval, type Rule } from './rules.ts';
export type { Infer, JsonSchema, Schema } from './schema.ts';
export type { Append, Entry, KeyRecord, Store, ThreadFilter, ThreadInfo } from './store.ts';
export type { AgentThread, ThreadOptions } from './thread.ts';
export {
  type JournalLine,
  listThreads,
  readJournal,
  readThread,
  type ThreadQuery,
  type ThreadState,
  type ThreadSummary,
} from './thread-state.ts';
export type { Tools, Toolset } from './tool.ts';
export { type AnyTool, Asked, type Question, type Tool, type ToolCall, tool } from './tool.ts';
export type { Throttle } from './traffic.ts';
export type { Watch, Watcher } from './watch.ts';
