// A drawing as React Flow's nodes and edges. What has not changed stays the same object, and is not drawn again.

import type { Edge, Node as FlowNode } from "@xyflow/react";
import { shallow } from "zustand/shallow";
import type { Drawing, Hop, Kind, Node, Note } from "../api/types";
import { cornerOf, noteBox, TILE, type Point } from "../model/geometry";
import { startOf } from "../model/nodes";
import type { Selection } from "../state/tabs";
import { lanes } from "./route";
import { labelOf, spoken } from "./ways";

export type TileItem = FlowNode<{ node: Node; kind: Kind; isStart: boolean }, "tile">;
export type NoteItem = FlowNode<{ note: Note }, "note">;
export type Item = TileItem | NoteItem;
export type HopItem = Edge<{ hop: Hop; from: string; to: string; label: string; lane: number; isOff: boolean }, "hop">;

/** Where items are while they are dragged, by their keys. */
export type Moves = ReadonlyMap<string, Point>;

/** Nodes and notes share React Flow's ids, so a key says which it is. */
export const keyOf = (part: "nodes" | "notes", id: string): string => `${part} ${id}`;
export const partOf = (key: string): ["nodes" | "notes", string] => [
  key.startsWith("nodes") ? "nodes" : "notes",
  key.slice(key.indexOf(" ") + 1),
];

const made = new WeakMap<object, { from: unknown[]; item: unknown }>();

function cached<T>(source: object, from: unknown[], make: () => T): T {
  const known = made.get(source);
  if (known && shallow(known.from, from)) return known.item as T;
  const item = make();
  made.set(source, { from, item });
  return item;
}

export function itemsOf(drawing: Drawing, selection: Selection, moves: Moves): Item[] {
  const [nodes, notes, start] = [new Set(selection.nodes), new Set(selection.notes), startOf(drawing)];
  const placed = (key: string, corner: Point, width: number, height: number) => {
    const [x, y] = moves.get(key) ?? corner;
    return { id: key, position: { x, y }, width, height, measured: { width, height }, ariaRole: "group" as const };
  };
  const cards = drawing.notes.map((note) => {
    const [key, selected] = [keyOf("notes", note.id), notes.has(note.id)];
    return cached(note, [selected, moves.get(key)], (): NoteItem => {
      const { width, height } = noteBox(note);
      return { ...placed(key, note.at, width, height), type: "note", ariaLabel: "Note", data: { note }, selected };
    });
  });
  const tiles = drawing.nodes.map((node) => {
    const [key, selected, isStart] = [keyOf("nodes", node.id), nodes.has(node.id), node.id === start];
    return cached(node, [selected, isStart, moves.get(key)], (): TileItem => {
      const data = { node, kind: drawing.kind, isStart };
      const place = placed(key, cornerOf(node), TILE, TILE);
      return { ...place, ariaLabel: node.name, type: "tile", zIndex: 2, data, selected };
    });
  });
  return [...cards, ...tiles];
}

export function hopItemsOf(drawing: Drawing, selection: Selection): HopItem[] {
  const byId = new Map(drawing.nodes.map((node) => [node.id, node]));
  const [laneOf, chosen] = [lanes(drawing), new Set(selection.hops)];
  return drawing.hops.flatMap((hop) => {
    const [from, to, selected] = [byId.get(hop.from), byId.get(hop.to), chosen.has(hop.id)];
    if (!from || !to) return [];
    const label = labelOf(hop, Boolean(from.options.distribute));
    const isOff = hop.disabled || from.options.disabled === true || to.options.disabled === true;
    const data = { hop, from: from.name, to: to.name, label, lane: laneOf.get(hop.id) ?? 0, isOff };
    return cached(hop, [selected, ...Object.values(data)], (): HopItem => {
      const ends = { source: keyOf("nodes", hop.from), target: keyOf("nodes", hop.to) };
      const ariaLabel = `Hop from ${spoken(from.name, to.name, label)}${hop.disabled ? ", disabled" : ""}`;
      return { id: hop.id, type: "hop", zIndex: 1, ...ends, ariaLabel, data, selected };
    });
  });
}
