// Puts new steps, entries and notes on the canvas.

import { activeDrawing, addNode, portsOf, type Tie } from "../model/edits";
import { freePlace, GRID, rounded, TILE, type Point } from "../model/geometry";
import { canSplit } from "../model/hops";
import { newNode, newNote, nounOf } from "../model/nodes";
import { typeChoices } from "../palette/choices";
import { pick } from "../shell/Picker";
import { usePreferences } from "../shell/preferences";
import { edit, select } from "../state/tabs";
import { useGesture } from "./gesture";
import { keyOf } from "./items";
import { hopAt } from "./route";
import { focusCanvas, middleOfView } from "./viewport";

export const snapped = (point: Point): Point => rounded(point, usePreferences.getState().grid ? GRID : 1);

/** The corner of a tile whose middle is at this point. */
export const cornerAround = ([x, y]: Point): Point => snapped([x - TILE / 2, y - TILE / 2]);

/** The id of the hop that a node of this type would be put into at this point. */
export function hopToSplit(type: string, middle: Point): string | null {
  const drawing = activeDrawing();
  const hop = hopAt(drawing, middle);
  return hop && canSplit(drawing, hop, newNode(drawing, type, middle), portsOf) ? hop.id : null;
}

export function dropType(type: string, middle: Point): void {
  const into = hopToSplit(type, middle);
  addNode(type, cornerAround(middle), into === null ? undefined : { into });
  focusCanvas();
}

/** Asks for a type, and adds a node of it. */
export function askAndAdd(middle?: Point, tie?: Tie): Promise<void> {
  const { kind } = activeDrawing();
  const add = (type: string): void => {
    addNode(type, middle && cornerAround(middle), tie);
    focusCanvas();
  };
  const groups = Map.groupBy(typeChoices(kind, add), ({ detail }) => String(detail));
  const plain = [...groups].map(([title, items]) => ({ title, items: items.map((to) => ({ ...to, detail: null })) }));
  return pick(`Add ${kind === "job" ? "an" : "a"} ${nounOf(kind)}`, plain);
}

export function addNote(at?: Point): void {
  const note = newNote(snapped(at ?? freePlace(activeDrawing(), middleOfView())));
  edit((drawing) => drawing.notes.push(note), `note ${note.id}`);
  select({ notes: [note.id] });
  useGesture.setState({ typing: keyOf("notes", note.id) });
}
