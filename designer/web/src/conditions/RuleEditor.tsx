import { Code } from "lucide-react";
import type { ReactNode } from "react";
import type { Field, JsonValue } from "../api/types";
import { convertStep } from "../scripts/convertStep";
import { selectedNode, useTab } from "../state/tabs";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { Builder, useTree } from "./Builder";
import styles from "./Builder.module.css";
import { readRule, writeRule } from "./rule";
import type { Group } from "./tree";

interface Props {
  value: JsonValue | undefined;
  /** It is given null once no test is left. */
  onChange: (value: JsonValue) => void;
  fields: Field[];
}

/** Edits a Kettle `rule` of the selected step in the builder. */
export function RuleEditor({ value, onChange, fields }: Props): ReactNode {
  const [tree, setTree] = useTree<JsonValue, Group>(value ?? null, readRule, writeRule, onChange);
  const step = useTab((tab) => selectedNode(tab)?.id);
  const toRhai = step !== undefined && (
    <Button look="quiet" icon={Code} className={styles.end} onClick={() => void attempt(() => convertStep(step))}>
      Turn into Rhai…
    </Button>
  );
  return <Builder label="Rule" group={tree} fields={fields} isRule onChange={setTree} action={toRhai} />;
}
