// A field's way back through the steps. While it is shown, the canvas marks those steps.

import { useCallback, useEffect, type ReactNode } from "react";
import { call } from "../api/client";
import type { Ancestor } from "../api/types";
import { useReply } from "../api/useReply";
import { TypeIcon } from "../palette/TypeIcon";
import { useTab } from "../state/tabs";
import { reveal, useView } from "../state/view";
import { ErrorNotice } from "../ui/text";
import { ChangeMark } from "./ChangeMark";
import styles from "./Lineage.module.css";
import { useLogic } from "./usePreview";

export function Lineage({ node, output, field }: { node: string; output: string | null; field: string }): ReactNode {
  const document = useLogic();
  const choices = useTab((tab) => tab.choices);
  const { value: trace, error } = useReply(
    useCallback(
      (signal: AbortSignal) => call("trace", { document, choices, node, output, field }, signal),
      [document, choices, node, output, field],
    ),
  );
  useEffect(() => {
    useView.setState({ traced: trace?.map((ancestor) => ancestor.node) ?? [] });
    return () => useView.setState({ traced: [] });
  }, [trace]);

  if (error !== undefined) return <ErrorNotice error={error} />;
  const steps = new Map(document.drawing.nodes.map((step) => [step.id, step]));
  return (
    <ol className={styles.lineage} aria-label="Trace">
      {outline(trace ?? []).map(({ ancestor, depth }, index) => {
        const step = steps.get(ancestor.node);
        return (
          <li key={index} style={{ marginLeft: 12 * Math.min(depth, 6) }}>
            <button type="button" onClick={() => reveal(ancestor.node)}>
              <TypeIcon kind="transformation" type={step?.type ?? ""} size={20} />
              <b>{step?.name}</b> <span>{ancestor.field.name}</span> <ChangeMark change={ancestor.field.change} />
            </button>
          </li>
        );
      })}
    </ol>
  );
}

/** Each ancestor once, below the first field that it leads to, and further in where ways part. */
function outline(trace: Ancestor[]): { ancestor: Ancestor; depth: number }[] {
  const lines = [];
  const seen = new Set<number>();
  const waiting = [{ position: 0, depth: 0 }];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const ancestor = trace[next.position];
    if (!ancestor || seen.has(next.position)) continue;
    seen.add(next.position);
    lines.push({ ancestor, depth: next.depth });
    const depth = next.depth + (ancestor.from.length > 1 ? 1 : 0);
    waiting.push(...ancestor.from.toReversed().map((position) => ({ position, depth })));
  }
  return lines;
}
