// Renames a node, and with it the options that name it, which unlike hops hold no id.

import type { Drawing, JsonValue, Kind, Node } from "../api/types";
import { shapeOf, type Shape } from "../forms/shape";
import { isTable } from "../forms/values";
import { typeOf } from "../state/catalog";

export function rename({ kind, nodes }: Drawing, id: string, name: string): void {
  const renamed = nodes.find((node) => node.id === id);
  if (!renamed) return;
  const names = new Map(nodes.map((node) => [node.name, node === renamed ? name : node.name]));
  followNames(kind, nodes, names);
  renamed.name = name;
}

/** Changes the options of `nodes` in place. `names` has the new name for each old one, also for those that stay. */
export function followNames(kind: Kind, nodes: Node[], names: ReadonlyMap<string, string>): void {
  const respell = (text: string): string => {
    // `a.b` is the step of that name before it is an output of `a`.
    for (let end = text.length; end > 0; end = text.lastIndexOf(".", end - 1)) {
      const name = names.get(text.slice(0, end));
      if (name !== undefined) return name + text.slice(end);
    }
    return text;
  };
  for (const node of nodes) respelt(node.options, shapeOf(typeOf(kind, node.type)?.schema ?? null), respell);
}

/** Lists and tables are changed in place. */
function respelt(value: JsonValue, shape: Shape | undefined, respell: (text: string) => string): JsonValue {
  if (!shape) return value;
  if (typeof value === "string") return shape.hint === "step" ? respell(value) : value;
  if (Array.isArray(value)) value.forEach((item, at) => (value[at] = respelt(item, shape.items, respell)));
  else if (isTable(value)) {
    for (const option of shape.options ?? []) {
      const inner = value[option.key];
      if (inner !== undefined) value[option.key] = respelt(inner, option.shape, respell);
    }
  }
  return value;
}
