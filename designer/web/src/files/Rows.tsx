// A list of any length, with a cursor that the keyboard moves.

import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, type ComponentProps, type KeyboardEvent, type ReactNode } from "react";
import styles from "./files.module.css";

const HEIGHT = 28;
const PAGE = 10;

interface RowsProps<T> extends Omit<ComponentProps<"div">, "children"> {
  id: string;
  rows: T[];
  /** It is -1 while it is on no row. */
  cursor: number;
  children: (row: T, index: number) => ComponentProps<"div">;
}

export const rowId = (list: string, index: number): string | undefined => (index < 0 ? undefined : `${list}-${index}`);

/** Where a key takes the cursor, if it is one that moves it. Home and End are left to a text field. */
export function moved(event: KeyboardEvent, cursor: number, count: number): number | undefined {
  const ends = event.target instanceof HTMLInputElement ? {} : { Home: -count, End: count };
  const steps: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, ...ends };
  const by = event.altKey ? undefined : steps[event.key];
  return by === undefined ? undefined : Math.min(Math.max(cursor + by, 0), count - 1);
}

export function Rows<T>({ id, rows, cursor, children, ...rest }: RowsProps<T>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => HEIGHT,
    overscan: 12,
  });
  useEffect(() => {
    if (cursor >= 0) virtual.scrollToIndex(cursor);
  }, [cursor, virtual]);
  return (
    <div
      ref={scroller}
      id={id}
      tabIndex={0}
      aria-activedescendant={rowId(id, cursor)}
      className={styles.rows}
      {...rest}
    >
      <div role="none" style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          if (row === undefined) return null;
          const { style, ...props } = children(row, index);
          const place = { ...style, top: start, height: HEIGHT };
          return <div key={index} id={rowId(id, index)} data-cursor={index === cursor} style={place} {...props} />;
        })}
      </div>
    </div>
  );
}
