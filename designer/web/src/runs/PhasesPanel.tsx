// A Gantt chart of where a run's time went.

import { useVirtualizer } from "@tanstack/react-virtual";
import { ChartGantt } from "lucide-react";
import { useMemo, useRef, type ReactNode } from "react";
import type { RunPhaseKind, RunProgress } from "../api/types";
import { branches, type Branch } from "./branches";
import { duration, grouped, ticks } from "./figures";
import styles from "./PhasesPanel.module.css";
import { revealPart, RunPanel, StatusLine } from "./RunPanel";

const ROW_HEIGHT = 24;
const AXIS_HEIGHT = 28;
const COLOURS: Record<RunPhaseKind, string> = {
  job: "slate",
  transformation: "slate",
  load: "violet",
  plan: "pink",
  connect: "amber",
  query: "orange",
  step: "blue",
  entry: "teal",
  commit: "green",
};

/** A phase that has not ended lasts until `now`. That of a step is kept up to date. */
function lengthOf({ phase }: Branch, now: number): number {
  return phase.unfinished > 0 && phase.count === 1 && phase.kind !== "step" ? now - phase.start : phase.seconds;
}

function Phases({ shown }: { shown: RunProgress }): ReactNode {
  const rows = useMemo(() => branches(shown), [shown]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: AXIS_HEIGHT,
    overscan: 8,
  });
  const now = Math.max(shown.run.seconds, 1e-5);
  const share = (seconds: number): string => `${(100 * Math.min(seconds, now)) / now}%`;
  const times = ticks(now, 6);

  return (
    <>
      <StatusLine shown={shown} />
      <div
        ref={scroller}
        role="table"
        aria-label="Phases"
        aria-rowcount={rows.length + 1}
        tabIndex={0}
        className={styles.chart}
      >
        <div className={styles.sheet} style={{ height: list.getTotalSize() }}>
          <div role="row" aria-rowindex={1} className={styles.axis} style={{ height: AXIS_HEIGHT }}>
            <span role="columnheader">Phase</span>
            <span role="columnheader">Time</span>
            <span role="columnheader" aria-label="Start" className={styles.track}>
              {times.map((time) => (
                <span key={time} style={{ left: share(time) }}>
                  {time === 0 ? "0" : duration(time)}
                </span>
              ))}
            </span>
          </div>
          <div aria-hidden className={styles.rules}>
            <span className={styles.track}>
              {times.map((time) => (
                <i key={time} style={{ left: share(time) }} />
              ))}
            </span>
          </div>
          {list.getVirtualItems().map(({ index, start: top }) => {
            const branch = rows[index];
            if (!branch) return null;
            const { phase, depth, outcome, part } = branch;
            const [length, start] = [lengthOf(branch, now), `From ${duration(phase.start)}`];
            const background = `var(--${outcome === "failed" ? "danger" : COLOURS[phase.kind]})`;
            return (
              <div
                key={branch.index}
                role="row"
                aria-rowindex={index + 2}
                className={styles.row}
                data-outcome={outcome}
                style={{ top, height: ROW_HEIGHT }}
                onClick={() => revealPart(part)}
              >
                <span role="cell" title={phase.name} style={{ paddingLeft: depth * 12 }}>
                  <span className={phase.name ? styles.kind : undefined}>{phase.kind}</span> {phase.name}
                  {phase.count > 1 && <span className={styles.kind}> × {grouped(phase.count)}</span>}
                </span>
                <span role="cell">{duration(length)}</span>
                <span role="cell" aria-label={start} title={phase.error ?? start} className={styles.track}>
                  <b
                    data-summed={phase.count > 1}
                    style={{ left: share(phase.start), width: share(Math.min(length, now - phase.start)), background }}
                  />
                </span>
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}

export function PhasesPanel(): ReactNode {
  return <RunPanel icon={ChartGantt} promise="where its time goes" content={Phases} />;
}
