// Gives React Flow the active drawing, and takes its moves and its selection back.

import type { OnEdgesChange, OnNodesChange, SelectionChange } from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";
import { activeDrawing, portsOf } from "../model/edits";
import { TILE, type Point } from "../model/geometry";
import { canSplit, findNode, splitHop } from "../model/hops";
import { moveTo } from "../model/layout";
import { edit, select, useDrawing, useTab, type Selection } from "../state/tabs";
import { selection } from "./commands";
import { useGesture } from "./gesture";
import { hopItemsOf, itemsOf, keyOf, partOf, type HopItem, type Item, type Moves } from "./items";
import { hopAt } from "./route";

const STILL: Moves = new Map();

interface Items {
  nodes: Item[];
  edges: HopItem[];
  onNodesChange: OnNodesChange<Item>;
  onEdgesChange: OnEdgesChange<HopItem>;
}

export function useItems(): Items {
  const [drawing, chosen] = [useDrawing(), useTab((tab) => tab.selection)];
  // A drag is one edit, made at its end.
  const [moves, setMoves] = useState(STILL);
  const onNodesChange: OnNodesChange<Item> = useCallback((changeset) => {
    const changes = [...changeset];
    reselect(
      changes.filter((change) => change.type === "select"),
      partOf,
    );
    const moved = changes.filter((change) => change.type === "position");
    if (moved.length === 0) return;
    const to: Moves = new Map(moved.flatMap(({ id, position }) => (position ? [[id, [position.x, position.y]]] : [])));
    const goesOn = moved.some(({ dragging }) => dragging);
    if (goesOn) useGesture.setState({ splitting: hopUnder(to) });
    else drop(to);
    setMoves(goesOn ? to : STILL);
  }, []);
  return {
    nodes: useMemo(() => itemsOf(drawing, chosen, moves), [drawing, chosen, moves]),
    edges: useMemo(() => hopItemsOf(drawing, chosen), [drawing, chosen]),
    onNodesChange,
    onEdgesChange,
  };
}

const onEdgesChange: OnEdgesChange<HopItem> = (changes) =>
  reselect(
    [...changes].filter((change) => change.type === "select"),
    (id) => ["hops", id],
  );

function reselect(changes: SelectionChange[], place: (key: string) => [keyof Selection, string]): void {
  if (changes.length === 0) return;
  const { nodes, hops, notes } = selection();
  const sets = { nodes: new Set(nodes), hops: new Set(hops), notes: new Set(notes) };
  for (const change of changes) {
    const [part, id] = place(change.id);
    if (change.selected) sets[part].add(id);
    else sets[part].delete(id);
  }
  select({ nodes: [...sets.nodes], hops: [...sets.hops], notes: [...sets.notes] });
}

/** The id of the hop that a lone node without hops is held over. */
function hopUnder(moves: Moves): string | null {
  const [[key, [x, y]] = ["", [0, 0] as Point], another] = moves;
  const drawing = activeDrawing();
  const [part, id] = partOf(key);
  const node = part === "nodes" && !another ? findNode(drawing, id) : undefined;
  const isLoose = node && !drawing.hops.some(({ from, to }) => from === id || to === id);
  const hop = isLoose && hopAt(drawing, [x + TILE / 2, y + TILE / 2]);
  return hop && canSplit(drawing, hop, node, portsOf) ? hop.id : null;
}

function drop(moves: Moves): void {
  const { splitting } = useGesture.getState();
  useGesture.setState({ splitting: null });
  edit((drawing) => {
    for (const part of ["nodes", "notes"] as const) {
      for (const item of drawing[part]) {
        const to = moves.get(keyOf(part, item.id));
        if (!to) continue;
        moveTo(item, to);
        if (splitting !== null && "type" in item) splitHop(drawing, splitting, item, portsOf);
      }
    }
  });
}
