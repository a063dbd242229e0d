// The curve of a hop. It leaves and reaches the sides of the tiles that face each other, and keeps clear of their names.

import type { Drawing, Hop, Node } from "../api/types";
import { cornerOf, nameHeight, TILE, type Point } from "../model/geometry";

/** A cubic Bézier curve. */
export type Route = [Point, Point, Point, Point];

export interface End {
  corner: Point;
  name: string;
}

const HALF = TILE / 2;
const GAP = 3;
/** Between the middles of hops that join the same two nodes. */
const LANE = 22;

/** The lanes that a hop tries in turn, to get around what is in its way. */
const DETOURS = [0, 1, -1, 2, -2, 3, -3, 4, -4];
const SHARES = Array.from({ length: 23 }, (_, index) => (index + 1) / 24);

/** A drag asks for the lanes at each move. */
const known = new WeakMap<Drawing, Map<string, number>>();

const endsOf = (nodes: Node[]): Map<string, End> =>
  new Map(nodes.map((node) => [node.id, { corner: cornerOf(node), name: node.name }]));

/** The lane of each hop, by its id: 0 if no other hop joins its nodes, and no other node is in its way. */
export function lanes(drawing: Drawing): Map<string, number> {
  const found = known.get(drawing) ?? findLanes(drawing);
  if (Object.isFrozen(drawing)) known.set(drawing, found);
  return found;
}

function findLanes({ nodes, hops }: Drawing): Map<string, number> {
  const ends = endsOf(nodes);
  const pairs = Map.groupBy(hops, ({ from, to }) => JSON.stringify([from, to].sort()));
  return new Map(
    [...pairs.values()].flatMap((twins) =>
      twins.map(({ id, from, to }, index) => {
        const [start, end] = [ends.get(from), ends.get(to)];
        const isAlone = twins.length === 1 && start && end;
        return [id, isAlone ? freeLane(start, end, [...ends.values()]) : index - (twins.length - 1) / 2] as const;
      }),
    ),
  );
}

function freeLane(from: End, to: End, all: End[]): number {
  const isBetween = ({ corner }: End, axis: 0 | 1): boolean =>
    corner[axis] > Math.min(from.corner[axis], to.corner[axis]) - 3 * TILE &&
    corner[axis] < Math.max(from.corner[axis], to.corner[axis]) + 3 * TILE;
  const near = all.filter((end) => end !== from && end !== to && isBetween(end, 0) && isBetween(end, 1));
  const covers = ({ corner: [left, top], name }: End, [x, y]: Point): boolean =>
    Math.abs(x - left - HALF) < TILE && y > top - 4 * GAP && y < top + TILE + nameHeight(name) + 2 * GAP;
  const isFree = (lane: number): boolean => {
    const curve = route(from, to, lane);
    return SHARES.map((share) => pointOn(curve, share)).every((point) => !near.some((end) => covers(end, point)));
  };
  return near.length === 0 ? 0 : (DETOURS.find(isFree) ?? 0);
}

export function route(from: End, to: End, lane: number): Route {
  const [[x1, y1], [x2, y2]] = [from.corner, to.corner];
  const [dx, dy] = [x2 - x1, y2 - y1];
  const [shift, bulge] = [Math.max(-1, Math.min(1, lane)) * 10, lane * LANE * 1.2];
  if (dx === 0 && dy === 0) {
    const top = y1 - 48 - bulge;
    return [[x1 + TILE - 10, y1 - GAP], [x1 + TILE + 10, top], [x1 - 10, top], [x1 + 10, y1 - GAP]]; // prettier-ignore
  }
  if (Math.abs(dx) > TILE + 36 || Math.abs(dx) > Math.abs(dy)) {
    const side = Math.sign(dx) * (HALF + GAP);
    const [start, end] = [x1 + HALF + side, x2 + HALF - side];
    const [middle, first, last] = [(start + end) / 2, y1 + HALF + shift, y2 + HALF + shift];
    return [[start, first], [middle, first + bulge], [middle, last + bulge], [end, last]]; // prettier-ignore
  }
  const below = ({ corner, name }: End): number => corner[1] + TILE + nameHeight(name) + GAP;
  const [start, end] = dy > 0 ? [below(from), y2 - GAP] : [y1 - GAP, below(to)];
  const [middle, first, last] = [(start + end) / 2, x1 + HALF + shift, x2 + HALF + shift];
  return [[first, start], [first + 2.5 * bulge, middle], [last + 2.5 * bulge, middle], [last, end]]; // prettier-ignore
}

export function pointOn([a, b, c, d]: Route, share: number): Point {
  const rest = 1 - share;
  const along = (axis: 0 | 1): number =>
    rest ** 3 * a[axis] + 3 * rest ** 2 * share * b[axis] + 3 * rest * share ** 2 * c[axis] + share ** 3 * d[axis];
  return [along(0), along(1)];
}

/** The hop that passes nearest to a point, if any is within half a tile of it. */
export function hopAt(drawing: Drawing, [x, y]: Point): Hop | undefined {
  const [ends, laneOf] = [endsOf(drawing.nodes), lanes(drawing)];
  let best: { hop?: Hop; distance: number } = { distance: HALF };
  for (const hop of drawing.hops) {
    const [from, to] = [ends.get(hop.from), ends.get(hop.to)];
    if (!from || !to) continue;
    const curve = route(from, to, laneOf.get(hop.id) ?? 0);
    const samples = Math.min(200, 4 + Math.hypot(curve[3][0] - curve[0][0], curve[3][1] - curve[0][1]) / 8);
    for (let sample = 0; sample <= samples; sample++) {
      const [px, py] = pointOn(curve, sample / samples);
      const distance = Math.hypot(px - x, py - y);
      if (distance < best.distance) best = { hop, distance };
    }
  }
  return best.hop;
}
