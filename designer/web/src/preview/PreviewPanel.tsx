// The rows of the selected step, which follow each edit.

import { DatabaseZap, MousePointerClick, RefreshCw, Rows3, Workflow } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Node, Preview } from "../api/types";
import { factsOf, useAnalysis } from "../state/analysis";
import { selectedNode, useDrawing, useTab } from "../state/tabs";
import { Button, IconButton, Spinner } from "../ui/Button";
import { Select } from "../ui/controls";
import { counted } from "../ui/counts";
import { Empty, ErrorNotice, Notice } from "../ui/text";
import styles from "./PreviewPanel.module.css";
import { ProblemItem } from "./ProblemItem";
import { RowGrid } from "./RowGrid";
import { usePreview, type LivePreview } from "./usePreview";

const ROW_COUNTS = [10, 100, 1000, 10_000, 100_000];

export function PreviewPanel(): ReactNode {
  const tab = useTab(({ id }) => id);
  const kind = useTab(({ document }) => document.drawing.kind);
  const node = useTab(selectedNode);
  const [rows, setRows] = useState(1000);
  if (kind === "job") {
    return (
      <Empty icon={Workflow} title="A job has no rows to preview">
        Open one of its transformations to see theirs.
      </Empty>
    );
  }
  if (!node) {
    return (
      <Empty icon={MousePointerClick} title="Select a step to see its rows">
        They follow your edits, and nothing is written.
      </Empty>
    );
  }
  return <StepPreview key={`${tab} ${node.id}`} node={node} rows={rows} setRows={setRows} />;
}

function StepPreview({
  node,
  rows,
  setRows,
}: {
  node: Node;
  rows: number;
  setRows: (rows: number) => void;
}): ReactNode {
  const [output, setOutput] = useState<string | null>(null);
  const [main, ...others] = factsOf(useAnalysis(), node.id)?.outputs.map(({ name }) => name) ?? [];
  // The chosen output stays while the step is faulty and has none.
  const named = [...new Set([...others, output])].filter((name) => name !== null);
  const live = usePreview(node.id, output, rows);
  const preview = live.value;
  return (
    <div className={styles.panel} aria-busy={live.pending}>
      <header className={styles.bar}>
        <h3>{node.name}</h3>
        {named.length > 0 && (
          <Select aria-label="Output" value={output ?? ""} onChange={(event) => setOutput(event.target.value || null)}>
            <option value="">{main ?? "main output"}</option>
            {named.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        )}
        <span role="status" className={styles.summary}>
          {preview && preview.columns.length > 0 && summary(preview)}
        </span>
        <span className={styles.busy}>{live.pending && <Spinner />}</span>
        {preview?.fetchedAt != null && (
          <Button look="quiet" icon={DatabaseZap} onClick={() => live.request("fetch")}>
            Fetch again
          </Button>
        )}
        <Select aria-label="Rows to show" value={rows} onChange={(event) => setRows(Number(event.target.value))}>
          {ROW_COUNTS.map((count) => (
            <option key={count} value={count}>
              {counted(count, "row")}
            </option>
          ))}
        </Select>
        <IconButton icon={RefreshCw} label="Read the files again" onClick={() => live.request("again")} />
      </header>
      {live.error !== undefined && (
        <div className={styles.notices}>
          <ErrorNotice error={live.error} />
        </div>
      )}
      {preview && <Rows node={node} output={output} preview={preview} live={live} />}
    </div>
  );
}

function summary({ rows, columns, isComplete, sampled, problems, fetchedAt }: Preview): string {
  const isAll = isComplete && sampled === null && problems.length === 0;
  const parts = [`${isAll || rows === 0 ? "" : "First "}${counted(rows, "row")}`, counted(columns.length, "field")];
  if (fetchedAt !== null)
    parts.push(`fetched at ${new Date(fetchedAt).toLocaleTimeString([], { timeStyle: "short" })}`);
  return parts.join(" · ");
}

function Rows(props: { node: Node; output: string | null; preview: Preview; live: LivePreview }): ReactNode {
  const { node, output, preview, live } = props;
  const { nodes } = useDrawing();
  if (preview.needsFetch.length > 0) {
    const names = nodes.filter(({ id }) => preview.needsFetch.includes(id)).map(({ name }) => name);
    return (
      <Empty icon={DatabaseZap} title="These rows come from outside the folder">
        <p>The rows of {new Intl.ListFormat("en").format(names)} are fetched only when you ask, and then kept.</p>
        <Button look="primary" busy={live.pending} onClick={() => live.request("fetch")}>
          Fetch rows
        </Button>
      </Empty>
    );
  }
  const hasGrid = preview.columns.length > 0 && (preview.rows > 0 || preview.problems.length === 0);
  return (
    <>
      {preview.sampled !== null && (
        <div className={styles.notices}>
          <Notice
            tone="info"
            action={
              <Button busy={live.pending} onClick={() => live.request("whole")}>
                Use all rows
              </Button>
            }
          >
            From a sample: the first {counted(preview.sampled, "row")} of each source. A run may give other rows.
          </Notice>
        </div>
      )}
      {preview.problems.length > 0 && (
        <ul className={hasGrid ? styles.above : styles.instead}>
          {preview.problems.map((problem, index) => (
            <ProblemItem key={index} problem={problem} />
          ))}
        </ul>
      )}
      {hasGrid && <RowGrid node={node.id} output={output} preview={preview} />}
      {!hasGrid && preview.problems.length === 0 && (
        <Empty icon={Rows3} title={`${counted(preview.rows, "row")}, with no fields`} />
      )}
    </>
  );
}
