import { expect, test } from 'vitest';
import { z } from 'zod';
import { offeredSchema } from '../../src/providers/tool-schema.ts';

test('a union at the root becomes one object that allows each choice', () => {
  const union = z.union([z.object({ kind: z.literal('a'), n: z.number() }), z.object({ kind: z.literal('b') })]);
  expect(offeredSchema(z.toJSONSchema(union))).toEqual({
    type: 'object',
    description: expect.stringContaining('must match one of'),
    properties: {
      kind: { anyOf: ['a', 'b'].map((value) => ({ type: 'string', const: value })) },
      n: { type: 'number' },
    },
    required: ['kind'],
  });
});

test('references and intersections at the root are merged, even in a cycle', () => {
  const $defs = { a: { allOf: [{ $ref: '#/$defs/a' }, { properties: { x: {} }, required: ['x'] }] } };
  expect(offeredSchema({ $ref: '#/$defs/a', $defs })).toEqual({
    type: 'object',
    properties: { x: {} },
    required: ['x'],
    $defs,
  });
});

test('older forms are rewritten, and properties named like keywords are left alone', () => {
  const properties = {
    items: { type: 'array' },
    required: { type: 'number', minimum: 1, exclusiveMinimum: true, required: true },
    pair: { type: 'array', items: [{ type: 'string' }] },
  };
  expect(offeredSchema({ properties }).properties).toEqual({
    items: { type: 'array', items: {} },
    required: { type: 'number', minimum: 1, exclusiveMinimum: 1 },
    pair: { type: 'array', prefixItems: [{ type: 'string' }], items: {} },
  });
  expect(offeredSchema({})).toEqual({ type: 'object', properties: {} });
});
