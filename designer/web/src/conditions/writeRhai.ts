// Writes a condition as Rhai, spelt as `samovar convert` spells a Kettle rule.

import { quote, variable } from "../scripts/spelling";
import { isGroup, isUntouched, negated, NO_FIELD, NO_VALUE, valuesOf } from "./tree";
import type { Condition, Group, Test, TestName, ValueType } from "./tree";

export const SIGNS = new Map<TestName, string>([
  ["less", "<"],
  ["less-or-equal", "<="],
  ["greater", ">"],
  ["greater-or-equal", ">="],
]);

/** The functions that make values of the types that have no literal. */
export const MAKERS = new Map<ValueType, string>([
  ["big-number", "to_big_number"],
  ["date", "parse_date"],
  ["timestamp", "parse_timestamp"],
]);

const JOINS = { and: " && ", or: " || ", xor: " ^ " };
const LARGEST_INTEGER = 2n ** 63n - 1n;

function literal(text: string, type: ValueType): string {
  const maker = MAKERS.get(type);
  if (maker) return `${maker}(${quote(text)})`;
  if (type === "string") return quote(text);
  const isTooLarge = /^-?\d+$/.test(text) && BigInt(text.replace("-", "")) > LARGEST_INTEGER;
  return isTooLarge ? `${text}.0` : text;
}

function ofTest(row: Test): string {
  const { test, not, other, type } = row;
  const field = variable(row.field || NO_FIELD);
  const values = valuesOf(row)?.map((text) => literal(text, type)) ?? [variable(NO_VALUE)];
  const operand = other === null ? values.join(", ") : variable(other || NO_FIELD);
  if (test === "always") return String(!not);
  if (test === "equal" || test === "null") return `${field} ${not ? "!=" : "=="} ${test === "null" ? "()" : operand}`;
  const sign = SIGNS.get(test);
  if (!sign && test !== "in-list") return `${not ? "!" : ""}${field}.${test.replace("-", "_")}(${operand})`;
  const text = sign ? `${field} ${sign} ${operand}` : `${field} in [${operand}]`;
  return not ? `!(${text})` : text;
}

function write(condition: Condition, isInner: boolean): string {
  if (!isGroup(condition)) return ofTest(condition);
  const { join, not, items } = condition;
  if (items.length === 1 && items[0]) return write(negated(items[0], not), isInner);
  const text = items.map((item) => write(item, true)).join(JOINS[join]);
  return not ? `!(${text})` : isInner ? `(${text})` : text;
}

export const writeRhai = (condition: Group): string => (isUntouched(condition) ? "" : write(condition, false));
