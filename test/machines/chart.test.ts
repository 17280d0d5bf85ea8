import { describe, expect, test } from 'vitest';
import { REFUSALS, TRANSITIONS } from './coverage.ts';
import { explore, pathsOf, pathTo, titleOf } from './graph.ts';
import { play } from './play.ts';
import { SCENARIOS } from './scenarios.ts';

const graphs = new Map();
const graphOf = (scenario) => graphs.getOrInsertComputed(scenario, explore);
const outline = ({ history: _, ...seen }) => seen;

describe.each(SCENARIOS)('$name', (scenario) => {
  // The search throws at the first step that differs from the table in expected.ts, or breaks one of its rules.
  test('every step is as expected, and every run ends or waits for a person', () => {
    const nodes = graphOf(scenario);
    const isStuck = ({ seen, snapshot, edges }) =>
      snapshot.hasTag('waiting')
        ? seen.pending.length === 0
        : !seen.ending && edges.every(({ move }) => scenario.upsets.includes(move.type));
    expect(nodes.filter(isStuck).map((node) => titleOf(pathTo(node)))).toEqual([]);

    // Taking away the nodes that lead nowhere leaves only those that can go round for ever.
    const left = new Map(nodes.toReversed().map((node) => [node.key, node]));
    for (let size = 0; size !== left.size;) {
      size = left.size;
      for (const [key, { edges }] of left) if (!edges.some((next) => left.has(next.key))) left.delete(key);
    }
    expect([...left.values()].map((node) => titleOf(pathTo(node)))).toEqual([]);
  });
});

test('a real agent follows the graph through every transition and both outcomes of every guard', async () => {
  const met = new Set();
  const paths = SCENARIOS.flatMap((scenario) => pathsOf(graphOf(scenario)).map((path) => ({ scenario, path })));
  for (const { scenario, path } of paths) {
    const real = await play(scenario, (at) => path[at]?.move);
    expect(real.steps.map(outline), titleOf(path)).toEqual(path.map(({ seen }) => outline(seen)));
    for (const name of real.met) met.add(name);
  }
  const share = (all) => `${all.filter((name) => met.has(name)).length} of ${all.length}`;
  const states = [...graphs.values()].flat().length;
  process.stdout.write(
    `Chart coverage: ${share(TRANSITIONS)} transitions taken and ${share(REFUSALS)} guards also false, ` +
      `by ${paths.length} paths through ${states} states.\n`,
  );
  expect([...TRANSITIONS, ...REFUSALS].filter((name) => !met.has(name))).toEqual([]);
});
