// A condition as the builder shows it. It is kept as Rhai, or as a Kettle `rule`, whose names for tests it shares.

import type { Field, JsonValue } from "../api/types";

export type Join = "and" | "or" | "xor";

export const COMPARISONS = ["equal", "less", "less-or-equal", "greater", "greater-or-equal"] as const;
export const TEXT_TESTS = ["contains", "starts-with", "ends-with", "matches", "like"] as const;
export const TESTS = [...COMPARISONS, ...TEXT_TESTS, "in-list", "null", "always"] as const;
export type TestName = (typeof TESTS)[number];

export type ValueType = "string" | "number" | "big-number" | "boolean" | "date" | "timestamp";

export interface Test {
  /** Empty until it is chosen. */
  field: string;
  test: TestName;
  not: boolean;
  /** The field that it is held against, or null if that is `values`. */
  other: string | null;
  /** As they were typed. Only a list has more than one. */
  values: string[];
  type: ValueType;
  /** How a rule spells the value, for as long as the user leaves that alone. */
  spelt?: Record<string, JsonValue>;
}

export interface Group {
  join: Join;
  not: boolean;
  items: Condition[];
}

export type Condition = Test | Group;

/** As deep as the engine lets a rule nest. */
export const MAX_DEPTH = 24;

/**
 * A part that is not filled in is written as a field of such a name. There is none, so an unfinished condition is a
 * problem of its step, and never some other condition.
 */
export const NO_FIELD = "<choose a field>";
export const NO_VALUE = "<enter a value>";

export const BLANK: Test = { field: "", test: "equal", not: false, other: null, values: [], type: "string" };
export const EMPTY: Group = { join: "and", not: false, items: [BLANK] };

export const isGroup = (condition: Condition): condition is Group => "items" in condition;
export const isAmong = (tests: readonly TestName[], test: TestName): boolean => tests.includes(test);
export const takesValue = (test: TestName): boolean => test !== "null" && test !== "always";

export const asGroup = (condition: Condition): Group =>
  isGroup(condition) ? condition : { join: "and", not: false, items: [condition] };

export const negated = (condition: Condition, not = true): Condition =>
  not ? { ...condition, not: !condition.not } : condition;

export function isUntouched({ items: [first, second] }: Group): boolean {
  return !first || (!second && !isGroup(first) && first.field === "" && first.test !== "always");
}

export function valueTypeOf({ type }: Field): ValueType {
  return type === "integer" ? "number" : type === "binary" ? "string" : (type as ValueType);
}

function isInstant(text: string, digits: number): boolean {
  const form = new RegExp(`^(\\d{4}-\\d\\d-\\d\\d)(?: (\\d\\d:\\d\\d)(:[0-5]\\d(\\.\\d{1,${digits}})?)?)?$`);
  const [, day, time = "00:00"] = form.exec(text) ?? [];
  const instant = new Date(`${day}T${time}Z`);
  // February 30 would roll over into March.
  return !Number.isNaN(instant.getTime()) && instant.toISOString().startsWith(`${day}T${time}`);
}

export function isValid(text: string, type: ValueType): boolean {
  if (type === "string") return text !== "";
  if (type === "boolean") return text === "true" || text === "false";
  if (type === "date" || type === "timestamp") return isInstant(text.trim(), type === "date" ? 3 : 9);
  return /^-?\d+(\.\d+)?$/.test(text.trim());
}

/** The values of a test, unless one is missing or is none of its type. A list may have gaps. */
export function valuesOf({ test, values, type }: Test): string[] | null {
  const given = test === "in-list" ? values.filter((text) => text !== "") : [values[0] ?? ""];
  if (given.length === 0 || !given.every((text) => isValid(text, type))) return null;
  return type === "string" ? given : given.map((text) => text.trim());
}

export function isComplete(condition: Condition): boolean {
  if (isGroup(condition)) return condition.items.every(isComplete);
  const { field, test, other, spelt } = condition;
  if (test === "always") return true;
  const hasOperand = other === null ? spelt !== undefined || valuesOf(condition) !== null : other !== "";
  return field !== "" && (test === "null" || hasOperand);
}

/** The items of Kettle's list, between semicolons. */
export const splitList = (list: string): string[] => list.split(/(?<!\\);/).map((item) => item.replaceAll("\\;", ";"));
