// Changes to the values of options. They copy what they change, and take any text as a key.

import type { JsonValue } from "../api/types";

/** Undefined stands for a key that is not set. */
export type Value = JsonValue | undefined;
export type Table = { [key in string]: JsonValue };

/** Applies `update` to a value as it is at that moment. Typing gives a `group`, as `edit` asks. */
export type Change = (update: (old: Value) => Value, group?: string) => void;

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isSet = (value: Value): value is NonNullable<JsonValue> => value !== undefined && value !== null;

export const tableOf = (value: Value): Table => (isTable(value) ? value : {});
export const listOf = (value: Value): JsonValue[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Value): string => (typeof value === "string" ? value : "");

export const valueAt = (table: Value, key: string): Value =>
  isTable(table) && Object.hasOwn(table, key) ? table[key] : undefined;

export const same = (one: Value, other: Value): boolean =>
  one === other || JSON.stringify(one) === JSON.stringify(other);

export function withKey(table: Value, key: string, value: Value): Table {
  if (valueAt(table, key) === value) return tableOf(table);
  if (value !== undefined) return { ...tableOf(table), [key]: value };
  return Object.fromEntries(Object.entries(tableOf(table)).filter(([other]) => other !== key));
}

/** A list or a table with nothing in it is left out of the file. */
export const unlessEmpty = (value: Table | JsonValue[]): Value => (Object.keys(value).length > 0 ? value : undefined);

export const changeOfKey =
  (change: Change, key: string): Change =>
  (update, group) =>
    change((table) => unlessEmpty(withKey(table, key, update(valueAt(table, key)))), group);

export function moved<T>(list: T[], from: number, to: number): T[] {
  return list.toSpliced(from, 1).toSpliced(to, 0, ...list.slice(from, from + 1));
}

/** Rows of cells after their columns have changed. A column that is moved or deleted takes its cells with it. */
export function followColumns(rows: JsonValue[], before: JsonValue[], after: JsonValue[]): JsonValue[] {
  const order = after.map((column) => before.indexOf(column));
  if (order.includes(-1) || after.length === 0) return rows;
  return rows.map((row) =>
    Array.isArray(row) ? [...order.map((place) => row[place] ?? ""), ...row.slice(before.length)] : row,
  );
}
