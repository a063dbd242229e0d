// A grid whose cells are controls. Typing in its last, empty row adds one. Only the rows in view exist.

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { Ellipsis, GripVertical, Plus, X } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { ClipboardEvent, CSSProperties, DragEvent, KeyboardEvent, ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { Button } from "../ui/Button";
import { counted } from "../ui/counts";
import { Popover } from "../ui/Popover";
import { toast } from "../ui/toasts";
import type { Column } from "./columns";
import styles from "./EditGrid.module.css";
import { rowOf, useForm, type Slot } from "./form";
import { PathButtons } from "./PathButtons";
import { isToDo } from "./Problems";
import { isCheckbox, Scalar } from "./Scalar";
import { pastedRows, readPasted } from "./spelling";
import { moved } from "./values";
import { unwrapped } from "./words";

const ROW_HEIGHT = 28;
const MAX_PASTED_ROWS = 10_000;

export interface GridProps {
  path: string;
  label: string;
  rows: JsonValue[];
  change: (update: (rows: JsonValue[]) => JsonValue[], group?: string) => void;
  columns: Column[];
  /** The form of a whole row, and whether that holds more than the columns show. */
  details?: (index: number) => ReactNode;
  hasMore?: (index: number) => boolean;
  wide?: boolean;
  /** More buttons for its foot. */
  children?: ReactNode;
}

export function EditGrid(props: GridProps): ReactNode {
  const { path, label, rows, change, columns, details, hasMore, wide, children } = props;
  const { wanted, problems } = useForm();
  const scroller = useRef<HTMLDivElement>(null);
  const [target, setTarget] = useState<{ row: number; column: number }>();
  const [focusedRow, setFocusedRow] = useState<number>();
  const [drag, setDrag] = useState<{ from: number; to: number }>();

  const kept = [focusedRow, target?.row, drag?.from, rowOf(wanted, path)].filter((row) => row !== undefined);
  const virtual = useVirtualizer({
    count: rows.length + 1,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    initialRect: { width: 0, height: 12 * ROW_HEIGHT },
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), ...kept.filter((row) => row < range.count)])].sort((a, b) => a - b),
  });

  useLayoutEffect(() => {
    const box = scroller.current?.querySelector<HTMLInputElement>(
      `[data-cell="${target?.row} ${target?.column}"] input`,
    );
    box?.focus();
    box?.select();
  }, [target]);

  const goTo = (row: number, column: number): void =>
    setTarget({ row: Math.max(0, Math.min(row, rows.length)), column });
  const remove = (row: number, column: number): void => {
    change((old) => old.toSpliced(row, 1));
    goTo(Math.min(row, rows.length - 1), column);
  };

  const pressed = (event: KeyboardEvent, row: number, column: number): void => {
    const { key, altKey, shiftKey, ctrlKey, metaKey, target: box } = event;
    if (event.defaultPrevented || event.nativeEvent.isComposing || !(box instanceof HTMLInputElement)) return;
    const down = Number(key === "ArrowDown") - Number(key === "ArrowUp");
    const right = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    const edge = right > 0 ? box.value.length : 0;
    const isAtEdge = box.selectionStart === null || (box.selectionStart === edge && box.selectionEnd === edge);
    const next = row * columns.length + column + (shiftKey ? -1 : 1);
    if (ctrlKey || metaKey) return;
    if (altKey && down !== 0) {
      if (Math.max(row, row + down) < rows.length && row + down >= 0) {
        change((old) => moved(old, row, row + down));
        goTo(row + down, column);
      }
    } else if (altKey && key === "Delete" && row < rows.length) remove(row, column);
    else if (altKey && key === "Enter")
      box.closest("[role=row]")?.querySelector<HTMLElement>("[data-details]")?.click();
    else if (altKey) return;
    else if (key === "Enter") goTo(row + (shiftKey ? -1 : 1), row === rows.length - 1 && !shiftKey ? 0 : column);
    else if (down !== 0) goTo(row + down, column);
    else if (right !== 0 && !shiftKey && isAtEdge && columns[column + right]) goTo(row, column + right);
    else if (key === "Tab" && next >= 0 && next < (rows.length + 1) * columns.length) {
      goTo(Math.floor(next / columns.length), next % columns.length);
    } else return;
    event.preventDefault();
  };

  const pasted = (event: ClipboardEvent, row: number, column: number): void => {
    const text = event.clipboardData.getData("text/plain");
    if (text === "\t" || !/[\t\r\n]/.test(text)) return;
    event.preventDefault();
    const lines = pastedRows(text);
    if (lines.length > MAX_PASTED_ROWS) {
      return toast(`At most ${counted(MAX_PASTED_ROWS, "row")} can be pasted. Read more from a file.`, "warning");
    }
    if (lines.some((cells) => cells.slice(columns.length - column).some(Boolean))) {
      toast("The pasted cells beyond the last column were left out.", "warning");
    }
    const fill = (old: JsonValue | undefined, cells: string[]): JsonValue | undefined =>
      cells.reduce((filled, cell, place) => {
        const into = columns[column + place];
        return into ? into.write(filled, readPasted(cell, into.shape)) : filled;
      }, old);
    change((old) => old.toSpliced(row, lines.length, ...lines.map((cells, at) => fill(old[row + at], cells) ?? "")));
  };

  const draggedOver = (event: DragEvent, row: number): void => {
    if (!drag) return;
    event.preventDefault();
    const to = Math.min(row, rows.length - 1);
    if (to !== drag.to) setDrag({ ...drag, to });
  };

  const slotOf = (row: number, column: Column): Slot => ({
    path: `${path}[${row}]${column.key}`,
    label: `${column.title} ${row + 1}`,
    shape: column.shape,
    value: column.read(rows[row]),
    parent: rows[row],
    change: (update, group) =>
      change((old) => old.toSpliced(row, 1, column.write(old[row], update(column.read(old[row])))), group),
  });

  const faulty = new Set(problems.filter((problem) => !isToDo(problem)).map(({ key }) => rowOf(key, path)));
  const widths = columns.map(({ shape, title }, place) =>
    isCheckbox(shape)
      ? `${20 + title.length * 6.2}px`
      : `minmax(${wide ? 130 : place === 0 ? 84 : 72}px, ${place === 0 ? 1.4 : 1}fr)`,
  );
  const layout = { "--columns": `26px ${widths.join(" ")} ${details ? 44 : 24}px` } as CSSProperties;
  return (
    <div className={styles.frame}>
      <div ref={scroller} className={clsx(styles.scroller, wide && styles.wide)}>
        <div role="grid" aria-label={label} aria-rowcount={rows.length + 2} className={styles.grid} style={layout}>
          <div role="row" aria-rowindex={1} className={clsx(styles.row, styles.heading)}>
            <span />
            {columns.map(({ key, title, shape }) => (
              <span key={key} role="columnheader" title={unwrapped(shape.about) || title}>
                {title}
              </span>
            ))}
            <span />
          </div>
          <div role="rowgroup" className={styles.rows} style={{ height: virtual.getTotalSize() }}>
            {virtual.getVirtualItems().map(({ index: row, start }) => (
              <div
                key={row}
                role="row"
                aria-rowindex={row + 2}
                className={clsx(styles.row, row === rows.length && styles.fresh, faulty.has(row) && styles.faulty)}
                style={{ top: start }}
                data-key={`${path}[${row}]`}
                data-drop={drag?.to === row && drag.from !== row ? (row < drag.from ? "above" : "below") : undefined}
                onFocus={() => setFocusedRow(row)}
                onDragOver={(event) => draggedOver(event, row)}
                onDrop={(event) => {
                  if (!drag) return;
                  event.preventDefault();
                  if (drag.from !== drag.to) change((old) => moved(old, drag.from, drag.to));
                }}
              >
                <span
                  role="rowheader"
                  className={styles.handle}
                  title={row < rows.length ? "Drag, or press Alt+↑ or Alt+↓ in a cell, to move the row" : undefined}
                  draggable={row < rows.length}
                  onClick={() => goTo(row, 0)}
                  onDragStart={({ dataTransfer }) => {
                    dataTransfer.setData("application/x-samovar-row", String(row));
                    setDrag({ from: row, to: row });
                  }}
                  onDragEnd={() => setDrag(undefined)}
                >
                  {row < rows.length ? <b>{row + 1}</b> : <Plus aria-hidden />}
                  {row < rows.length && <GripVertical aria-hidden />}
                </span>
                {columns.map((column, place) => {
                  const slot = slotOf(row, column);
                  return (
                    <span
                      key={column.key}
                      role="gridcell"
                      className={styles.cell}
                      data-key={slot.path}
                      data-cell={`${row} ${place}`}
                      onKeyDown={(event) => pressed(event, row, place)}
                      onPaste={(event) => pasted(event, row, place)}
                    >
                      <Scalar {...slot} inGrid placeholder={row < rows.length ? undefined : place ? "" : "Add…"} />
                      <PathButtons {...slot} inGrid />
                    </span>
                  );
                })}
                <span role="gridcell" className={styles.actions}>
                  {row < rows.length && details && (
                    <Popover label={`Row ${row + 1}`} content={<div className={styles.details}>{details(row)}</div>}>
                      <Button
                        look="quiet"
                        icon={Ellipsis}
                        aria-label={`Details of row ${row + 1}`}
                        title="All options of the row (Alt+Enter)"
                        data-details={hasMore?.(row) === true}
                      />
                    </Popover>
                  )}
                  {row < rows.length && (
                    <Button
                      look="quiet"
                      icon={X}
                      aria-label={`Delete row ${row + 1}`}
                      title="Delete the row (Alt+Delete)"
                      onClick={() => remove(row, 0)}
                    />
                  )}
                </span>
              </div>
            ))}
          </div>
        </div>
      </div>
      <div className={styles.foot}>
        <Button look="quiet" icon={Plus} onClick={() => goTo(rows.length, 0)}>
          Add row
        </Button>
        {children}
        {rows.length > 10 && <small>{counted(rows.length, "row")}</small>}
      </div>
    </div>
  );
}
