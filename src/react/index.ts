'use client';

export type { ChatActions, ChatState } from '../client/chat.ts';
export { type PageOptions, type UseAgent, useAgent } from './use-agent.ts';
