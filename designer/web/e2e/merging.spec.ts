// Random edits on random files, in every spelling that TOML has: what is saved opens as what was drawn.

import fc from "fast-check";
import type { Document, Drawing, Hop, Kind, Node } from "../src/api/types";
import { expect, test } from "./designer";

type Json = string | number | boolean | Json[] | { [key: string]: Json };
type Style = "heading" | "subtables" | "inline" | "dotted";

const NAMES = ["a", "b", "c", "1", "0", "a.b", 'say "x"', "it's", "ø ø", "__proto__", "", "#"];
const name = fc.constantFrom(...NAMES);
const key = fc.constantFrom("k", "l", "m", "7", "x.y");
const text = fc.oneof(fc.string({ maxLength: 4 }), fc.constantFrom("a\r\nb", "\n", "'''", "a\n'''", "x".repeat(60)));
const { value } = fc.letrec<{ value: Json }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(1.5)),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const options = fc.dictionary(key, value, { maxKeys: 4, noNullPrototype: true });
const style = fc.constantFrom<Style>("heading", "heading", "subtables", "inline", "dotted");

const file = fc.record({
  kind: fc.constantFrom<Kind>("transformation", "job"),
  nodes: fc.uniqueArray(fc.record({ name, options, style, links: fc.uniqueArray(name, { maxLength: 2 }) }), {
    selector: (node) => node.name,
    maxLength: 5,
  }),
  notes: fc.nat(2),
  lineEnd: fc.constantFrom("\n", "\r\n"),
});
type File = typeof file extends fc.Arbitrary<infer T> ? T : never;

const quoted = (text: string): string => JSON.stringify(text);
const isTable = (value: Json): value is Record<string, Json> => typeof value === "object" && !Array.isArray(value);

function inline(value: Json): string {
  if (isTable(value)) return `{ ${pairs(value).join(", ")} }`;
  if (!Array.isArray(value)) return JSON.stringify(value);
  if (value.length < 3) return `[${value.map(inline).join(", ")}]`;
  const lines = value.map((item, at) => `  # above\n  ${inline(item)}${at < 3 ? "," : ""} # beside\n`);
  return `[ # opening\n${lines.join("")}]`;
}

const pairs = (table: Record<string, Json>): string[] =>
  Object.entries(table).map(([key, value]) => `${quoted(key)} = ${inline(value)}`);

function subtable(path: string, value: Json): string | undefined {
  if (isTable(value)) return [`[${path}]`, ...pairs(value)].join("\n");
  if (!Array.isArray(value) || !value.length || !value.every(isTable)) return undefined;
  return value.map((item) => [`[[${path}]]`, ...pairs(item)].join("\n")).join("\n");
}

function written({ kind, nodes, notes, lineEnd }: File): string {
  const [parts, list] = kind === "job" ? ["entries", "always"] : ["steps", "from"];
  const [lines, headings]: [string[], string[]] = [["# The opening.", "", `[${parts}]`], []];
  for (const { name, options, style, links } of nodes) {
    const known = links.filter((link) => nodes.some((node) => node.name === link));
    const table = { type: "unknown", [list]: known, ...options };
    const [comment, path] = [`# about <${name}>`, `${parts}.${quoted(name)}`];
    if (style === "inline") lines.push(comment, `${quoted(name)} = ${inline(table)}`);
    else if (style === "dotted") lines.push(comment, ...pairs(table).map((pair) => `${quoted(name)}.${pair}`));
    else {
      const below = ([key, value]: [string, Json]): string | undefined =>
        style === "subtables" ? subtable(`${path}.${quoted(key)}`, value) : undefined;
      const own = Object.fromEntries(Object.entries(table).filter((entry) => !below(entry)));
      const subtables = Object.entries(table).flatMap((entry) => below(entry) ?? []);
      headings.push("", comment, `[${path}]`, ...pairs(own).map((pair) => `${pair} # remark`), ...subtables);
    }
  }
  const canvas = nodes.slice(1).map(({ name }, at) => `${quoted(name)} = [${at}, 5]`);
  const drawn = Array.from({ length: notes }, (_, at) => `[[notes]]\ntext = "note ${at}"\nat = [${at}, 1]`);
  return [...lines, ...headings, "[canvas]", ...canvas, ...drawn, ""].join("\n").replaceAll("\n", lineEnd);
}

const EDITS = ["rename", "delete", "add", "reorder", "set", "unset", "within", "hop", "unhop", "move", "note"] as const;
const edit = fc.record({ what: fc.constantFrom(...EDITS), one: fc.nat(9), other: fc.nat(9), name, key, value });
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;

