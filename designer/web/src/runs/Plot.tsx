// Lines of rows per second over time, drawn by uPlot.

import { useEffect, useRef, useSyncExternalStore, type ReactNode } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { duration, INTERVALS, short } from "./figures";
import styles from "./GraphPanel.module.css";
import { ceiling } from "./rates";

const DARK = matchMedia("(prefers-color-scheme: dark)");

function onThemeChange(notify: () => void): () => void {
  const observer = new MutationObserver(notify);
  observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  DARK.addEventListener("change", notify);
  return () => {
    observer.disconnect();
    DARK.removeEventListener("change", notify);
  };
}

const theme = (): string => `${document.documentElement.dataset.theme} ${DARK.matches}`;

/** A canvas knows no variables of CSS, so an element has to work them out. */
function colour(element: HTMLElement, token: string): string {
  element.style.color = `var(--${token})`;
  return getComputedStyle(element).color;
}

interface PlotProps {
  data: uPlot.AlignedData;
  /** For each line, the name of a colour of the theme. */
  colours: string[];
  /** Is told the position of the time under the pointer. */
  onPoint: (index: number | null) => void;
}

export function Plot({ data, colours, onPoint }: PlotProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [look, tokens] = [useSyncExternalStore(onThemeChange, theme), colours.join(" ")];

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    const axis = {
      stroke: colour(element, "text-faint"),
      font: `11px ${getComputedStyle(element).fontFamily}`,
      grid: { stroke: colour(element, "line"), width: 1 },
      ticks: { show: false },
    };
    const line = (token: string): uPlot.Series => ({
      stroke: colour(element, token),
      width: 1.5,
      points: { show: false },
    });
    const made = new uPlot(
      {
        ...size(),
        padding: [12, 28, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: false, y: false }, points: { size: 6 } },
        scales: {
          x: { time: false },
          y: { range: ({ data }) => [0, ceiling(data.slice(1).map((line) => [...line]))] },
        },
        axes: [
          { ...axis, size: 26, space: 90, incrs: INTERVALS, values: (_plot, times) => times.map(duration) },
          { ...axis, size: 52, values: (_plot, counts) => counts.map(short) },
        ],
        series: [{}, ...tokens.split(" ").filter(Boolean).map(line)],
        hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
      },
      undefined,
      element,
    );
    plot.current = made;
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [look, tokens, onPoint]);
  useEffect(() => plot.current?.setData(data), [data, look, tokens, onPoint]);

  return <div ref={frame} role="img" aria-label="Rows per second over time" className={styles.plot} />;
}
