// The runs of the active file, those of the command line included.

import { History, RefreshCw } from "lucide-react";
import { useCallback, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { RunSummary } from "../api/types";
import { useReply } from "../api/useReply";
import { useTab } from "../state/tabs";
import { showResults } from "../state/view";
import { IconButton } from "../ui/Button";
import { counted } from "../ui/counts";
import { Grid, type GridColumn } from "../ui/Grid";
import { Empty, ErrorNotice } from "../ui/text";
import { attempt } from "../ui/toasts";
import { duration, moment } from "./figures";
import styles from "./RunPanel.module.css";
import { Status } from "./Status";
import { runsOf, updateRuns, useTabRuns } from "./store";

const COLUMNS: (GridColumn & { cell: (run: RunSummary) => ReactNode })[] = [
  { key: "started", header: "Started", width: 168, cell: ({ started }) => moment(started) },
  { key: "status", header: "Status", width: 112, cell: ({ status }) => <Status of={status} /> },
  { key: "time", header: "Time", width: 88, alignRight: true, cell: ({ seconds }) => duration(seconds) },
  { key: "id", header: "Run", width: 92, cell: ({ id }) => id },
  { key: "environment", header: "Environment", width: 104, cell: ({ environment }) => environment },
  {
    key: "params",
    header: "Parameters",
    width: 200,
    cell: ({ params }) => params.map(([name, value]) => `${name}=${value ?? "***"}`).join(", "),
  },
  {
    key: "error",
    header: "Cause",
    width: 560,
    cell: ({ error }) => error && <span title={error}>{error.split("\n")[0]}</span>,
  },
];

export function HistoryPanel(): ReactNode {
  const path = useTab(({ document }) => document.path);
  return <Runs key={path} path={path} />;
}

function Runs({ path }: { path: string }): ReactNode {
  const tab = useTab(({ id }) => id);
  const shown = useTabRuns(({ past, latest }) => (past ?? latest)?.run.id);
  const news = useTabRuns(({ latest }) => `${latest?.run.id} ${latest?.run.status}`);
  const [asked, setAsked] = useState(0);
  const { value, error } = useReply(
    // eslint-disable-next-line react-hooks/exhaustive-deps -- The history changes with each run.
    useCallback((signal: AbortSignal) => call("history", { path }, signal), [path, news, asked]),
  );
  const show = async ({ id }: RunSummary): Promise<void> => {
    const isLatest = runsOf(tab).latest?.run.id === id;
    updateRuns(tab, { past: isLatest ? undefined : await call("past-run", { path, id }) });
    showResults("metrics");
  };

  if (error !== undefined) {
    return (
      <Empty icon={History} title="The history cannot be read">
        <ErrorNotice error={error} />
      </Empty>
    );
  }
  if (!value) return null;
  const { runs, isOff } = value;
  const columns = COLUMNS.filter(({ cell }) => runs.some((run) => Boolean(cell(run))));
  if (runs.length === 0) {
    return (
      <Empty icon={History} title={isOff ? "No history is kept" : "No runs yet"}>
        <p>
          {isOff
            ? "SAMOVAR_HISTORY is off, or there is no home folder."
            : "This file's runs are listed here, those from the command line too."}
        </p>
      </Empty>
    );
  }
  return (
    <div className={styles.panel}>
      <div className={styles.bar}>
        <span className={styles.facts}>
          {counted(runs.length, "run")} of this file. Choose one to see its metrics, log, performance and phases.
        </span>
        <IconButton icon={RefreshCw} label="Refresh the history" onClick={() => setAsked(asked + 1)} />
      </div>
      <Grid
        label="History"
        columns={columns}
        rows={runs.length}
        cell={(row, column) => runs[row] && columns[column]?.cell(runs[row])}
        rowClass={(row) => (runs[row]?.id === shown ? styles.chosen : undefined)}
        onPick={(row) => void attempt(() => runs[row] && show(runs[row]))}
      />
    </div>
  );
}
