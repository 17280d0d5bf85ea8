import type { JsonObject } from '../../machines/messages.ts';
import { listOf, type Wire } from './protocol.ts';

const SCHEMA_MAPS = ['properties', 'patternProperties', '$defs', 'definitions'];
const SCHEMA_LISTS = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const REFUSED_AT_ROOT = ['$schema', '$ref', 'anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const'];

/**
 * A schema that every provider takes: one object at the root, in draft 2020-12. It may allow more than the original,
 * which is still what the agent checks calls against.
 */
export function offeredSchema(schema: JsonObject): JsonObject {
  const root = modernised(schema);
  const { properties, required } = shapeOf(root, root, new Set());
  const offered = { ...root, type: 'object', properties };
  for (const key of REFUSED_AT_ROOT) delete offered[key];
  if (required.length > 0) offered.required = required;
  const choices = root.anyOf ?? root.oneOf;
  if (choices) {
    const rule = `The arguments must match one of these schemas: ${JSON.stringify(choices)}`;
    offered.description = root.description ? `${root.description}\n${rule}` : rule;
  }
  return offered;
}

type Shape = { properties: JsonObject; required: string[] };

/** Every property that a schema's branches name, and those that all of its choices require. */
function shapeOf(schema: Wire, root: Wire, path: ReadonlySet<unknown>): Shape {
  if (!schema || path.has(schema)) return { properties: {}, required: [] };
  const shapes = (list: unknown) => listOf(list).map((inner) => shapeOf(inner, root, new Set(path).add(schema)));
  const own = { properties: schema.properties ?? {}, required: listOf(schema.required) };
  const parts = [own, ...shapes(schema.allOf), ...shapes([resolve(schema.$ref, root)])];
  const choices = shapes(schema.anyOf ?? schema.oneOf);
  const common = choices[0]?.required.filter((name) => choices.every(({ required }) => required.includes(name))) ?? [];
  const entries = [...parts, ...choices].flatMap(({ properties }) => Object.entries<Wire>(properties));
  const merged = [...Map.groupBy(entries, ([name]) => name)].map(([name, group]) => {
    const kinds = [...new Map(group.map(([, kind]) => [JSON.stringify(kind), kind])).values()];
    return [name, kinds.length === 1 ? kinds[0] : { anyOf: kinds }];
  });
  const required = new Set([...parts.flatMap((part) => part.required), ...common]);
  return { properties: Object.fromEntries(merged), required: [...required] };
}

function resolve(ref: unknown, root: Wire): Wire {
  if (typeof ref !== 'string' || !ref.startsWith('#/')) return undefined;
  const keys = ref.split('/').slice(1);
  return keys.reduce((node, key) => node?.[key.replaceAll('~1', '/').replaceAll('~0', '~')], root);
}

/** Rewrites the forms of older drafts that Anthropic refuses, and adds the `items` that OpenAI wants. */
function modernised(schema: Wire): Wire {
  if (typeof schema !== 'object' || schema === null) return schema;
  const copy = { ...schema };
  if (Array.isArray(copy.items)) {
    copy.prefixItems = copy.items;
    copy.items = copy.additionalItems || {};
    delete copy.additionalItems;
  }
  if ([copy.type].flat().includes('array')) copy.items ||= {};
  if (typeof copy.required === 'boolean') delete copy.required;
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (typeof copy[flag] === 'boolean') copy[flag] = copy[flag] ? copy[bound] : undefined;
  }
  for (const key of ['items', 'additionalProperties']) if (copy[key]) copy[key] = modernised(copy[key]);
  for (const key of SCHEMA_LISTS) if (Array.isArray(copy[key])) copy[key] = copy[key].map(modernised);
  for (const key of SCHEMA_MAPS.filter((name) => copy[name])) {
    copy[key] = Object.fromEntries(Object.entries(copy[key]).map(([name, inner]) => [name, modernised(inner)]));
  }
  return copy;
}
