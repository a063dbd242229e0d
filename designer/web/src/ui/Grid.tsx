// A read-only table that draws only the rows and columns in view.

import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useEffect, useId, useRef, useState, type KeyboardEvent, type PointerEvent, type ReactNode } from "react";
import styles from "./Grid.module.css";

const ROW_HEIGHT = 26;
const LEAST_WIDTH = 48;

export interface GridColumn {
  /** A width that the user has set stays with this. */
  key: string;
  header: ReactNode;
  width: number;
  alignRight?: boolean;
  className?: string;
}

interface GridProps {
  label: string;
  columns: GridColumn[];
  rows: number;
  cell: (row: number, column: number) => ReactNode;
  headerHeight?: number;
  /** Puts each row's number before it. */
  numbered?: boolean;
  rowClass?: (row: number) => string | undefined;
  /** A click on a cell, or Enter. */
  onPick?: (row: number, column: number) => void;
  /** What Mod+C copies of a cell, if that is not its text as shown. */
  copied?: (row: number, column: number) => string;
}

export function Grid(props: GridProps): ReactNode {
  const { label, columns, rows, cell, headerHeight = 30, numbered, rowClass, onPick, copied } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [widths, setWidths] = useState<ReadonlyMap<string, number>>(new Map());
  const [cursor, setCursor] = useState<[number, number] | null>(null);
  const gutter = numbered ? 20 + 7 * String(rows).length : 0;
  const widthOf = (column?: GridColumn): number => (column ? (widths.get(column.key) ?? column.width) : 0);

  const down = useVirtualizer({
    count: rows,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: headerHeight,
    scrollPaddingStart: headerHeight,
    overscan: 6,
  });
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => widthOf(columns[index]),
    paddingStart: gutter,
    scrollPaddingStart: gutter,
    overscan: 2,
  });
  const layout = columns.map(widthOf).join();
  useEffect(() => across.measure(), [across, layout]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || rows === 0) return;
    const [row, column] = cursor ?? [-1, 0];
    const mod = event.ctrlKey || event.metaKey;
    if (cursor && event.key === "Enter") return onPick?.(row, column);
    if (cursor && mod && event.key === "c" && getSelection()?.isCollapsed !== false) {
      return void navigator.clipboard.writeText(
        copied?.(row, column) ?? document.getElementById(id)?.textContent ?? "",
      );
    }
    const page = Math.floor((event.currentTarget.clientHeight - headerHeight) / ROW_HEIGHT);
    const moves: Partial<Record<string, [number, number]>> = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: mod ? [0, column] : [row, 0],
      End: mod ? [rows, column] : [row, columns.length],
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    const within = (index: number, count: number): number => Math.max(0, Math.min(index, count - 1));
    const to: [number, number] = [within(move[0], rows), within(move[1], columns.length)];
    setCursor(to);
    down.scrollToIndex(to[0]);
    across.scrollToIndex(to[1]);
  };

  const resize = (event: PointerEvent<HTMLElement>, column: GridColumn): void => {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const left = event.currentTarget.parentElement?.getBoundingClientRect().left ?? 0;
    setWidths(new Map(widths).set(column.key, Math.max(LEAST_WIDTH, Math.round(event.clientX - left))));
  };

  const shown = across.getVirtualItems().flatMap(({ index, start, size }) => {
    const column = columns[index];
    if (!column) return [];
    const className = clsx(styles.cell, column.alignRight && styles.right, column.className);
    return [{ index, column, place: { "aria-colindex": index + 1, className, style: { left: start, width: size } } }];
  });

  return (
    <div
      ref={scroller}
      role="grid"
      aria-label={label}
      aria-rowcount={rows + 1}
      aria-colcount={columns.length}
      aria-activedescendant={cursor ? id : undefined}
      tabIndex={0}
      className={styles.grid}
      onKeyDown={onKeyDown}
    >
      <div className={styles.sheet} style={{ width: across.getTotalSize(), height: down.getTotalSize() }}>
        <div role="row" aria-rowindex={1} className={styles.header} style={{ height: headerHeight }}>
          {numbered && <span aria-hidden className={styles.number} style={{ width: gutter }} />}
          {shown.map(({ column, place }) => (
            <div key={column.key} role="columnheader" {...place}>
              {column.header}
              <span
                className={styles.grip}
                onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
                onPointerMove={(event) => resize(event, column)}
              />
            </div>
          ))}
        </div>
        {down.getVirtualItems().map(({ index: row, start }) => (
          <div
            key={row}
            role="row"
            aria-rowindex={row + 2}
            className={clsx(styles.row, onPick && styles.pickable, rowClass?.(row))}
            style={{ top: start, height: ROW_HEIGHT }}
          >
            {numbered && (
              <span aria-hidden className={styles.number} style={{ width: gutter }}>
                {row + 1}
              </span>
            )}
            {shown.map(({ index, column, place }) => {
              const isCursor = cursor?.[0] === row && cursor[1] === index;
              const pick = (): void => {
                setCursor([row, index]);
                onPick?.(row, index);
              };
              return (
                <div
                  key={column.key}
                  role="gridcell"
                  id={isCursor ? id : undefined}
                  aria-selected={isCursor}
                  onClick={pick}
                  {...place}
                >
                  {cell(row, index)}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
