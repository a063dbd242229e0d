// A table with keys of the user's own, as a grid with a row for each.

import { useState, type ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { ownOption } from "./columns";
import type { Slot } from "./form";
import styles from "./forms.module.css";
import { ListControl } from "./ListControl";
import { TEXT, UNKNOWN, type Option } from "./shape";
import { listOf, same, tableOf, textOf, unlessEmpty, valueAt, withKey } from "./values";
import type { Change, Table, Value } from "./values";

/** How the value under a name is spread over the other columns. */
export interface Spread {
  options: Option[];
  toRow: (value: JsonValue) => Table;
  fromRow: (row: Table) => JsonValue;
  refusal?: (row: Table) => string | undefined;
}

export function MapControl(props: Slot & { id: string; spread?: Spread }): ReactNode {
  const { shape, value, change, spread = inOneColumn(props) } = props;
  // A table cannot hold a row that has no name yet, or the name of another, so the rows are kept here meanwhile.
  const [draft, setDraft] = useState<{ rows: JsonValue[]; value: Value; refusal?: string }>();
  const current = draft && same(draft.value, value) ? draft : undefined;
  const rows = current?.rows ?? Object.entries(tableOf(value)).map(([name, one]) => ({ ...spread.toRow(one), name }));

  const changeRows: Change = (update, group) => {
    const next = listOf(update(rows));
    const named = next.map((row) => ({ name: textOf(valueAt(row, "name")), row: withKey(row, "name", undefined) }));
    const entries = named.filter(({ name }) => name !== "");
    const twice = entries.find(({ name }, index) => entries.findIndex((other) => other.name === name) < index);
    const refusal = twice
      ? `Two rows are named ${twice.name}.`
      : entries.map(({ row }) => spread.refusal?.(row)).find(Boolean);
    const written = ({ name, row }: (typeof entries)[number]): [string, JsonValue] => {
      const old = valueAt(value, name);
      return [name, old !== undefined && same(spread.toRow(old), row) ? old : spread.fromRow(row)];
    };
    const table = refusal ? value : unlessEmpty(Object.fromEntries(entries.map(written)));
    setDraft({ rows: next, value: table, refusal });
    if (!same(table, value)) change(() => table, group);
  };

  const items = { ...UNKNOWN, options: [ownOption("name", ""), ...spread.options] };
  return (
    <>
      <ListControl {...props} shape={{ ...shape, items }} value={rows} change={changeRows} />
      {current?.refusal && (
        <p role="alert" className={styles.problem}>
          {current.refusal} Changes to these rows wait until that is mended.
        </p>
      )}
    </>
  );
}

function inOneColumn({ shape: { values = TEXT } }: Slot): Spread {
  return {
    options: [ownOption("value", values.about, { ...values, everyday: true })],
    toRow: (value) => ({ value }),
    fromRow: (row) => row.value ?? (values.items ? [] : values.text ? "" : {}),
  };
}
