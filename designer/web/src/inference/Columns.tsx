// What the scan has found in each column.

import type { ReactNode } from "react";
import type { Inferred, ScannedColumn } from "../api/types";
import { TypeMark, typeTitle } from "../preview/TypeMark";
import { Select } from "../ui/controls";
import { Grid, type GridColumn } from "../ui/Grid";
import styles from "./FieldsDialog.module.css";
import { columnKey, textOf, typeIn, type Options } from "./proposal";

const TYPES = ["string", "integer", "number", "big-number", "boolean", "date", "timestamp", "binary"];

const HEADERS: GridColumn[] = [
  { key: "name", header: "Field", width: 136 },
  { key: "type", header: "Type", width: 136 },
  { key: "mask", header: "Mask", width: 200 },
  { key: "nulls", header: "Nulls", width: 60, alignRight: true },
  { key: "min", header: "Min", width: 110 },
  { key: "max", header: "Max", width: 110 },
  { key: "length", header: "Length", width: 64, alignRight: true },
  { key: "examples", header: "Examples", width: 184 },
];

interface Props {
  found: Inferred;
  /** Those of the columns, with what the user has decided. */
  fields: Options[];
  onType: (column: string, type: string) => void;
}

export function Columns({ found: { columns, questions }, fields, onType }: Props): ReactNode {
  const asked = new Set(questions.map(({ column }) => column));
  const cell = (row: number, across: number): ReactNode => {
    const [column, field] = [columns[row], fields[row]];
    if (!column || !field) return null;
    switch (HEADERS[across]?.key) {
      case "name":
        return <b className={styles.name}>{textOf(field, "name")}</b>;
      case "type":
        return (
          <TypeChoice
            column={column}
            field={field}
            isAsked={asked.has(row)}
            onChange={(type) => onType(columnKey(column, row), type)}
          />
        );
      case "mask":
        return <Mask field={field} />;
      case "nulls":
        return (
          <span className={column.nulls === 0 ? styles.faint : undefined}>{column.nulls.toLocaleString("en")}</span>
        );
      case "min":
        return column.min;
      case "max":
        return column.max;
      case "length":
        return column.length;
      default:
        return (
          <span className={styles.faint} title={column.examples.join("\n")}>
            {column.examples.join("  ·  ")}
          </span>
        );
    }
  };
  return <Grid label="Scan results" columns={HEADERS} rows={columns.length} cell={cell} />;
}

function TypeChoice(props: {
  column: ScannedColumn;
  field: Options;
  /** Its question decides its type. */
  isAsked: boolean;
  onChange: (type: string) => void;
}): ReactNode {
  const { column, field, isAsked, onChange } = props;
  const type = typeIn(field);
  const fitting = new Set([...[column.field, ...column.otherTypes].map(typeIn), ...(isAsked ? [type] : [])]);
  const options = (fits: boolean): ReactNode =>
    TYPES.filter((known) => fitting.has(known) === fits).map((known) => (
      <option key={known} value={known}>
        {typeTitle(known)}
      </option>
    ));
  return (
    <span className={styles.type}>
      <TypeMark type={type} />
      <Select
        aria-label={`Type of ${textOf(field, "name") ?? ""}`}
        aria-invalid={!fitting.has(type)}
        title={isAsked ? "Its question decides" : fitting.has(type) ? undefined : "No mask was found for this type"}
        disabled={isAsked}
        value={type}
        onChange={(event) => onChange(event.target.value)}
      >
        {options(true)}
        <optgroup label="Not found in the sample">{options(false)}</optgroup>
      </Select>
    </span>
  );
}

/** The mask, and what else is needed to read the values. */
function Mask({ field }: { field: Options }): ReactNode {
  const settings = ["decimal", "grouping", "locale", "null-if", "trim"].flatMap((key) => {
    const value = textOf(field, key);
    return value === undefined ? [] : [`${key} “${value}”`];
  });
  const mask = textOf(field, "mask");
  return (
    <span title={[mask ?? [], settings].flat().join("\n")}>
      {mask !== undefined && <code>{mask}</code>} <span className={styles.faint}>{settings.join(" ")}</span>
    </span>
  );
}
