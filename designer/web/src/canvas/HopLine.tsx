// The line of a hop, and that of one which is being drawn.

import { ViewportPortal, type EdgeProps } from "@xyflow/react";
import clsx from "clsx";
import type { ReactNode } from "react";
import { cornerOf, TILE } from "../model/geometry";
import { AFTER, findNode } from "../model/hops";
import { useDrawing } from "../state/tabs";
import { useGesture } from "./gesture";
import styles from "./HopLine.module.css";
import type { HopItem } from "./items";
import { pointOn, route, type Route } from "./route";
import { toneOf } from "./ways";

export function HopLine({ id, data, selected, sourceX, sourceY, targetX, targetY }: EdgeProps<HopItem>): ReactNode {
  const isSplitting = useGesture(({ splitting }) => splitting === id);
  if (!data) return null;
  const { hop, from, to, label, lane, isOff } = data;
  const curve = route({ corner: [sourceX, sourceY], name: from }, { corner: [targetX, targetY], name: to }, lane);
  const [x, y] = pointOn(curve, 0.5);
  const width = label.length * 5.4 + 12;
  const states = [
    (selected || isSplitting) && styles.selected,
    isOff && styles.off,
    hop.input === AFTER && styles.after,
  ];
  return (
    <g className={clsx(styles.hop, styles[toneOf(hop)], states)}>
      <path d={pathOf(curve)} className={styles.reach} />
      <Arrow curve={curve} />
      {label && (
        <g transform={`translate(${x} ${y})`} className={styles.label}>
          <rect x={-width / 2} y={-8} width={width} height={16} rx={8} />
          <text>{label}</text>
        </g>
      )}
    </g>
  );
}

const pathOf = ([start, ...rest]: Route): string => `M${start.join()}C${rest.join(" ")}`;

function Arrow({ curve }: { curve: Route }): ReactNode {
  const [[x, y], [beforeX, beforeY]] = [curve[3], pointOn(curve, 0.96)];
  const degrees = (Math.atan2(y - beforeY, x - beforeX) * 180) / Math.PI;
  return (
    <>
      <path d={pathOf(curve)} className={styles.line} />
      <path d="M0.5 0L-6.5 -3.5V3.5Z" transform={`translate(${x} ${y}) rotate(${degrees})`} className={styles.head} />
    </>
  );
}

export function Wire(): ReactNode {
  const [wire, drawing] = [useGesture(({ wire }) => wire), useDrawing()];
  const from = wire && findNode(drawing, wire.from);
  if (!wire || !from || wire.over === from.id) return null;
  const over = wire.over === undefined ? undefined : findNode(drawing, wire.over);
  const [x, y] = wire.to;
  const end = {
    corner: over ? cornerOf(over) : ([x - TILE / 2, y - TILE / 2] as [number, number]),
    name: over?.name ?? "",
  };
  const curve = route({ corner: cornerOf(from), name: from.name }, end, 0);
  if (!over) curve[3] = wire.to;
  return (
    <ViewportPortal>
      <svg className={clsx(styles.wire, styles.hop, styles.selected)} aria-hidden>
        <Arrow curve={curve} />
      </svg>
    </ViewportPortal>
  );
}
