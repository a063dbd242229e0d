// Renames a node, and with it the options that name it, which unlike hops hold no id.

import type { Drawing, JsonValue } from "../api/types";
import { shapeOf, type Shape } from "../forms/shape";
import { isTable } from "../forms/values";
import { typeOf } from "../state/catalog";

export function rename({ kind, nodes }: Drawing, id: string, name: string): void {
  const renamed = nodes.find((node) => node.id === id);
  if (!renamed) return;
  const old = renamed.name;
  const respell = (text: string): string => {
    const mayMean = (step: string): boolean => text === step || text.startsWith(`${step}.`);
    // `a.b` is the step of that name before it is an output of `a`.
    const isMeant = mayMean(old) && !nodes.some((node) => node.name.length > old.length && mayMean(node.name));
    return isMeant ? name + text.slice(old.length) : text;
  };
  for (const node of nodes) respelt(node.options, shapeOf(typeOf(kind, node.type)?.schema ?? null), respell);
  renamed.name = name;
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
