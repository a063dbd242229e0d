// Gives nodes their places: all at once, or in line with each other.

import { Graph, layout } from "@dagrejs/dagre";
import type { Drawing, Node, Note } from "../api/types";
import { cornerOf, freePlace, GRID, leastCorner, noteBox, overlap, PITCH, roomAt, rounded, TILE } from "./geometry";
import type { Point } from "./geometry";

const ORIGIN: Point = [4 * GRID, 4 * GRID];
/** Dagre recurses along hops, and takes many seconds beyond this. */
export const LAYOUT_LIMIT = 1000;

/** The corners of the nodes, in their order, with hops running from left to right and the notes left clear. */
export function laidOut({ nodes, hops, notes }: Drawing): Point[] {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    ranksep: PITCH[0] - TILE,
    nodesep: PITCH[1] - TILE,
    edgesep: 64,
  });
  // Dagre keeps its nodes in plain objects, where a user's name is no safe key.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = nodes.map(() => ({ width: TILE, height: TILE, x: 0, y: 0 }));
  boxes.forEach((box, index) => graph.setNode(`n${index}`, box));
  for (const hop of hops) {
    const [from, to] = [keys.get(hop.from), keys.get(hop.to)];
    const isAside = hop.input !== null || ["errors", "false", "on-failure"].includes(hop.output ?? "");
    if (from && to && from !== to) graph.setEdge(from, to, { weight: isAside ? 1 : 4 });
  }
  layout(graph);

  const [left, top] = leastCorner(nodes) ?? ORIGIN;
  let corners = boxes.map(({ x, y }) => rounded([left + x - TILE / 2, top + y - TILE / 2], GRID));
  for (;;) {
    const rooms = corners.map(roomAt);
    const covered = notes.map(noteBox).find((note) => rooms.some((room) => overlap(room, note)));
    if (!covered) return corners;
    const drop = covered.y + covered.height + GRID - Math.min(...rooms.map(({ y }) => y));
    corners = corners.map(([x, y]) => [x, y + Math.ceil(drop / GRID) * GRID]);
  }
}

/** Gives a place to the nodes that have none. It is the same object if all have one. */
export function placed(drawing: Drawing): Drawing {
  if (drawing.nodes.every(({ at }) => at)) return drawing;
  if (drawing.nodes.length <= LAYOUT_LIMIT && drawing.nodes.every(({ at }) => !at)) {
    const corners = laidOut(drawing);
    return { ...drawing, nodes: drawing.nodes.map((node, index) => ({ ...node, at: corners[index] ?? ORIGIN })) };
  }
  const nodes = [...drawing.nodes];
  const places = new Map(nodes.map(({ id, at }) => [id, at]));
  let previous: Point | undefined;
  nodes.forEach((node, index) => {
    if (node.at) return;
    const sender = drawing.hops.map((hop) => hop.to === node.id && places.get(hop.from)).find(Boolean);
    const wanted: Point = sender ? [sender[0] + PITCH[0], sender[1]] : (previous ?? leastCorner(nodes) ?? ORIGIN);
    const at = freePlace({ nodes, notes: drawing.notes }, wanted);
    if (!sender) previous = at;
    places.set(node.id, at);
    nodes[index] = { ...node, at };
  });
  return { ...drawing, nodes };
}

/** 0 is across, and 1 is down. */
export type Axis = 0 | 1;

/** Moves an item, and leaves it the same object if it is there already. */
export function moveTo(item: Node | Note, to: Point): void {
  const [x, y] = rounded(to);
  if (item.at?.[0] !== x || item.at[1] !== y) item.at = [x, y];
}

function moveAlong(item: Node | Note, axis: Axis, to: number): void {
  const [x, y] = cornerOf(item);
  moveTo(item, axis === 0 ? [to, y] : [x, to]);
}

function sizeOf(item: Node | Note, axis: Axis): number {
  return "text" in item ? noteBox(item)[axis === 0 ? "width" : "height"] : TILE;
}

/** Lines items up at their starts (0), their middles (0.5) or their ends (1). */
export function align(items: (Node | Note)[], axis: Axis, share: 0 | 0.5 | 1): void {
  const start = Math.min(...items.map((item) => cornerOf(item)[axis]));
  const end = Math.max(...items.map((item) => cornerOf(item)[axis] + sizeOf(item, axis)));
  for (const item of items) moveAlong(item, axis, start + (end - start - sizeOf(item, axis)) * share);
}

/** Puts the same distance between items, and leaves the outer two where they are. */
export function spaceEvenly(items: (Node | Note)[], axis: Axis): void {
  const sorted = items.toSorted((one, other) => cornerOf(one)[axis] - cornerOf(other)[axis]);
  const places = sorted.map((item) => cornerOf(item)[axis]);
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  sorted.forEach((item, index) => moveAlong(item, axis, first + ((last - first) * index) / (items.length - 1 || 1)));
}
