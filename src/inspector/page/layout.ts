import { Graph, layout, type Point } from '@dagrejs/dagre';
import type { Edge } from '../edges.ts';

export const STATE_SIZE = { width: 92, height: 32 };

/** The usual way round, which is drawn straight and strong. */
const LOOP = ['start', 'think', 'validate', 'execute', 'observe'];

export type Arrow = { from: string; to: string; path: string; isMain: boolean; edges: Edge[] };
export type Drawing = { width: number; height: number; states: Map<string, Point>; arrows: Arrow[] };

const isForward = (from: string, to: string): boolean => LOOP.includes(from) && LOOP[LOOP.indexOf(from) + 1] === to;

/** A line through the points, with its corners rounded. */
function curve([first, ...rest]: Point[]): string {
  const bends = rest.map(({ x, y }, at) => {
    const next = rest[at + 1];
    if (!next) return `L${x},${y}`;
    return at === rest.length - 2
      ? `Q${x},${y} ${next.x},${next.y}`
      : `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${first?.x},${first?.y}${bends.slice(0, Math.max(1, bends.length - 1)).join('')}`;
}

/** An arrow that the layout left out, for when it is the last transition. */
export function detour(from: Point, to: Point): string {
  const side = STATE_SIZE.width / 2;
  const bulge = Math.min(from.x, to.x) - side - 40;
  return `M${from.x - side},${from.y - 5}C${bulge},${from.y - 14} ${bulge},${to.y + 14} ${to.x - side},${to.y + 5}`;
}

/** Lays the machine out, with one arrow for each pair of states. The many ways in, and loops to self, are left out. */
export function draw(edges: Edge[]): Drawing {
  const graph = new Graph().setGraph({ nodesep: 22, edgesep: 16, ranksep: 30, marginx: 12, marginy: 8 });
  const names = new Set(edges.flatMap(({ from, to }) => [from, to]).filter((name) => name !== undefined));
  for (const name of names) graph.setNode(name, { ...STATE_SIZE });
  const pairs = [...Map.groupBy(edges, ({ from, to }) => `${from} ${to}`).values()].flatMap((group) => {
    const { from, to } = group[0] ?? {};
    if (!from || !to || from === to || from === 'recover' || (from === 'start' && !isForward(from, to))) return [];
    graph.setEdge(from, to, { weight: isForward(from, to) ? 20 : 1 });
    return [{ from, to, edges: group, isMain: isForward(from, to) || (from === 'observe' && to === 'think') }];
  });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    states: new Map([...names].map((name) => [name, graph.node(name)])),
    arrows: pairs.map((pair) => ({ ...pair, path: curve(graph.edge(pair.from, pair.to).points) })),
  };
}
