import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { toMermaid } from '../../src/cli/mermaid.ts';
import { edgesOf } from '../../src/inspector/edges.ts';

const door = createMachine({
  initial: 'shut',
  on: { smashed: '.gone' },
  states: {
    shut: { on: { pushed: [{ guard: 'isFree', target: 'open' }, { actions: 'rattle' }] }, after: { 5: 'open' } },
    open: { always: [{ guard: { type: 'isWindy' }, target: 'shut' }, { target: 'gone' }] },
    gone: { type: 'final' },
  },
});

test('the edges include delayed, eventless, targetless and machine-wide transitions', () => {
  expect(edgesOf(door)).toEqual([
    { from: 'shut', to: 'open', event: 'pushed', guard: 'isFree' },
    { from: 'shut', event: 'pushed' },
    { from: 'shut', to: 'open', event: 'after 5' },
    { from: 'open', to: 'shut', guard: 'isWindy' },
    { from: 'open', to: 'gone' },
    { to: 'gone', event: 'smashed' },
  ]);
});

test('the diagram has one arrow for each pair of states', () => {
  expect(toMermaid(door)).toBe(`stateDiagram-v2
  state "any state" as anywhere
  [*] --> shut
  shut --> open: pushed [isFree]<br>after 5
  open --> shut: [isWindy]
  open --> gone
  anywhere --> gone: smashed
  gone --> [*]`);
});
