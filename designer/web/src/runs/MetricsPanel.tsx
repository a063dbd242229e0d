// The rows and times of each step, under the entries and files that it is in.

import { Gauge } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import type { RunProgress } from "../api/types";
import { Grid, type GridColumn } from "../ui/Grid";
import { Empty, Prose } from "../ui/text";
import { branches, type Branch } from "./branches";
import { duration, grouped, short } from "./figures";
import styles from "./MetricsPanel.module.css";
import { revealPart, RunPanel, StatusLine } from "./RunPanel";
import { Status } from "./Status";
import { goesOn } from "./store";

interface Column extends GridColumn {
  cell: (branch: Branch) => ReactNode;
}

function figure(header: string, width: number, cell: Column["cell"]): Column {
  return { key: header, header, width, alignRight: true, cell };
}

function name({ phase, depth }: Branch): ReactNode {
  const isFile = phase.kind === "job" || phase.kind === "transformation";
  return (
    <span title={phase.name} className={styles[phase.kind]} style={{ paddingLeft: (depth - 1) * 14 }}>
      {phase.name}
      <span className={styles.faint}>
        {isFile && ` ${phase.kind}`}
        {phase.count > 1 && ` × ${grouped(phase.count)}`}
      </span>
    </span>
  );
}

const COLUMNS: Column[] = [
  { key: "state", header: "State", width: 94, cell: ({ outcome }) => <Status of={outcome} /> },
  figure("Read", 94, ({ phase: { rows } }) => rows && grouped(rows.read)),
  figure("Written", 94, ({ phase: { rows } }) => rows && grouped(rows.written)),
  figure("Rejected", 76, ({ phase: { rows } }) => {
    return rows && <span className={rows.rejected ? styles.rejected : styles.faint}>{grouped(rows.rejected)}</span>;
  }),
  figure("Rows/s", 66, ({ phase: { rows, seconds } }) => {
    return rows && seconds > 0 && short(Math.max(rows.read, rows.written) / seconds);
  }),
  figure("Busy", 76, ({ phase: { rows } }) => rows && duration(rows.busy)),
  figure("Time", 84, ({ phase: { seconds } }) => seconds > 0 && duration(seconds)),
];

const CAUSE: Column = {
  key: "cause",
  header: "Cause",
  width: 560,
  cell: ({ phase: { error }, outcome }) =>
    outcome === "failed" && <span title={error ?? ""}>{error?.split("\n")[0]}</span>,
};

const SHOWN = ["job", "transformation", "entry", "step"];

function Metrics({ shown }: { shown: RunProgress }): ReactNode {
  const rows = useMemo(
    () => branches(shown).filter(({ phase, depth }) => depth > 0 && SHOWN.includes(phase.kind)),
    [shown],
  );
  const isJob = rows[0]?.phase.kind === "entry";
  const columns = [
    { key: "name", header: isJob ? "Entry" : "Step", width: 192, cell: name },
    ...COLUMNS,
    ...(rows.some(({ outcome, phase }) => outcome === "failed" && phase.error !== null) ? [CAUSE] : []),
  ];
  const { status, error } = shown.run;
  return (
    <>
      <StatusLine shown={shown} />
      {rows.length > 0 ? (
        <Grid
          label="Metrics"
          columns={columns}
          rows={rows.length}
          cell={(row, column) => rows[row] && columns[column]?.cell(rows[row])}
          rowClass={(row) => (rows[row]?.outcome === "failed" ? styles.failed : undefined)}
          onPick={(row) => revealPart(rows[row]?.part)}
        />
      ) : (
        !goesOn(status) && (
          <Empty icon={Gauge} title="Nothing has run">
            {error !== null && (
              <p>
                <Prose text={error.split("\n")[0] ?? ""} />
              </p>
            )}
          </Empty>
        )
      )}
    </>
  );
}

export function MetricsPanel(): ReactNode {
  return <RunPanel icon={Gauge} promise="the rows and times of each step" content={Metrics} />;
}
