// The commands that move the view, the selection and what is selected.

import * as icon from "lucide-react";
import type { LucideIcon } from "lucide-react";
import type { Node, Note } from "../api/types";
import { activeDrawing } from "../model/edits";
import { cornerOf, GRID, nearest, noteBox, roomAt, type Point } from "../model/geometry";
import { align, laidOut, LAYOUT_LIMIT, moveTo, spaceEvenly } from "../model/layout";
import { pluralOf, selectedItems } from "../model/nodes";
import { prefer, usePreferences } from "../shell/preferences";
import type { Command } from "../state/commands";
import { edit, select } from "../state/tabs";
import { onCanvas, selection } from "./commands";
import { bringIntoView, fit, zoomBy, zoomToActualSize } from "./viewport";

const ZOOM_STEP = 1.25;

export const viewCommands = onCanvas({
  zoomIn: { title: "Zoom in", icon: icon.ZoomIn, keys: ["+", "="], run: () => zoomBy(ZOOM_STEP) },
  zoomOut: { title: "Zoom out", icon: icon.ZoomOut, keys: ["-"], run: () => zoomBy(1 / ZOOM_STEP) },
  actualSize: { title: "Zoom to 100%", keys: ["0"], run: zoomToActualSize },
  fit: { title: "Zoom to fit", icon: icon.Scan, keys: ["F"], run: () => fit() },
  grid: {
    title: "Snap to the grid",
    icon: icon.Grid2x2,
    keys: ["G"],
    run: () => prefer({ grid: !usePreferences.getState().grid }),
  },
  layout: { title: "Lay out automatically", icon: icon.Network, keys: ["L"], run: layOut },
});

function layOut(): void {
  const { kind, nodes } = activeDrawing();
  if (nodes.length > LAYOUT_LIMIT) throw new Error(`at most 1,000 ${pluralOf(kind)} can be laid out`);
  const corners = laidOut(activeDrawing());
  edit((drawing) => drawing.nodes.forEach((node, index) => moveTo(node, corners[index] ?? cornerOf(node))));
  fit();
}

function ofSeveral(title: string, icon: LucideIcon, least: number, act: (items: (Node | Note)[]) => void): Command {
  const enabled = (): boolean => selection().nodes.length + selection().notes.length >= least;
  return { title, icon, enabled, run: () => edit((drawing) => act(selectedItems(drawing, selection()))) };
}

export const arrangeCommands = {
  left: ofSeveral("Align left", icon.AlignStartVertical, 2, (items) => align(items, 0, 0)),
  centre: ofSeveral("Align in a column", icon.AlignCenterVertical, 2, (items) => align(items, 0, 0.5)),
  right: ofSeveral("Align right", icon.AlignEndVertical, 2, (items) => align(items, 0, 1)),
  top: ofSeveral("Align top", icon.AlignStartHorizontal, 2, (items) => align(items, 1, 0)),
  middle: ofSeveral("Align in a row", icon.AlignCenterHorizontal, 2, (items) => align(items, 1, 0.5)),
  bottom: ofSeveral("Align bottom", icon.AlignEndHorizontal, 2, (items) => align(items, 1, 1)),
  across: ofSeveral("Space evenly across", icon.AlignHorizontalSpaceAround, 3, (items) => spaceEvenly(items, 0)),
  down: ofSeveral("Space evenly down", icon.AlignVerticalSpaceAround, 3, (items) => spaceEvenly(items, 1)),
};

/** Selects the nearest item in a direction, or the first if none is selected. */
function step(direction: Point): void {
  const drawing = activeDrawing();
  const [from] = selectedItems(drawing, selection());
  const all = [...drawing.nodes, ...drawing.notes];
  const next = from ? nearest(all, cornerOf(from), direction) : all[0];
  if (!next) return;
  select("text" in next ? { notes: [next.id] } : { nodes: [next.id] });
  bringIntoView("text" in next ? noteBox(next) : roomAt(cornerOf(next)));
}

function nudge([right, down]: Point): void {
  const move = (item: Node | Note): void =>
    moveTo(item, [cornerOf(item)[0] + right * GRID, cornerOf(item)[1] + down * GRID]);
  edit((drawing) => selectedItems(drawing, selection()).forEach(move), "nudge");
}

const DIRECTIONS = Object.entries<Point>({ Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] });

export const moveCommands = onCanvas(
  Object.fromEntries(
    DIRECTIONS.flatMap(([name, direction]): [string, Command][] => {
      const [word, key] = [name.toLowerCase(), `Arrow${name}`];
      return [
        [`go${name}`, { title: `Go ${word}`, keys: [key], run: () => step(direction) }],
        [`move${name}`, { title: `Move ${word}`, keys: [`Shift+${key}`], run: () => nudge(direction) }],
      ];
    }),
  ),
);
