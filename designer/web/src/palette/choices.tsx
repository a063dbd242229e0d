// Types and nodes as lines of a picker.

import type { Drawing, Kind, Node } from "../api/types";
import type { Choice } from "../shell/Picker";
import { typeOf } from "../state/catalog";
import { typesOf } from "./search";
import { TypeIcon } from "./TypeIcon";

export function typeChoices(kind: Kind, choose: (type: string) => unknown): Choice[] {
  return typesOf(kind).map(({ type, title, category, kettle }) => ({
    title,
    also: ["add", type, category, ...kettle].join(" "),
    icon: <TypeIcon kind={kind} type={type} size={20} />,
    detail: category,
    run: () => choose(type),
  }));
}

export function nodeChoices({ kind, nodes }: Drawing, choose: (node: Node) => unknown): Choice[] {
  return nodes.map((node) => ({
    title: node.name,
    icon: <TypeIcon kind={kind} type={node.type} size={20} />,
    detail: typeOf(kind, node.type)?.title ?? node.type,
    run: () => choose(node),
  }));
}
