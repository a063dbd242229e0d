// The file that a node runs.

import type { Kind, Node } from "../api/types";
import { shapeOf } from "../forms/shape";
import { textOf, valueAt } from "../forms/values";
import { typeOf } from "../state/catalog";
import { activeTab } from "../state/tabs";

export function calleeOf(kind: Kind, node: Node): string | undefined {
  const option = shapeOf(typeOf(kind, node.type)?.schema ?? null).options?.find(
    ({ shape }) => shape.hint === "pipeline",
  );
  return option && besideDocument(textOf(valueAt(node.options, option.key)));
}

/** The path from the designer's folder, unless it depends on a variable. */
export function besideDocument(written: string): string | undefined {
  const path = written.replace(/^\$\{Internal\.[\w.]*Directory\}\//, "");
  if (path === "" || /\$\{|%%/.test(path)) return undefined;
  if (/^(\/|repo:)/.test(path)) return path;
  const names = activeTab()?.document.path.split("/").slice(0, -1) ?? [];
  for (const name of path.split(/[/\\]/)) {
    if (name === ".." && (names.at(-1) ?? "..") !== "..") names.pop();
    else if (name !== ".") names.push(name);
  }
  return names.join("/");
}
