import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { type Image, image } from '../../src/index.ts';

/** Providers refuse a whole request that holds any other kind. */
const SHOWN_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

const binary = (data: string, type = 'binary data'): string | Image =>
  SHOWN_IMAGE.test(type) ? image(data, type) : `(Left out: ${type}, which cannot be shown.)`;

function partsOfBlock(block: ContentBlock): (string | Image)[] {
  if (block.type === 'text') return [block.text];
  if (block.type === 'resource_link')
    return [[`Link to ${block.name}: ${block.uri}`, block.description].filter(Boolean).join('\n')];
  if (block.type !== 'resource') return [binary(block.data, block.mimeType)];
  const { resource } = block;
  return [`${resource.uri}:`, 'text' in resource ? resource.text : binary(resource.blob, resource.mimeType)];
}

/** Whether the text already holds the structured result, as JSON or as its only field. */
function repeats(text: string, structured: unknown): boolean {
  const values = Object.values(Object(structured));
  if (values.length === 1 && values[0] === text) return true;
  try {
    return JSON.stringify(JSON.parse(text)) === JSON.stringify(structured);
  } catch {
    return false;
  }
}

/** A result as text and images. A structured result is added as JSON, unless the content says the same. */
export function partsOf({ content = [], structuredContent }: CallToolResult): (string | Image)[] {
  const parts = content.flatMap(partsOfBlock);
  const isSaid = (part: string | Image): boolean => typeof part === 'string' && repeats(part, structuredContent);
  if (structuredContent === undefined || parts.some(isSaid)) return parts;
  // Some servers copy their content, images and all, into the structured result.
  const isCopy = JSON.stringify(structuredContent) === JSON.stringify({ content });
  return isCopy ? parts : [...parts, JSON.stringify(structuredContent)];
}
