// The tests that the builder offers for each type of field.

import type { Field } from "../api/types";
import { isAmong, takesValue, TEXT_TESTS, valueTypeOf, type Test, type TestName, type ValueType } from "./tree";

export interface Operator {
  test: TestName;
  not: boolean;
  label: string;
}

/** Each test's label, and that of its opposite. */
const LABELS: Record<TestName, [string, string]> = {
  equal: ["=", "≠"],
  less: ["<", "not <"],
  "less-or-equal": ["≤", "not ≤"],
  greater: [">", "not >"],
  "greater-or-equal": ["≥", "not ≥"],
  null: ["is null", "is not null"],
  contains: ["contains", "does not contain"],
  "starts-with": ["starts with", "does not start with"],
  "ends-with": ["ends with", "does not end with"],
  matches: ["matches", "does not match"],
  like: ["is like", "is not like"],
  "in-list": ["in list", "not in list"],
  always: ["always", "never"],
};

export const operatorOf = (test: TestName, not: boolean): Operator => ({ test, not, label: LABELS[test][not ? 1 : 0] });

const bothWays = (...tests: TestName[]): Operator[] =>
  tests.flatMap((test) => [operatorOf(test, false), operatorOf(test, true)]);

const ORDER = (["less", "less-or-equal", "greater", "greater-or-equal"] as const).map((test) =>
  operatorOf(test, false),
);

/** A field that is not known may be of any type. */
export function operatorsFor(field: Field | undefined, isRule: boolean): Operator[] {
  if (field?.type === "binary") return bothWays("null");
  if (field?.type === "boolean") return bothWays("equal", "null");
  const isText = !field || field.type === "string";
  // A rule holds its list against the field's text, whose form the user cannot see.
  const ofList = isText || !isRule ? bothWays("in-list") : [];
  return [...bothWays("equal"), ...ORDER, ...bothWays("null"), ...ofList, ...(isText ? bothWays(...TEXT_TESTS) : [])];
}

/** A null pattern would give neither true nor false, so patterns are typed. */
export const takesField = (test: TestName): boolean =>
  takesValue(test) && !isAmong(["in-list", "matches", "like"], test);

/** The type of what the user types. A rule holds the items of a list against the field's text. */
export function typeFor(row: Test, field: Field | undefined, isRule: boolean): ValueType {
  if (isAmong(TEXT_TESTS, row.test) || (isRule && row.test === "in-list")) return "string";
  return field ? valueTypeOf(field) : row.type;
}

export function areComparable(one: Field, other: Field): boolean {
  const family = ({ type }: Field): string =>
    ["integer", "big-number"].includes(type) ? "number" : type === "timestamp" ? "date" : type;
  return family(one) === family(other);
}
