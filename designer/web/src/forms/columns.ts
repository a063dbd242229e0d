// The columns of a grid, for each kind of list.

import type { JsonValue } from "../api/types";
import { TEXT, type Option, type Shape } from "./shape";
import { spell } from "./spelling";
import { isTable, listOf, tableOf, valueAt, withKey, type Table, type Value } from "./values";
import { inWords } from "./words";

export interface Column {
  /** What follows the row in the path of a cell, such as `.mask` or `[2]`. */
  key: string;
  title: string;
  shape: Shape;
  read: (row: Value) => Value;
  /** `row` is undefined if it is new. */
  write: (row: Value, cell: Value) => JsonValue;
}

export function onlyColumn(title: string, shape: Shape): Column {
  return { key: "", title, shape, read: (row) => row, write: (_, cell) => cell ?? "" };
}

/** For rows that are lists. `headings` are names, or tables with a `name`. */
export function cellColumns(cell: Shape, headings: JsonValue[], rows: JsonValue[]): Column[] {
  const length = rows.reduce<number>((most, row) => Math.max(most, listOf(row).length), headings.length || 1);
  return Array.from({ length }, (_, place) => ({
    key: `[${place}]`,
    title: spell(isTable(headings[place]) ? valueAt(headings[place], "name") : headings[place]) || `Cell ${place + 1}`,
    shape: { ...cell, about: "", hint: "" },
    read: (row) => listOf(row)[place],
    write: (row, value) => {
      const cells = listOf(row);
      const filled = Array.from({ length: Math.max(cells.length, place + 1) }, (_, at) => cells[at] ?? "");
      return filled.with(place, value ?? "");
    },
  }));
}

/** Rows as tables, in a list in which a bare text may also stand for one of the options. */
export interface RowTables {
  open: (row: Value) => Table;
  close: (table: Value) => JsonValue;
}

export function rowTables({ options = [], text }: Shape): RowTables {
  const short = (options.find(({ shape }) => shape.hint !== "") ?? options[0])?.key ?? "";
  return {
    open: (row) => (typeof row === "string" ? { [short]: row } : tableOf(row)),
    close: (table) => {
      const name = valueAt(table, short);
      return text && typeof name === "string" && Object.keys(tableOf(table)).length === 1 ? name : tableOf(table);
    },
  };
}

export function optionColumn({ key, shape }: Option, { open, close }: RowTables): Column {
  return {
    key: `.${key}`,
    title: inWords(key),
    shape,
    read: (row) => valueAt(open(row), key),
    write: (row, cell) => close(withKey(open(row), key, cell)),
  };
}

/** An option of a table that only the page knows. */
export function ownOption(key: string, about: string, shape: Partial<Shape> = {}): Option {
  return { key, required: false, shape: { ...TEXT, about, everyday: true, ...shape } };
}
