// What the panels of a run share: which run they show, its status line, and what they say when there is none.

import clsx from "clsx";
import { History, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { RunProgress } from "../api/types";
import { activeTab, useTab } from "../state/tabs";
import { reveal } from "../state/view";
import { Button } from "../ui/Button";
import { counted } from "../ui/counts";
import { Empty } from "../ui/text";
import { finder } from "./branches";
import { duration, moment } from "./figures";
import styles from "./RunPanel.module.css";
import { Status } from "./Status";
import { runsOf, updateRuns, useTabRuns } from "./store";

interface RunPanelProps {
  icon: LucideIcon;
  /** What a run would fill it with, such as "the rows of each step". */
  promise: string;
  /** It starts anew for each run. */
  content: (props: { shown: RunProgress }) => ReactNode;
}

export function RunPanel({ icon, promise, content: Content }: RunPanelProps): ReactNode {
  const shown = useTabRuns(({ past, latest }) => past ?? latest);
  const key = useTabRuns(({ past, latest }) => past?.run.id ?? latest?.handle);
  const kind = useTab((tab) => tab.document.drawing.kind);
  return shown ? (
    <div className={styles.panel}>
      <Content key={key} shown={shown} />
    </div>
  ) : (
    <Empty icon={icon} title="Not run yet">
      <p>
        Press F9 to run this {kind} and see {promise}.
      </p>
    </Empty>
  );
}

/** The line above a panel, with the panel's own controls at its end. */
export function StatusLine({ shown, children }: { shown: RunProgress; children?: ReactNode }): ReactNode {
  const tab = useTab(({ id }) => id);
  const isPast = useTabRuns(({ past }) => past !== undefined);
  const hasLatest = useTabRuns(({ latest }) => latest !== undefined);
  const { status, seconds, started, environment, error } = shown.run;
  const rejected = shown.phases.reduce((sum, phase) => sum + (phase.rows?.rejected ?? 0), 0);
  const facts = [
    duration(seconds),
    rejected > 0 && `${counted(rejected, "row")} rejected`,
    moment(started),
    environment,
    shown.phasesLeftOut > 0 && `${counted(shown.phasesLeftOut, "phase")} left out`,
    status !== "stopped" && error?.split("\n")[0],
  ];
  return (
    <div className={clsx(styles.bar, isPast && styles.past)}>
      {isPast && (
        <strong>
          <History aria-hidden /> Past run
        </strong>
      )}
      <span role="status" aria-label="Run status">
        <Status of={status} />
      </span>
      <span className={styles.facts} title={error ?? undefined}>
        {facts.filter(Boolean).join(" · ")}
      </span>
      {children}
      {isPast && (
        <Button onClick={() => updateRuns(tab, { past: undefined })}>
          {hasLatest ? "Back to the last run" : "Close past run"}
        </Button>
      )}
    </div>
  );
}

/** Shows the step or entry that had this name in the run, if it is still there. */
export function revealPart(name?: string): void {
  const [now, { past, latest }] = [activeTab()?.document.drawing, runsOf()];
  const then = past ? now : latest?.drawing;
  const node = then && finder(then)(name);
  if (node && now?.nodes.some(({ id }) => id === node.id)) reveal(node.id);
}
