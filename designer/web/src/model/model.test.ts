import fc from "fast-check";
import { expect, test, vi } from "vitest";
import type { Drawing } from "../api/types";
import { hopAt, lanes, pointOn, route } from "../canvas/route";
import { clip, paste, readClipping } from "./clipping";
import { cornerOf, freePlace, overlap, roomAt } from "./geometry";
import { detach, newHop, openWays, reaches, splitHop, type PortsOf } from "./hops";
import { placed } from "./layout";
import { newNode, remove } from "./nodes";

// Browsers have it, and Node.js from version 21.
Map.groupBy ??= <K, T>(items: Iterable<T>, keyOf: (item: T, index: number) => K) => {
  const groups = new Map<K, T[]>();
  [...items].forEach((item, index) =>
    groups.set(keyOf(item, index), [...(groups.get(keyOf(item, index)) ?? []), item]),
  );
  return groups;
};

vi.mock("../state/catalog", () => {
  const steps = { type: "array", items: { type: "string", format: "step" } };
  return { typeOf: () => ({ schema: { type: "object", properties: { steps, note: { type: "string" } } } }) };
});

const portsOf: PortsOf = () => ({ outputs: [null, "errors"], inputs: [null, "lookup"] });
const SETTINGS = { seed: 7, numRuns: 60 };

/** Transformations as the canvas lets them be drawn. */
const drawings = fc
  .record({ count: fc.integer({ min: 2, max: 9 }), tries: fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat())) })
  .map(({ count, tries }) => {
    const drawing: Drawing = { kind: "transformation", properties: {}, nodes: [], hops: [], notes: [] };
    for (let made = 0; made < count; made++) drawing.nodes.push({ ...newNode(drawing, "dummy", [0, 0]), at: null });
    for (const [from, to, way] of tries) {
      const [one, other] = [drawing.nodes[from % count], drawing.nodes[to % count]];
      const ways = openWays(drawing, one, other, portsOf);
      if (ways.length) drawing.hops.push(newHop(one.id, other.id, ways[way % ways.length]));
    }
    return placed(drawing);
  });

const always = (holds: (drawing: Drawing) => void) => () =>
  fc.assert(
    fc.property(drawings, (drawing) => void holds(structuredClone(drawing))),
    SETTINGS,
  );

const ways = ({ hops }: Drawing) => hops.map(({ from, output, to, input }) => [from, output, to, input]);

test(
  "the hops on offer make no loop and no twin",
  always((drawing) => {
    for (const { from, to } of drawing.hops) expect(reaches(drawing.hops, to, from)).toBe(false);
    expect(new Set(ways(drawing).map(String)).size).toBe(drawing.hops.length);
  }),
);

test(
  "a layout runs from left to right, and a free place covers nothing",
  always((drawing) => {
    drawing.nodes.push(newNode(drawing, "dummy", freePlace(drawing, cornerOf(drawing.nodes[0]))));
    const rooms = drawing.nodes.map((node) => roomAt(cornerOf(node)));
    for (const room of rooms) expect(rooms.filter((other) => overlap(room, other))).toHaveLength(1);
    const left = (id: string) => rooms[drawing.nodes.findIndex((node) => node.id === id)].x;
    for (const { from, to } of drawing.hops) expect(left(from)).toBeLessThan(left(to));
  }),
);

test(
  "detaching undoes a split, and keeps the order of the hops",
  always((drawing) => {
    const before = ways(drawing);
    for (const index of before.keys()) {
      const node = newNode(drawing, "sort", [0, 0]);
      drawing.nodes.push(node);
      splitHop(drawing, drawing.hops[index].id, node, portsOf);
      expect(drawing.hops).toHaveLength(before.length + (before[index][3] === "after" ? 0 : 1));
      detach(drawing, node.id, portsOf);
      expect(ways(drawing)).toEqual(before);
    }
  }),
);

test(
  "a paste doubles a drawing under new names, and removing it gives the drawing back",
  always((drawing) => {
    const before = structuredClone(drawing);
    const text = JSON.stringify(clip(drawing, { nodes: drawing.nodes.map(({ id }) => id), hops: [], notes: [] }));
    const added = paste(drawing, readClipping(text, "transformation"), [0, 2000]);
    expect(new Set(drawing.nodes.map(({ name }) => name)).size).toBe(2 * before.nodes.length);
    expect(drawing.hops).toHaveLength(2 * before.hops.length);
    remove(drawing, added);
    expect(drawing).toEqual(before);
    expect(() => readClipping(text, "job")).toThrow("cannot be pasted into a job");
    expect(() => readClipping(text.replace('"options":{}', '"options":7'), "transformation")).toThrow("damaged");
  }),
);

test("pasted steps name each other, and still name the steps that were not copied", () => {
  const drawing: Drawing = { kind: "transformation", properties: {}, nodes: [], hops: [], notes: [] };
  const [load, wait] = ["load", "wait", "load.old"].map((name) => {
    const node = newNode(drawing, name, [0, 0]);
    drawing.nodes.push(node);
    return node;
  });
  wait.options = { steps: ["load", "load.errors", "load.old"], note: "load" };
  paste(drawing, clip(drawing, { nodes: [wait.id, load.id], hops: [], notes: [] }), [0, 200]);
  expect(drawing.nodes.at(-1)?.options).toEqual({ steps: ["load-2", "load-2.errors", "load.old"], note: "load" });
  expect(wait.options.steps).toEqual(["load", "load.errors", "load.old"]);
});

test(
  "a hop is found on its curve, and none far from all",
  always((drawing) => {
    const end = (id: string) =>
      drawing.nodes.filter((node) => node.id === id).map((to) => ({ ...to, corner: cornerOf(to) }))[0];
    for (const { id, from, to } of drawing.hops) {
      const curve = route(end(from), end(to), lanes(drawing).get(id) ?? 0);
      expect(hopAt(drawing, pointOn(curve, 0.5))).toBeDefined();
    }
    expect(hopAt(drawing, [-900, -900])).toBeUndefined();
  }),
);
