// Parts of a drawing on their way through the clipboard.

import type { Drawing, Hop, JsonValue, Kind, Node, Note } from "../api/types";
import { followNames } from "../documents/rename";
import { isTable, type Table } from "../forms/values";
import type { Selection } from "../state/tabs";
import { cornerOf, leastCorner, rounded, type Point } from "./geometry";
import { tidyDistribution } from "./hops";
import { freshName, namesIn, pluralOf } from "./nodes";

export interface Clipping {
  /** The version of this format, and the sign that a text is in it. */
  samovar: 1;
  kind: Kind;
  nodes: Node[];
  hops: Hop[];
  notes: Note[];
  connections: Table;
}

const LONGEST_TEXT = 16 * 1024 * 1024;
const MOST_ITEMS = 5000;
/** The options that hold the name of a connection, or a list of such names. */
const CONNECTION_KEYS = ["connection", "connections"];

/** The entries of a table among a file's properties, such as `connections`. */
export const entriesOf = (value: JsonValue | undefined): [string, JsonValue][] =>
  isTable(value) ? Object.entries(value) : [];

/** The selected nodes and notes, with the hops between them and the connections that they use. */
export function clip(drawing: Drawing, selection: Selection): Clipping {
  const ids = new Set(selection.nodes);
  const nodes = drawing.nodes.filter(({ id }) => ids.has(id));
  const used = nodes.flatMap(({ options }) => CONNECTION_KEYS.flatMap((key) => options[key]));
  return {
    samovar: 1,
    kind: drawing.kind,
    nodes,
    hops: drawing.hops.filter(({ from, to }) => ids.has(from) && ids.has(to)),
    notes: drawing.notes.filter(({ id }) => selection.notes.includes(id)),
    connections: Object.fromEntries(entriesOf(drawing.properties.connections).filter(([name]) => used.includes(name))),
  };
}

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isName: Test = (value) => typeof value === "string" && value !== "";
const isFlag: Test = (value) => typeof value === "boolean";
const isColour: Test = (value) => typeof value === "string" && /^#[0-9a-f]{6}$/i.test(value);
const isPoint: Test = (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isFinite);

function orNull(test: Test): Test {
  return (value) => value === null || test(value);
}

function listOf<T>(tests: Record<keyof T, Test>): Test {
  const isItem: Test = (item) => isTable(item) && Object.entries<Test>(tests).every(([key, test]) => test(item[key]));
  const hasNoMore = (item: Table): boolean => Object.keys(item).length === Object.keys(tests).length;
  return (value) => Array.isArray(value) && value.every(isItem) && value.every(hasNoMore);
}

const areClippings = listOf<Clipping>({
  samovar: (value) => value === 1,
  kind: (value) => value === "job" || value === "transformation",
  nodes: listOf<Node>({ id: isText, name: isName, type: isText, at: orNull(isPoint), options: isTable }),
  hops: listOf<Hop>({
    id: isText,
    from: isText,
    output: orNull(isText),
    to: isText,
    input: orNull(isText),
    disabled: isFlag,
  }),
  notes: listOf<Note>({
    id: isText,
    text: isText,
    at: isPoint,
    size: orNull(isPoint),
    bold: isFlag,
    italic: isFlag,
    color: orNull(isColour),
    background: orNull(isColour),
  }),
  connections: isTable,
});

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads the clipboard's text for a drawing of this kind. It throws the reason if that cannot be pasted there. */
export function readClipping(text: string, kind: Kind): Clipping {
  if (text.length > LONGEST_TEXT) throw new Error("the clipboard holds more than 16 MiB, which is too much to paste");
  const value = parsed(text);
  if (!isTable(value) || !("samovar" in value)) throw new Error(`the clipboard holds no ${pluralOf(kind)} or notes`);
  const damaged = new Error("what the clipboard holds is damaged, or comes from another version of Samovar");
  if (!areClippings([value])) throw damaged;
  const clipping = value as unknown as Clipping;
  const { nodes, hops, notes } = clipping;
  if (nodes.length + notes.length > MOST_ITEMS)
    throw new Error(`at most 5,000 ${pluralOf(kind)} can be pasted at once`);
  const ids = new Set(nodes.map(({ id }) => id));
  if (ids.size < nodes.length || !hops.every(({ from, to }) => ids.has(from) && ids.has(to))) throw damaged;
  if (nodes.length && clipping.kind !== kind) {
    throw new Error(`the ${pluralOf(clipping.kind)} of a ${clipping.kind} cannot be pasted into a ${kind}`);
  }
  return clipping;
}

/** Adds the connections that are missing. One whose name means another database here gets a new name. */
function adoptConnections(drawing: Drawing, connections: Table): Map<JsonValue, string> {
  const known = new Map(entriesOf(drawing.properties.connections));
  const count = known.size;
  const names = new Map<JsonValue, string>();
  for (const [name, connection] of Object.entries(connections)) {
    const others = [...known].filter(([, other]) => JSON.stringify(other) !== JSON.stringify(connection));
    const fresh = freshName(name, new Set([...others.map(([name]) => name), ...names.values()]));
    known.set(fresh, connection);
    names.set(name, fresh);
  }
  if (known.size > count) drawing.properties.connections = Object.fromEntries(known);
  return names;
}

/** The options of a duplicate must share no list or table with the original's. */
const copyOf = (value: JsonValue): JsonValue => JSON.parse(JSON.stringify(value)) as JsonValue;

/** Adds a clipping under fresh ids and names, with its top left corner at `at`, and gives what is new. */
export function paste(drawing: Drawing, clipping: Clipping, at: Point): Selection {
  const [left, top] = leastCorner([...clipping.nodes, ...clipping.notes]) ?? [0, 0];
  const moved = ([x, y]: Point): Point => rounded([x - left + at[0], y - top + at[1]]);
  const ids = new Map<JsonValue, string>(clipping.nodes.map(({ id }) => [id, crypto.randomUUID()]));
  const idOf = (old: JsonValue): string => ids.get(old) ?? "";
  const connections = adoptConnections(drawing, clipping.connections);
  const repointed = (value: JsonValue): JsonValue =>
    Array.isArray(value) ? value.map(repointed) : (connections.get(value) ?? value);
  const taken = namesIn(drawing);
  const names = new Map([...taken].map((name) => [name, name]));

  const nodes = clipping.nodes.map((node): Node => {
    const name = freshName(node.name, taken);
    taken.add(name);
    names.set(node.name, name);
    const options = Object.entries(node.options).map(([key, value]): [string, JsonValue] => {
      if (key === "distribute" && Array.isArray(value)) return [key, value.map(idOf)];
      return [key, CONNECTION_KEYS.includes(key) ? repointed(value) : copyOf(value)];
    });
    return { ...node, id: idOf(node.id), name, at: moved(cornerOf(node)), options: Object.fromEntries(options) };
  });
  followNames(drawing.kind, nodes, names);
  const hops = clipping.hops.map((hop) => ({
    ...hop,
    id: crypto.randomUUID(),
    from: idOf(hop.from),
    to: idOf(hop.to),
  }));
  const notes = clipping.notes.map((note) => {
    return { ...note, id: crypto.randomUUID(), at: moved(note.at), size: note.size && rounded(note.size) };
  });
  nodes.forEach((node) => drawing.nodes.push(node));
  hops.forEach((hop) => drawing.hops.push(hop));
  notes.forEach((note) => drawing.notes.push(note));
  tidyDistribution(drawing);
  return { nodes: nodes.map(({ id }) => id), hops: [], notes: notes.map(({ id }) => id) };
}
