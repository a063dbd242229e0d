import type { ReactNode } from "react";
import type { Field, JsonValue } from "../api/types";
import { Builder, useTree } from "./Builder";
import { readRule, writeRule } from "./rule";
import type { Group } from "./tree";

interface Props {
  value: JsonValue | undefined;
  onChange: (value: JsonValue) => void;
  fields: Field[];
}

/** Edits a Kettle `rule` in the builder. */
export function RuleEditor({ value, onChange, fields }: Props): ReactNode {
  const [tree, setTree] = useTree<JsonValue, Group>(value ?? {}, readRule, writeRule, onChange);
  return <Builder label="Rule" group={tree} fields={fields} isRule onChange={setTree} />;
}
