// The curve of a hop. It leaves and reaches the sides of the tiles that face each other, and keeps clear of their names.

import type { Drawing, Hop } from "../api/types";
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

/** The lane of each hop, by its id: 0 if no other hop joins its nodes. */
export function lanes(hops: Hop[]): Map<string, number> {
  const pairs = Map.groupBy(hops, ({ from, to }) => JSON.stringify([from, to].sort()));
  return new Map(
    [...pairs.values()].flatMap((twins) => twins.map(({ id }, index) => [id, index - (twins.length - 1) / 2] as const)),
  );
}

export function route(from: End, to: End, lane: number): Route {
  const [[x1, y1], [x2, y2]] = [from.corner, to.corner];
  const [dx, dy] = [x2 - x1, y2 - y1];
  const [shift, bulge] = [lane * 10, lane * LANE * 1.2];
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
export function hopAt({ nodes, hops }: Drawing, [x, y]: Point): Hop | undefined {
  const ends = new Map(nodes.map((node) => [node.id, { corner: cornerOf(node), name: node.name }]));
  const laneOf = lanes(hops);
  let best: { hop?: Hop; distance: number } = { distance: HALF };
  for (const hop of hops) {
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
