import { Graph, layout, type Point } from '@dagrejs/dagre';
import type { Edge } from '../edges.ts';

export const STATE_SIZE = { width: 88, height: 32 };
const [SIDE, TOP] = [STATE_SIZE.width / 2, STATE_SIZE.height / 2];
const COLUMN = 104;
const LANE = 11;
const BEND = 12;

/** The usual way through, which is drawn straight down. Other states stand beside it. */
const SPINE = ['start', 'think', 'validate', 'execute', 'observe', 'finish'];

type Pair = { from: string; to: string; isMain: boolean; edges: Edge[] };
export type Drawing = { viewBox: string; states: Map<string, Point>; arrows: (Pair & { path: string })[] };

const isNext = (from: string, to: string): boolean => SPINE.includes(from) && SPINE[SPINE.indexOf(from) + 1] === to;

/** One pair for all the edges between two states. The many ways in, and loops to self, are left out. */
function pairsOf(edges: Edge[]): Pair[] {
  return [...Map.groupBy(edges, ({ from, to }) => `${from} ${to}`).values()].flatMap((group) => {
    const { from, to } = group[0] ?? {};
    if (!from || !to || from === to || from === 'recover' || (from === 'start' && !isNext(from, to))) return [];
    return [{ from, to, edges: group, isMain: isNext(from, to) || (from === 'observe' && to === 'think') }];
  });
}

/** Dagre chooses each state's row. It would also bend the spine, so the columns are chosen here. */
function place(names: Set<string>, pairs: Pair[]): Map<string, Point> {
  const graph = new Graph().setGraph({ ranksep: 36 });
  for (const name of names) graph.setNode(name, { ...STATE_SIZE });
  for (const { from, to } of pairs) graph.setEdge(from, to, {});
  layout(graph);
  const states = new Map<string, Point>();
  for (const name of names) {
    const { y } = graph.node(name);
    const beside = [...states.values()].filter((other) => other.y === y && other.x !== 0).length;
    const column = (Math.floor(beside / 2) + 1) * (beside % 2 ? 1 : -1);
    states.set(name, { x: SPINE.includes(name) ? 0 : column * COLUMN, y });
  }
  return states;
}

/** A straight arrow. Those to and from a side state are set apart, so that both can be seen. */
function direct(from: Point, to: Point): string {
  const [right, down] = [Math.sign(to.x - from.x), Math.sign(to.y - from.y)];
  if (down === 0) return `M${from.x + right * SIDE},${from.y}H${to.x - right * SIDE}`;
  const apart = right * 9;
  return `M${from.x + right * 26 + apart},${from.y + down * TOP}L${to.x - right * 26 + apart},${to.y - down * TOP}`;
}

/** An arrow that goes round the other states, along the vertical line at `lane`. */
function around(from: Point, to: Point, lane: number): string {
  const [out, down] = [Math.sign(lane), Math.sign(to.y - from.y)];
  const [start, end, corner] = [from.y + 7, to.y - 7, lane - out * BEND];
  return `M${from.x + out * SIDE},${start}H${corner}Q${lane},${start} ${lane},${start + down * BEND}V${end - down * BEND}Q${lane},${end} ${corner},${end}H${to.x + out * SIDE}`;
}

/** For an arrow that the layout left out, when it is the last transition. */
export const detour = (from: Point, to: Point): string =>
  from.x === to.x ? around(from, to, SIDE + 2 * BEND) : direct(from, to);

export function draw(edges: Edge[]): Drawing {
  const pairs = pairsOf(edges);
  const names = new Set(edges.flatMap(({ from, to }) => [from, to]).filter((name) => name !== undefined));
  const states = place(names, pairs);
  const points = [...states.values()];
  const rim = Math.max(...points.map(({ x }) => Math.abs(x))) + SIDE + 4;
  let [left, right] = [-rim, rim];
  const arrows = pairs.map((pair) => {
    const [from, to] = [states.get(pair.from), states.get(pair.to)] as [Point, Point];
    const skipsRow = points.some(({ y }) => (y - from.y) * (y - to.y) < 0);
    if (!skipsRow || isNext(pair.from, pair.to)) return { ...pair, path: direct(from, to) };
    const isLeft = from.x < 0 || to.x < 0;
    if (isLeft) left -= LANE;
    else right += LANE;
    return { ...pair, path: around(from, to, isLeft ? left : right) };
  });
  const height = Math.max(...points.map(({ y }) => y)) + TOP;
  return { viewBox: `${left - 2} -2 ${right - left + 4} ${height + 4}`, states, arrows };
}
