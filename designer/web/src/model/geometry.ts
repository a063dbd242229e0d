// Places and sizes on the canvas.

import type { Drawing, Node, Note } from "../api/types";

export type Point = [number, number];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The side of a node's tile. Kettle's drawings leave about 100 px from one step to the next. */
export const TILE = 44;
export const GRID = 16;
/** From a node to the next one, in a drawing that we lay out. */
export const PITCH: Point = [10 * GRID, 7 * GRID];
/** Files hold positions as 32-bit integers. */
const FARTHEST = 1_000_000_000;

export const cornerOf = (item: Node | Note): Point => item.at ?? [0, 0];

/** The nearest point that a file can hold, on a grid of this step. */
export function rounded([x, y]: Point, step = 1): Point {
  const near = (value: number): number => Math.round(Math.min(Math.max(value, -FARTHEST), FARTHEST) / step) * step || 0;
  return [near(x), near(y)];
}

/** About how far a node's name hangs below its tile. */
export const nameHeight = (name: string): number => (name.length > 16 ? 34 : 20);

/** The room that a node needs with its name, if its corner is at this point. */
export const roomAt = ([x, y]: Point): Box => ({ x: x - 26, y: y - 4, width: TILE + 52, height: TILE + 40 });

/** The size that the user gave a note. Kettle writes a tiny one for a note that is to fit its text. */
export const givenSize = ({ size }: Note): Point | undefined => (size && size[0] >= 48 ? size : undefined);

/** About the room that a note takes, which grows with its text. */
export function noteBox(note: Note): Box {
  const lengths = note.text.split("\n").map((line) => line.length * 6.2);
  const longest = lengths.reduce((most, length) => Math.max(most, length), 100);
  const [width, least] = givenSize(note) ?? [Math.min(longest + 20, 480), 0];
  const lines = lengths.reduce((sum, length) => sum + Math.max(1, Math.ceil(length / (width - 20))), 0);
  return { x: note.at[0], y: note.at[1], width, height: Math.max(least, lines * 16 + 12) };
}

export function overlap(one: Box, other: Box): boolean {
  const across = one.x < other.x + other.width && other.x < one.x + one.width;
  return across && one.y < other.y + other.height && other.y < one.y + one.height;
}

/** The top left corner of what has a place. */
export function leastCorner(items: (Node | Note)[]): Point | undefined {
  const corners = items.flatMap(({ at }) => (at ? [at] : []));
  return corners.length ? corners.reduce(([x, y], at) => [Math.min(x, at[0]), Math.min(y, at[1])]) : undefined;
}

/** The room of all that has a place. */
export function boxesOf({ nodes, notes }: Pick<Drawing, "nodes" | "notes">): Box[] {
  return [...nodes.flatMap(({ at }) => (at ? [roomAt(at)] : [])), ...notes.map(noteBox)];
}

/** The first place at or below `wanted` where a node would cover nothing. */
export function freePlace(drawing: Pick<Drawing, "nodes" | "notes">, wanted: Point): Point {
  const taken = boxesOf(drawing);
  let place = wanted;
  for (;;) {
    const room = roomAt(place);
    const blocker = taken.find((box) => overlap(box, room));
    if (!blocker) return place;
    place = [place[0], place[1] + Math.ceil((blocker.y + blocker.height - room.y) / PITCH[1]) * PITCH[1]];
  }
}

/** The nearest item in a direction such as `[1, 0]`. One that is straight ahead counts as nearer than one aside. */
export function nearest<T extends Node | Note>(items: T[], [x, y]: Point, [right, down]: Point): T | undefined {
  let best: { item: T; cost: number } | undefined;
  for (const item of items) {
    const [dx, dy] = [cornerOf(item)[0] - x, cornerOf(item)[1] - y];
    const ahead = dx * right + dy * down;
    const cost = ahead + 2.5 * Math.abs(dx * down - dy * right);
    if (ahead > 0 && (!best || cost < best.cost)) best = { item, cost };
  }
  return best?.item;
}
