// Reads and writes a Kettle `rule`, as toolkit/expr/src/rule has it.

import type { JsonValue } from "../api/types";
import { isTable } from "../forms/values";
import { asGroup, BLANK, EMPTY, isGroup, isUntouched, negated, NO_VALUE, splitList, takesValue, TESTS } from "./tree";
import { valuesOf, type Condition, type Group, type Join, type Test, type ValueType } from "./tree";

type Rule = Record<string, JsonValue>;

const TYPES: ValueType[] = ["number", "big-number", "boolean", "date", "timestamp"];

const textOf = (value: JsonValue | undefined): string | null => (typeof value === "string" ? value : null);

function shown(value: string, type: ValueType): string {
  if (type === "boolean") return String(/^(y|yes|true|1)$/i.test(value.trim()));
  if (type !== "date" && type !== "timestamp") return value;
  return value.replaceAll("/", "-").replace(/( 00:00:00)?(\.0+)?$/, "");
}

/** Under Kettle's default masks. */
function stored(text: string, type: ValueType): string {
  if (type === "boolean") return text === "true" ? "Y" : "N";
  if (type !== "date" && type !== "timestamp") return text;
  const zero = type === "date" ? "0000/00/00 00:00:00.000" : "0000/00/00 00:00:00.000000000";
  return text.replaceAll("-", "/") + zero.slice(text.length);
}

function readTest(rule: Rule): Test {
  const test = TESTS.find((known) => known === rule.test) ?? "equal";
  const row = { ...BLANK, field: textOf(rule.field) ?? "", test, not: rule.not === true };
  const [other, value] = [textOf(rule["other-field"]), textOf(rule.value)];
  if (!takesValue(test) || other === NO_VALUE) return row;
  if (other !== null) return { ...row, other };
  if (value === null && test === "equal") return { ...row, test: "null" };
  const type = rule.type === "integer" ? "number" : (TYPES.find((known) => known === rule.type) ?? "string");
  const spelt = Object.fromEntries(Object.entries(rule).filter(([key]) => ["value", "type", "mask"].includes(key)));
  if (value === null) return { ...row, spelt };
  return test === "in-list"
    ? { ...row, spelt, values: splitList(value) }
    : { ...row, spelt, type, values: [shown(value, type)] };
}

/** A rule's joins apply from the left, so each change of join closes a group around all that came before. */
function read(rule: Rule): Condition {
  const [first, ...others] = Array.isArray(rule.group) ? rule.group.filter(isTable) : [];
  if (!first) return readTest(rule);
  let group: Group = { join: "and", not: false, items: [read(first)] };
  for (const next of others) {
    const join: Join = next.join === "or" || next.join === "xor" ? next.join : "and";
    const before = join === group.join || group.items.length === 1 ? group.items : [group];
    group = { join, not: false, items: [...before, read(next)] };
  }
  return negated(group, rule.not === true);
}

export const readRule = (rule: unknown): Group =>
  isTable(rule) && Object.keys(rule).length > 0 ? asGroup(read(rule)) : EMPTY;

function operandOf(row: Test): Rule {
  if (!takesValue(row.test)) return {};
  if (row.other !== null) return { "other-field": row.other };
  if (row.spelt) return row.spelt;
  const values = valuesOf(row);
  // A rule with no value would test for null, so it names a field that there is not.
  if (!values?.[0]) return { "other-field": NO_VALUE };
  if (row.test === "in-list") return { value: values.map((item) => item.replaceAll(";", "\\;")).join(";") };
  if (row.type === "string") return { value: values[0] };
  const isWhole = row.type === "number" && /^-?\d{1,18}$/.test(values[0]);
  return { value: stored(values[0], row.type), type: isWhole ? "integer" : row.type };
}

function write(condition: Condition): Rule {
  const not: Rule = condition.not ? { not: true } : {};
  if (!isGroup(condition)) {
    const { field, test } = condition;
    return { ...not, ...(field !== "" && { field }), ...(test !== "equal" && { test }), ...operandOf(condition) };
  }
  const { join, items } = condition;
  if (items.length === 1 && items[0]) return write(negated(items[0], condition.not));
  return {
    ...not,
    group: items.map((item, index) => ({ ...(index > 0 && join !== "and" && { join }), ...write(item) })),
  };
}

export const writeRule = (condition: Group): Rule | null => (isUntouched(condition) ? null : write(condition));
