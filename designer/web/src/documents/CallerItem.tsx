// A file that runs a converted Kettle file, with the change that would repoint it.

import type { ReactNode } from "react";
import type { Caller } from "../api/types";
import { Checkbox } from "../ui/controls";
import { Badge, ErrorNotice, Prose } from "../ui/text";
import styles from "./documents.module.css";

export type Outcome = "repointed" | { error: unknown };

interface Props {
  caller: Caller;
  isChosen: boolean;
  outcome: Outcome | undefined;
  onChoose: (isChosen: boolean) => void;
}

function advice({ isKettle, obstacle }: Caller): string | undefined {
  if (obstacle !== null) return `${obstacle}. Open it and change it there${isKettle ? ", which converts it too" : ""}.`;
  if (!isKettle) return undefined;
  return "Only this name changes in its XML, and Kettle itself can then no longer run it. To keep the file as it is, open it and save it as TOML.";
}

export function CallerItem({ caller, isChosen, outcome, onChoose }: Props): ReactNode {
  const isPossible = caller.obstacle === null;
  const note = advice(caller);
  return (
    <li className={styles.caller}>
      <header>
        <Checkbox
          label={caller.path}
          checked={isPossible && isChosen}
          disabled={!isPossible || outcome === "repointed"}
          onChange={(event) => onChoose(event.target.checked)}
        />
        {caller.isKettle && <Badge>Kettle</Badge>}
        {outcome === "repointed" && <Badge tone="success">Repointed</Badge>}
      </header>
      {caller.calls.map(({ node, before, after }, index) => (
        <div key={index} className={styles.call}>
          <span>{node}</span>
          {after === null ? (
            <code>{before}</code>
          ) : (
            <>
              <del>{before}</del>
              <ins>{after}</ins>
            </>
          )}
        </div>
      ))}
      {note && (
        <p className={styles.soft}>
          <Prose text={note} />
        </p>
      )}
      {typeof outcome === "object" && <ErrorNotice error={outcome.error} />}
    </li>
  );
}
