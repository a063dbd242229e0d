// The edits that make, name and remove nodes and notes.

import type { Drawing, Kind, Node, Note } from "../api/types";
import type { Selection } from "../state/tabs";
import { rounded, type Point } from "./geometry";
import { removeHops, tidyDistribution } from "./hops";

export const nounOf = (kind: Kind): string => (kind === "job" ? "entry" : "step");
export const pluralOf = (kind: Kind): string => (kind === "job" ? "entries" : "steps");

/** `wanted` if it is free, and else the first of `wanted-2`, `wanted-3` and so on that is. */
export function freshName(wanted: string, taken: ReadonlySet<string>): string {
  if (!taken.has(wanted)) return wanted;
  // A copy of `sort-2` is `sort-3`, but the 2024 of `sales-2024` is no count.
  const stem = wanted.replace(/(?<=.)-[1-9]\d?$/, "");
  let count = 2;
  while (taken.has(`${stem}-${count}`)) count++;
  return `${stem}-${count}`;
}

export const namesIn = (drawing: Drawing): Set<string> => new Set(drawing.nodes.map(({ name }) => name));

/** Its id is no name, so it cannot be mistaken for a node that the file once had. */
export function newNode(drawing: Drawing, type: string, at: Point): Node {
  return { id: crypto.randomUUID(), name: freshName(type, namesIn(drawing)), type, at: rounded(at), options: {} };
}

export function newNote(at: Point): Note {
  const style = { size: null, bold: false, italic: false, color: null, background: null };
  return { id: crypto.randomUUID(), text: "", at: rounded(at), ...style };
}

/** Why a node cannot have this name. Null if it can. */
export function nameRefusal(drawing: Drawing, id: string, name: string): string | null {
  if (name.trim() === "") return "a name cannot be empty";
  if (drawing.nodes.some((node) => node.id !== id && node.name === name)) {
    return `another ${nounOf(drawing.kind)} is called \`${name}\``;
  }
  if (drawing.kind === "job") return null;
  // A file spells an output as `step.output`, and a step of that very name would take its place.
  const names = new Map(drawing.nodes.map((node) => [node.id, node.id === id ? name : node.name]));
  const taken = new Set(names.values());
  for (const { from, output } of drawing.hops) {
    const spelt = `${names.get(from)}.${output}`;
    const isClash = output !== null && (from === id ? taken.has(spelt) : spelt === name);
    if (isClash) return `\`${spelt}\` would be both a step and an output of \`${names.get(from)}\``;
  }
  return null;
}

/** The id of the entry that a job runs first. */
export function startOf({ kind, properties, nodes }: Drawing): string | undefined {
  if (kind !== "job") return undefined;
  return typeof properties.start === "string" ? properties.start : nodes[0]?.id;
}

export function selectedItems(drawing: Drawing, selection: Selection): (Node | Note)[] {
  const [nodes, notes] = [new Set(selection.nodes), new Set(selection.notes)];
  return [...drawing.nodes.filter(({ id }) => nodes.has(id)), ...drawing.notes.filter(({ id }) => notes.has(id))];
}

/** Removes what is selected, with all that refers to it. */
export function remove(drawing: Drawing, selection: Selection): void {
  const [nodes, hops, notes] = [new Set(selection.nodes), new Set(selection.hops), new Set(selection.notes)];
  const start = startOf(drawing);
  const heir = drawing.hops.find((hop) => hop.from === start && !hop.disabled && !nodes.has(hop.to))?.to;
  if (nodes.size) drawing.nodes = drawing.nodes.filter(({ id }) => !nodes.has(id));
  if (notes.size) drawing.notes = drawing.notes.filter(({ id }) => !notes.has(id));
  removeHops(drawing, ({ id, from, to }) => hops.has(id) || nodes.has(from) || nodes.has(to));
  if (start === undefined || !nodes.has(start)) return;
  // The job now starts where it went on, and not at whichever entry stands first in the file.
  delete drawing.properties.start;
  if (heir !== undefined && heir !== startOf(drawing)) drawing.properties.start = heir;
}

/** Sets a flag that is false by default, and is then left out of the file. */
export function setFlag(
  drawing: Drawing,
  ids: string[],
  key: "disabled" | "distribute" | "parallel",
  on: boolean,
): void {
  for (const { id, options } of drawing.nodes) {
    if (!ids.includes(id)) continue;
    if (on) options[key] ||= true;
    else Reflect.deleteProperty(options, key);
  }
  tidyDistribution(drawing);
}
