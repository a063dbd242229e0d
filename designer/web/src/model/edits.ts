// Edits of the active document that need to know the types of its nodes.

import type { Drawing, Node } from "../api/types";
import { rename } from "../documents/rename";
import { currentAnalysis, factsOf } from "../state/analysis";
import { typeOf } from "../state/catalog";
import { activeTab, edit, emptyDrawing, selectedNode } from "../state/tabs";
import { reveal } from "../state/view";
import { cornerOf, freePlace, GRID, leastCorner, PITCH, type Point } from "./geometry";
import { AFTER, ENTRY_PORTS, ERRORS, newHop, openWays, splitHop, type Ports } from "./hops";
import { nameRefusal, newNode } from "./nodes";

export const activeDrawing = (): Drawing => activeTab()?.document.drawing ?? emptyDrawing("transformation");

/** What the catalog and the last planning say of a node of the active document. */
export function portsOf(node: Node): Ports {
  const { kind } = activeDrawing();
  if (kind === "job") return ENTRY_PORTS;
  const type = typeOf(kind, node.type);
  const listed = type?.outputs ?? [];
  const planned = factsOf(currentAnalysis(), node.id)?.outputs.map(({ name }) => name) ?? [];
  const main = listed.includes("true") ? "true" : (planned[0] ?? null);
  const named = [...listed, ...planned].filter((name) => name !== null && name !== ERRORS);
  return {
    outputs: [...new Set([main, ...named, ERRORS])],
    inputs: [...(type?.takesRows === false ? [] : [null]), ...(type?.inputs ?? [])],
  };
}

/** Gives the refusal, if there is one. Hops and lists hold ids, and options that name the node are respelt. */
export function renameNode(id: string, name: string): string | null {
  const refusal = nameRefusal(activeDrawing(), id, name.trim());
  if (refusal === null) edit((drawing) => rename(drawing, id, name.trim()), `rename ${id}`);
  return refusal;
}

/** How a new node is tied in: behind a node, by the likeliest output unless one is named, or into a hop. */
export type Tie = { after: string; output?: string } | { into: string };

/** Adds a node, selects it and gives its id. With no place, it follows the selected node, with a hop from that. */
export function addNode(type: string, at?: Point, tie?: Tie): string {
  const tab = activeTab();
  const before = activeDrawing();
  // A source can take rows, such as the names of files, but seldom does.
  const isSource = typeOf(before.kind, type)?.category === "Input";
  const selected = tab && !at && !isSource ? selectedNode(tab) : undefined;
  const node = newNode(before, type, at ?? freePlace(before, wantedPlace(before, selected)));
  const link = tie ?? (selected && { after: selected.id });
  edit((drawing) => {
    drawing.nodes.push(node);
    if (!link) return;
    if ("into" in link) return splitHop(drawing, link.into, node, portsOf);
    const sender = drawing.nodes.find(({ id }) => id === link.after);
    const ways = sender ? openWays(drawing, sender, node, portsOf) : [];
    const way = ways.find(({ output, input }) => input !== AFTER && (link.output ?? output) === output);
    if (way) drawing.hops.push(newHop(link.after, node.id, way));
  });
  reveal(node.id);
  return node.id;
}

function wantedPlace({ nodes }: Drawing, after: Node | undefined): Point {
  if (after) return [cornerOf(after)[0] + PITCH[0], cornerOf(after)[1]];
  return leastCorner(nodes) ?? [6 * GRID, 6 * GRID];
}
