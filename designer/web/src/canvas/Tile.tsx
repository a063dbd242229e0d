// A step or an entry: its icon and name, and the marks of planning, runs and traces.

import { Handle, Position, type NodeProps } from "@xyflow/react";
import clsx from "clsx";
import { Check, Plus, X } from "lucide-react";
import { memo, useState, type ReactNode } from "react";
import type { Node, Problem } from "../api/types";
import { isToDo } from "../forms/Problems";
import { renameNode } from "../model/edits";
import { lookOf } from "../palette/icons";
import { short } from "../runs/figures";
import { useNodeRun, type NodeRun } from "../runs/state";
import { useNodeProblem } from "../state/analysis";
import { showResults, useView } from "../state/view";
import { Spinner, Tip } from "../ui/Button";
import { counted } from "../ui/counts";
import { Prose } from "../ui/text";
import { toast } from "../ui/toasts";
import { useGesture } from "./gesture";
import type { TileItem } from "./items";
import styles from "./Tile.module.css";
import { focusCanvas } from "./viewport";

export function Tile({ id, data, selected }: NodeProps<TileItem>): ReactNode {
  return <Face {...data} itemKey={id} isSelected={selected} />;
}

/** It is apart from `Tile`, so that moving it does not draw it again. */
const Face = memo(function Face(props: TileItem["data"] & { itemKey: string; isSelected: boolean }): ReactNode {
  const { node, kind, isStart, itemKey, isSelected } = props;
  const { Icon, tint } = lookOf(kind, node.type);
  const [problem, run] = [useNodeProblem(node.id), useNodeRun(node.id)];
  const isTraced = useView(({ traced }) => traced.includes(node.id));
  const isAimedAt = useGesture(({ wire }) => wire?.over === node.id && wire.from !== node.id);
  const isTyping = useGesture(({ typing }) => typing === itemKey);
  const hasFailed = run?.state === "failed";
  const { description, disabled } = node.options;
  const states = [
    (isSelected || isAimedAt) && styles.selected,
    isTraced && styles.traced,
    hasFailed && styles.failed,
    disabled === true && styles.disabled,
  ];
  return (
    <div
      className={clsx(styles.tile, states)}
      style={{ color: tint }}
      title={typeof description === "string" ? description : undefined}
      onClick={hasFailed ? () => showResults("problems") : undefined}
    >
      <Icon aria-hidden />
      {/* Hops start and end at the tile's corner, from which `route` finds the real ends. */}
      <Handle type="source" position={Position.Left} isConnectable={false} className={styles.corner} />
      <Handle type="target" position={Position.Left} isConnectable={false} className={styles.corner} />
      <span className={styles.above}>{isStart ? <b>Start</b> : run && <Rows {...run} />}</span>
      {isTyping ? <NameField node={node} /> : <span className={styles.name}>{node.name}</span>}
      {run && (hasFailed || !problem) ? <RunMark {...run} /> : problem && <ProblemMark problem={problem} />}
      <i data-port className={styles.port} title="Drag to draw a hop, or click to add the next one">
        <Plus aria-hidden />
      </i>
    </div>
  );
});

function Rows({ rows, rejected }: NodeRun): ReactNode {
  if (rows === undefined) return null;
  return (
    <>
      {rows < 10_000 ? counted(rows, "row") : `${short(rows)} rows`}
      {rejected ? <em> · {short(rejected)} rejected</em> : null}
    </>
  );
}

function RunMark({ state, problem }: NodeRun): ReactNode {
  const label = { running: "Running", done: "Done", failed: "Failed" }[state];
  return (
    <Mark label={label} tone={state} text={problem?.message ?? label}>
      {state === "running" ? <Spinner /> : state === "done" ? <Check aria-hidden /> : <X aria-hidden />}
    </Mark>
  );
}

function ProblemMark({ problem }: { problem: Problem }): ReactNode {
  return (
    <Mark label={`Problem: ${problem.message}`} tone={isToDo(problem) ? "toDo" : "failed"} text={problem.message}>
      !
    </Mark>
  );
}

function Mark(props: { label: string; tone: string; text: string; children: ReactNode }): ReactNode {
  return (
    <Tip
      text={
        <span>
          <Prose text={props.text} />
        </span>
      }
    >
      <span role="img" aria-label={props.label} title="" data-tone={props.tone} className={styles.mark}>
        {props.children}
      </span>
    </Tip>
  );
}

function NameField({ node }: { node: Node }): ReactNode {
  const [name, setName] = useState(node.name);
  const finish = (value: string): void => {
    useGesture.setState({ typing: null });
    const refusal = value === node.name ? null : renameNode(node.id, value);
    if (refusal) toast(refusal, "warning");
  };
  return (
    <input
      autoFocus
      aria-label="New name"
      spellCheck={false}
      className={clsx(styles.field, "nodrag nopan")}
      style={{ width: `${Math.max(12, name.length + 3)}ch` }}
      value={name}
      onFocus={({ target }) => target.select()}
      onChange={({ target }) => setName(target.value)}
      onBlur={({ target }) => finish(target.value)}
      onKeyDown={(event) => {
        if (event.key === "Escape") event.currentTarget.value = node.name;
        if (event.key === "Escape" || event.key === "Enter") focusCanvas();
      }}
    />
  );
}
