// The rows per second of some steps over time, and a legend in which to choose them.

import { ChartLine } from "lucide-react";
import { useMemo, useState, type CSSProperties, type ReactNode } from "react";
import type uPlot from "uplot";
import type { RunProgress } from "../api/types";
import { Empty } from "../ui/text";
import { branches, type Branch } from "./branches";
import { short } from "./figures";
import styles from "./GraphPanel.module.css";
import { Plot } from "./Plot";
import { countsOf, rates } from "./rates";
import { RunPanel, StatusLine } from "./RunPanel";
import { goesOn } from "./store";

const COLOURS = ["blue", "orange", "teal", "pink", "violet", "amber", "green", "slate"];
const SLICES = 120;

const rowsOf = ({ phase: { rows } }: Branch): number => Math.max(rows?.read ?? 0, rows?.written ?? 0);

function busiest(steps: Branch[]): number[] {
  const ranked = steps.toSorted((one, other) => (other.phase.rows?.busy ?? 0) - (one.phase.rows?.busy ?? 0));
  return ranked.slice(0, COLOURS.length).map(({ index }) => index);
}

function Graph({ shown }: { shown: RunProgress }): ReactNode {
  const steps = useMemo(() => branches(shown).filter((branch) => rowsOf(branch) > 0), [shown]);
  const [picked, setPicked] = useState<number[]>();
  const [point, setPoint] = useState<number | null>(null);
  const { drawn, series, data } = useMemo(() => {
    const wanted = picked ?? busiest(steps);
    const drawn = steps.filter(({ index }) => wanted.includes(index));
    const { times, series } = rates(
      drawn.map(({ phase }) => countsOf(phase)),
      SLICES,
    );
    return { drawn, series, data: [times, ...series] satisfies uPlot.AlignedData };
  }, [steps, picked]);
  const colours = drawn.map((_, line) => COLOURS[line % COLOURS.length] ?? "");
  const toggle = (step: Branch): void =>
    setPicked(
      (drawn.includes(step) ? drawn.filter((other) => other !== step) : [...drawn, step]).map((to) => to.index),
    );
  const isSampled = steps.some(({ phase }) => countsOf(phase).length > 2);

  return (
    <>
      <StatusLine shown={shown}>
        <span className={styles.remark}>
          {steps.length > 0 && !isSampled && "Too short to sample, so these are averages. "}
          {!picked && steps.length > drawn.length && `The ${drawn.length} busiest steps are drawn.`}
        </span>
      </StatusLine>
      {steps.length === 0 ? (
        <Empty icon={ChartLine} title={goesOn(shown.run.status) ? "No rows yet" : "No rows have moved"} />
      ) : (
        <div className={styles.graph}>
          <Plot data={data} colours={colours} onPoint={setPoint} />
          <div role="group" aria-label="Steps in the graph" className={styles.legend}>
            <h3>{point === null ? "Rows per second, on average" : "Rows per second, at the pointer"}</h3>
            {steps.map((step) => {
              const { index, phase, depth, part } = step;
              const line = drawn.indexOf(step);
              const rate = point === null ? phase.seconds > 0 && rowsOf(step) / phase.seconds : series[line]?.[point];
              const name = depth > 1 && part !== undefined ? `${part} › ${phase.name}` : phase.name;
              const style = { "--line-colour": line < 0 ? "transparent" : `var(--${colours[line]})` } as CSSProperties;
              return (
                <label key={index} title={name} style={style}>
                  <input type="checkbox" aria-label={name} checked={line >= 0} onChange={() => toggle(step)} />
                  <span>{name}</span>
                  <span>{typeof rate === "number" && short(rate)}</span>
                </label>
              );
            })}
          </div>
        </div>
      )}
    </>
  );
}

export function GraphPanel(): ReactNode {
  return <RunPanel icon={ChartLine} promise="each step's rows per second over time" content={Graph} />;
}