function changeWithin(within: unknown, { one, other, key, value }: Edit): void {
  if (Array.isArray(within)) {
    if (one % 4 === 0) within.reverse();
    else if (one % 4 === 1) changeWithin(within[other % within.length], { one: other, other, key, value } as Edit);
    else within.splice(other % (within.length + 1), one % 2, ...(other % 3 ? [value] : []));
  } else if (typeof within === "object" && within !== null) {
    if (one % 2) Reflect.set(within, key, value);
    else Reflect.deleteProperty(within, Object.keys(within)[0] ?? key);
  }
}

function apply(drawing: Drawing, edit: Edit, id: string): void {
  const { nodes, hops, notes } = drawing;
  const { what, one, other, name, key, value } = edit;
  const [node, second] = [nodes[one % nodes.length], nodes[other % nodes.length]];
  const isFree = nodes.every((node) => node.name !== name);
  if (what === "add" && isFree)
    nodes.splice(other, 0, { id, name, type: "new", at: null, options: { [key]: value } as Node["options"] });
  if (what === "note") {
    const note = { id, text: name, size: null, bold: one > 4, italic: false, color: null, background: null };
    notes.splice(one % 3, other % 2, ...(other < 6 ? [{ ...note, at: [one, other] as [number, number] }] : []));
    if (other === 0) notes.reverse();
  }
  if (what === "unhop") hops.splice(one % (hops.length || 1), 1);
  if (!node || !second) return;
  if (what === "rename" && isFree) node.name = name;
  if (what === "rename" && !isFree) [node.name, second.name] = [second.name, node.name];
  if (what === "reorder") nodes.splice(other, 0, ...nodes.splice(nodes.indexOf(node), 1));
  if (what === "set") Reflect.set(node.options, key, value);
  if (what === "unset") Reflect.deleteProperty(node.options, key);
  if (what === "within")
    changeWithin(
      Object.values(node.options).find((value) => typeof value === "object"),
      edit,
    );
  if (what === "move") node.at = [one, other];
  if (what === "delete") {
    nodes.splice(nodes.indexOf(node), 1);
    drawing.hops = hops.filter((hop) => hop.from !== node.id && hop.to !== node.id);
    if (drawing.properties.start === node.id) delete drawing.properties.start;
  }
  if (what === "hop" && !hops.some((hop) => hop.from === node.id && hop.to === second.id)) {
    const isAfter = drawing.kind !== "job" && other > 6;
    const output = drawing.kind === "job" ? "on-failure" : isAfter ? null : "errors";
    hops.push({ id, from: node.id, to: second.id, output, input: isAfter ? "after" : null, disabled: one > 5 });
  }
}

/** All that a drawing means, without its ids. */
function meaning({ kind, properties, nodes, hops, notes }: Drawing): unknown {
  const nameOf = (id: unknown): string | undefined => nodes.find((node) => node.id === id)?.name;
  const line = (hop: Hop): string =>
    JSON.stringify({ ...hop, id: "", from: nameOf(hop.from), to: nameOf(hop.to) }, Object.keys(hop).sort());
  return {
    kind,
    start: kind === "job" && (nameOf(properties.start) ?? nodes[0]?.name),
    nodes: nodes.map((node) => ({ ...node, id: "" })),
    hops: hops.map(line).sort(),
    notes: notes.map((note) => ({ ...note, id: "" })),
  };
}

test("saved text opens as the drawing, and keeps the comments of the nodes that are left", async ({ designer }) => {
  const property = fc.asyncProperty(file, fc.array(edit, { maxLength: 6 }), async (file, edits) => {
    const document = await designer.document("p.toml", written(file));
    expect(await designer.call("text", { document })).toBe(document.base);
    edits.forEach((edit, at) => apply(document.drawing, structuredClone(edit), `new ${at}`));
    const text = await designer.call("text", { document });
    const reopened = await designer.document("q.toml", text);
    // A text of several lines has the line ends of its file.
    const lines = ({ drawing }: Document): Drawing =>
      file.lineEnd === "\n" ? drawing : JSON.parse(JSON.stringify(drawing).replaceAll("\\r\\n", "\\n"));
    expect(meaning(lines(reopened)), text).toEqual(meaning(lines(document)));
    if (file.lineEnd !== "\n") expect(text).not.toMatch(/[^\r]\n/);
    expect(text).toMatch(/^# The opening\./);
    for (const { id } of document.drawing.nodes.filter(({ id }) => NAMES.includes(id))) {
      expect(text).toContain(`# about <${id}>`);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300, includeErrorInReport: true });
});
