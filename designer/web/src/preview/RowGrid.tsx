// Previewed rows, under a header that sums up each column.

import { useMemo, type ReactNode } from "react";
import type { Column, Preview } from "../api/types";
import { Grid, type GridColumn } from "../ui/Grid";
import { Popover } from "../ui/Popover";
import { ChangeMark } from "./ChangeMark";
import { ColumnDetails, nullShare } from "./ColumnDetails";
import styles from "./RowGrid.module.css";
import { isNumeric, TypeMark, typeTitle } from "./TypeMark";

/** The width of a column follows the values of so many rows. */
const MEASURED_ROWS = 50;

interface RowGridProps {
  node: string;
  output: string | null;
  preview: Preview;
}

export function RowGrid({ node, output, preview }: RowGridProps): ReactNode {
  const columns = useMemo(
    () =>
      marked(preview.columns).map((column, index): GridColumn => {
        const details = <ColumnDetails node={node} output={output} column={column} />;
        return {
          key: `${index} ${column.field.name}`,
          header: <Header column={column} details={details} />,
          width: widthOf(column),
          alignRight: isNumeric(column.field.type),
          className: styles[column.field.change],
        };
      }),
    [node, output, preview],
  );
  const value = (row: number, column: number): string | null => preview.columns[column]?.values[row] ?? null;
  return (
    <Grid
      label="Rows"
      numbered
      headerHeight={50}
      columns={columns}
      rows={preview.rows}
      cell={(row, column) => <Value value={value(row, column)} />}
      copied={(row, column) => value(row, column) ?? ""}
    />
  );
}

/** Where all columns are new, as in a source, the mark says nothing. */
function marked(columns: Column[]): Column[] {
  if (columns.some(({ field }) => field.change !== "new")) return columns;
  return columns.map((column) => ({ ...column, field: { ...column.field, change: "kept" } }));
}

/** A value on one line, in which a null and an empty text can be told from any other. */
export function Value({ value }: { value: string | null }): ReactNode {
  if (!value) return <span className={styles.absent}>{value === null ? "null" : "empty"}</span>;
  return (
    <span title={value.length > 30 ? value : undefined}>{value.replace(/\r\n?|\n/g, "↵").replaceAll("\t", "→")}</span>
  );
}

function widthOf({ field, values, nulls }: Column): number {
  const longest = Math.max(0, ...values.slice(0, MEASURED_ROWS).map((value) => value?.length ?? 0));
  const header =
    42 +
    7.6 * field.name.length +
    1.6 * field.name.replace(/\P{Lu}/gu, "").length +
    { kept: 0, new: 40, changed: 66 }[field.change];
  return Math.round(Math.min(340, Math.max(nulls > 0 ? 180 : 124, header, 22 + 7.2 * longest)));
}

function Header({ column, details }: { column: Column; details: ReactNode }): ReactNode {
  const { field, histogram, nulls } = column;
  const most = Math.max(...histogram.map(({ count }) => count));
  return (
    <Popover label={`Field ${field.name}`} content={details}>
      <button type="button" className={styles.header}>
        <span className={styles.name}>
          <TypeMark type={field.type} />
          <b>{field.name}</b>
          <ChangeMark change={field.change} />
        </span>
        <span className={styles.figures}>
          <span>
            {typeTitle(field.type)}
            {nulls > 0 && <span className={styles.nulls}> · {nullShare(column)} null</span>}
          </span>
          <span aria-hidden className={styles.histogram}>
            {histogram.map(({ count }, index) => (
              <i key={index} style={{ height: `${(100 * count) / most}%` }} />
            ))}
          </span>
        </span>
      </button>
    </Popover>
  );
}
