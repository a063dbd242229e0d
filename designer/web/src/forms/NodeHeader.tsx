// A node's icon, name and type, and the buttons that show its fields and its SQL.

import { Columns3, Database } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import type { Kind, Node, NodeType } from "../api/types";
import { showSql } from "../databases/showSql";
import { renameNode } from "../model/edits";
import { TypeIcon } from "../palette/TypeIcon";
import { showFields } from "../preview/showFields";
import { activeTab } from "../state/tabs";
import { Button, Tip } from "../ui/Button";
import { Input } from "../ui/controls";
import { Prose } from "../ui/text";
import { attempt } from "../ui/toasts";
import styles from "./Inspector.module.css";
import { shapeOf } from "./shape";

export function NodeHeader(props: { tab: string; kind: Kind; node: Node; type?: NodeType }): ReactNode {
  const { tab, kind, node, type } = props;
  const [draft, setDraft] = useState<{ name: string; refusal?: string }>();
  const rename = (): void => {
    if (!draft || activeTab()?.id !== tab) return;
    const refusal = draft.name === node.name ? null : renameNode(node.id, draft.name);
    setDraft(refusal === null ? undefined : { ...draft, refusal });
  };
  // A box that is removed is not told that it has lost the keyboard.
  const renameAtLast = useEffectEvent(rename);
  useEffect(() => () => renameAtLast(), []);

  const hints = shapeOf(type?.schema ?? null).options?.map(({ shape }) => shape.hint) ?? [];
  return (
    <header className={styles.header}>
      <TypeIcon kind={kind} type={node.type} size={32} />
      <div className={styles.names}>
        <Input
          aria-label={kind === "job" ? "Entry name" : "Step name"}
          aria-invalid={draft?.refusal !== undefined}
          value={draft?.name ?? node.name}
          onChange={({ target }) => setDraft({ name: target.value })}
          onBlur={rename}
          onKeyDown={({ key, ctrlKey, metaKey }) => {
            if (key === "Escape") setDraft(undefined);
            else if (key === "Enter" || key === "F9" || (key === "s" && (ctrlKey || metaKey))) rename();
          }}
        />
        {draft?.refusal ? (
          <p role="alert">
            <Prose text={draft.refusal} />
          </p>
        ) : (
          <p title={type?.library ?? node.type}>
            {type?.title ?? node.type}
            {type?.library && " · plugin"}
          </p>
        )}
      </div>
      {kind === "transformation" && (
        <div className={styles.buttons}>
          {hints.includes("connection") && hints.includes("table") && (
            <Tip text="Show the SQL that makes the table fit">
              <Button look="quiet" icon={Database} onClick={() => void attempt(() => showSql(node.id))}>
                SQL
              </Button>
            </Tip>
          )}
          <Tip text="Show input and output fields">
            <Button
              look="quiet"
              icon={Columns3}
              aria-label="Input and output fields"
              onClick={() => void attempt(() => showFields(node.id))}
            >
              Fields
            </Button>
          </Tip>
        </div>
      )}
    </header>
  );
}
