// Copies and pastes parts of a drawing, as text, so that they reach other tabs and windows.

import { clip, paste, readClipping, type Clipping } from "../model/clipping";
import { activeDrawing } from "../model/edits";
import { boxesOf, freePlace, GRID, leastCorner, overlap, roomAt, type Point } from "../model/geometry";
import { activeTab, edit, NOTHING, select } from "../state/tabs";
import { snapped } from "./adding";
import { bringIntoView } from "./viewport";

const selected = (): Clipping => clip(activeDrawing(), activeTab()?.selection ?? NOTHING);

export const copy = (): Promise<void> => navigator.clipboard.writeText(JSON.stringify(selected()));

export const pasteText = (text: string, at?: Point): void => add(readClipping(text, activeDrawing().kind), at);

export const duplicate = (): void => add(selected());

/** With no place given, it goes where it was, or below what it would cover there. */
function add(clipping: Clipping, at?: Point): void {
  const corner = at ? snapped(at) : freeCorner(clipping);
  let added = NOTHING;
  edit((drawing) => (added = paste(drawing, clipping, corner)));
  select(added);
  bringIntoView(roomAt(corner));
}

function freeCorner({ nodes, notes }: Clipping): Point {
  const drawing = activeDrawing();
  const [left, top] = leastCorner([...nodes, ...notes]) ?? [0, 0];
  if (nodes.length + notes.length === 1) return freePlace(drawing, [left, top]);
  const [taken, wanted] = [boxesOf(drawing), boxesOf({ nodes, notes })];
  if (!taken.some((box) => wanted.some((other) => overlap(box, other)))) return [left, top];
  return snapped([left, taken.reduce((bottom, { y, height }) => Math.max(bottom, y + height), top) + 2 * GRID]);
}
