import { expect, test } from "vitest";
import type { Drawing, Node } from "../api/types";
import { outdated } from "./marks";

const nodes = ["a", "b", "c"].map((id): Node => ({ id, name: id, type: "dummy", at: null, options: {} }));
const hops = ["ab", "bc"].map((id) => ({ id, from: id[0], to: id[1], output: null, input: null, disabled: false }));
const ran: Drawing = { kind: "transformation", properties: {}, nodes, hops, notes: [] };
const after = (change: Partial<Drawing>): string => [...outdated(ran, { ...ran, ...change })].join("");

test("an edit outdates its step and those after it, and a move or a new name none", () => {
  expect(after({ nodes: nodes.with(1, { ...nodes[1], at: [5, 5], name: "new" }) })).toBe("");
  expect(after({ nodes: nodes.with(1, { ...nodes[1], options: { copies: 2 } }) })).toBe("bc");
  expect(after({ hops: hops.with(1, { ...hops[1], disabled: true }) })).toBe("c");
  expect(after({ properties: { description: "Tea" } })).toBe("");
  expect(after({ properties: { params: { cups: 2 } } })).toBe("abc");
});
