import { Code, ListTree } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Field, Problem } from "../api/types";
import { CodeEditor } from "../scripts/CodeEditor";
import { Problems } from "../scripts/Problems";
import { useTab } from "../state/tabs";
import { Button } from "../ui/Button";
import { Builder, useTree } from "./Builder";
import styles from "./Builder.module.css";
import { readRhai } from "./readRhai";
import { isComplete } from "./tree";
import { writeRhai } from "./writeRhai";

interface Props {
  id?: string;
  label: string;
  value: string;
  onChange: (value: string) => void;
  fields: Field[];
  problems: Problem[];
}

/** Edits a condition in Rhai, in the builder or as code. The text changes only when the user changes something. */
export function ConditionEditor(props: Props): ReactNode {
  const { id, label, value, onChange, fields, problems } = props;
  const [tree, setTree] = useTree(value, readRhai, writeRhai, onChange);
  const [wantsCode, showCode] = useState(false);
  // No fields come into an entry, which leaves nothing to build from.
  const isEntry = useTab((tab) => tab.document.drawing.kind === "job");

  if (!tree || wantsCode || isEntry) {
    const onType = (text: string): void => {
      showCode(true);
      onChange(text);
    };
    return (
      <div className={styles.builder}>
        <CodeEditor {...props} language="rhai" isCondition onChange={onType} />
        {!isEntry && (
          <div className={styles.buttons}>
            {!tree && <p className={styles.hint}>The builder cannot show this.</p>}
            <Button
              look="quiet"
              icon={ListTree}
              className={styles.end}
              disabled={!tree}
              onClick={() => showCode(false)}
            >
              Use the builder
            </Button>
          </div>
        )}
      </div>
    );
  }
  const toCode = (
    <Button look="quiet" icon={Code} className={styles.end} onClick={() => showCode(true)}>
      Edit as code
    </Button>
  );
  return (
    <div className={styles.builder}>
      <Builder id={id} label={label} group={tree} fields={fields} isRule={false} onChange={setTree} action={toCode} />
      {isComplete(tree) && <Problems problems={problems} />}
    </div>
  );
}
