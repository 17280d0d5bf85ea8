import type { Content, Image } from '../../../machines/messages.ts';

export const count = (value: number): string => value.toLocaleString('en', { maximumFractionDigits: 4 });

export const duration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${count(Math.round(ms / 100) / 10)} s`;

export const timeOfDay = (at: number): string => new Date(at).toLocaleTimeString([], { hourCycle: 'h23' });

export const textOf = (content: Content): string =>
  typeof content === 'string'
    ? content
    : content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');

export const imagesOf = (content: Content): Image[] =>
  typeof content === 'string' ? [] : content.filter((part) => part.type === 'image');
