// The connections that a file can use.

import { Database, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { editConnection } from "../databases/editConnection";
import { useAnalysis } from "../state/analysis";
import { Button, IconButton } from "../ui/Button";
import { attempt } from "../ui/toasts";
import type { Slot } from "./form";
import styles from "./Inspector.module.css";
import { changeOfKey, tableOf, textOf, valueAt, type Value } from "./values";

/** Only the scheme, since the rest of a URL may hold a password. */
const kindOfDatabase = (connection: Value): string =>
  /^(?:jdbc:)?(\w+):/.exec(textOf(valueAt(connection, "url") ?? connection))?.[1] ?? "";

export function Connections({ value, change }: Pick<Slot, "value" | "change">): ReactNode {
  const names = [...new Set([...Object.keys(tableOf(value)), ...useAnalysis().connections])];
  return (
    <div className={styles.connections}>
      {names.length > 0 && (
        <ul aria-label="Connections">
          {names.map((name) => (
            <li key={name}>
              <Database aria-hidden />
              <span>{name}</span>
              {valueAt(value, name) === undefined ? (
                <small>from the project</small>
              ) : (
                <>
                  <small>{kindOfDatabase(valueAt(value, name))}</small>
                  <IconButton
                    icon={Pencil}
                    label={`Edit ${name}`}
                    onClick={() => void attempt(() => editConnection(name))}
                  />
                  <IconButton
                    icon={Trash2}
                    label={`Delete ${name}`}
                    onClick={() => changeOfKey(change, name)(() => undefined)}
                  />
                </>
              )}
            </li>
          ))}
        </ul>
      )}
      <Button icon={Plus} onClick={() => void attempt(() => editConnection())}>
        New connection
      </Button>
    </div>
  );
}
