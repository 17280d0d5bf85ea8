export type { Receipt } from '../thread.ts';
export { connectWorkers, type Workers, type WorkerThread } from './client.ts';
export type { TemporalOptions } from './options.ts';
export { type AgentWorker, startWorker, type WorkerOptions } from './worker.ts';
