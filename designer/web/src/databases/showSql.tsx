// The statements that give the tables what the steps write to them.

import { Database, Play } from "lucide-react";
import { useCallback, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { TableSql } from "../api/types";
import { useReply } from "../api/useReply";
import { CodeEditor } from "../scripts/CodeEditor";
import { analyse } from "../state/analysis";
import { activeTab, type Tab } from "../state/tabs";
import { Button, Spinner } from "../ui/Button";
import { Dialog, showDialog } from "../ui/Dialog";
import { Empty, ErrorNotice, Notice } from "../ui/text";
import { attempt } from "../ui/toasts";
import styles from "./databases.module.css";

/** For the tables of one step, or else of all. It connects, so only the user may ask for it. */
export async function showSql(nodeId?: string): Promise<void> {
  const tab = activeTab();
  if (tab) await showDialog((close) => <SqlDialog tab={tab} node={nodeId ?? null} close={close} />);
}

function SqlDialog({ tab, node, close }: { tab: Tab; node: string | null; close: () => void }): ReactNode {
  const { document, choices } = tab;
  const { value: scripts, error } = useReply(
    useCallback(
      (signal: AbortSignal) => call("table-sql", { document, choices, node }, signal),
      [document, choices, node],
    ),
  );
  const step = document.drawing.nodes.find(({ id }) => id === node)?.name;
  return (
    <Dialog
      title={step === undefined ? "SQL for the tables" : `SQL for ${step}`}
      width={720}
      actions={<Button onClick={() => close()}>Close</Button>}
      onClose={close}
    >
      {error !== undefined && <ErrorNotice error={error} />}
      {error === undefined && !scripts && (
        <p role="status" className={styles.waiting}>
          <Spinner /> Looking at the tables…
        </p>
      )}
      {scripts?.length === 0 && (
        <Empty icon={Database} title="Nothing to do">
          {step === undefined ? "No step writes a table." : "This step writes no table."}
        </Empty>
      )}
      {scripts?.map((script) => (
        <Script key={script.connection} tab={tab} script={script} />
      ))}
    </Dialog>
  );
}

type Outcome = { statements: number } | { error: unknown } | "pending" | null;

function Script({ tab: { document, choices }, script }: { tab: Tab; script: TableSql }): ReactNode {
  const { connection } = script;
  const [sql, setSql] = useState(script.sql.trimEnd());
  const [outcome, setOutcome] = useState<Outcome>(null);
  const done = outcome !== null && outcome !== "pending" ? outcome : null;
  const isSettled = script.isSettled && sql === script.sql.trimEnd();
  // The same statements would only fail a second time, or write their rows twice.
  const canExecute = !isSettled && outcome !== "pending" && !(done && "statements" in done);
  const execute = async (): Promise<void> => {
    if (!canExecute) return;
    setOutcome("pending");
    const request = { document, choices, connection, sql };
    setOutcome(await call("execute-sql", request).catch((error: unknown) => ({ error })));
    // Also after an error, since some databases keep the statements before it.
    await attempt(() => analyse(true));
  };
  const onChange = (text: string): void => {
    setSql(text);
    if (done && "statements" in done) setOutcome(null);
  };
  return (
    <section aria-label={connection} className={styles.script}>
      <header>
        <Database aria-hidden />
        <h3>{connection}</h3>
        <Button
          look={canExecute ? "primary" : "plain"}
          icon={Play}
          busy={outcome === "pending"}
          aria-disabled={!canExecute}
          onClick={() => void execute()}
        >
          Execute
        </Button>
      </header>
      <CodeEditor label="SQL" language="sql" value={sql} onChange={onChange} />
      {isSettled && <Notice tone="success">Nothing to do: the tables have all that the steps write.</Notice>}
      {done && "error" in done && <ErrorNotice error={done.error} />}
      {done && "statements" in done && (
        <Notice tone="success">
          Executed {done.statements === 1 ? "1 statement" : `${done.statements} statements`}.
        </Notice>
      )}
    </section>
  );
}
