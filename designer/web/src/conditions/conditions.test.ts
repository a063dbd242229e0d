import fc from "fast-check";
import { expect, test } from "vitest";
import { conditions } from "./arbitrary";
import { readRhai } from "./readRhai";
import { readRule, writeRule } from "./rule";
import { asGroup, BLANK, isComplete, type Group } from "./tree";
import { writeRhai } from "./writeRhai";

const texts = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.stringMatching(/^["\\;<>()&|!a\n ]{1,6}$/));
const SAMPLES = [
  ...["name", "Order date", "if", "row", 'a"b\\', "<", "parse_date"].map((name) => ({
    name,
    type: "string",
    values: texts,
  })),
  { name: "1", type: "integer", values: fc.integer().map(String) },
  { name: "__proto__", type: "big-number", values: fc.constantFrom("-0.10", "123456789012345678901234567890") },
  { name: "a.b", type: "boolean", values: fc.boolean().map(String) },
  { name: "day", type: "date", values: fc.constantFrom("2024-02-29", "1999-12-31 23:59:01.5") },
];

test("a tree comes back from its Rhai", () => {
  const property = fc.property(conditions(SAMPLES), (tree) => void expect(readRhai(writeRhai(tree))).toEqual(tree));
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a rule that was read is written as it was", () => {
  const property = fc.property(conditions(SAMPLES, true), (tree) => {
    expect(writeRule(readRule(writeRule(tree)))).toEqual(writeRule(tree));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a rule's joins apply from the left, and its masks stay", () => {
  const is = (value: string, join = "and") => ({ join, field: "i", value, type: "integer" });
  const rule = { group: [is("1"), is("2", "or"), is("3")] };
  expect(writeRhai(readRule(rule))).toBe("(i == 1 || i == 2) && i == 3");
  const dated = { field: "d", value: "2020/10/20 00:00:00.000", type: "date", mask: "dd.MM" };
  expect(readRule(dated).items).toMatchObject([{ values: ["2020-10-20"] }]);
  expect(writeRule(readRule(dated))).toEqual(dated);
});

test.each([
  ['s.in_list("a;b\\\\;c") && x !in [1, 2]', 's in ["a", "b;c"] && !(x in [1, 2])'],
  ["a==1||b<-2&&!(c!=())", "a == 1 || (b < -2 && c == ())"],
  ['((name != ""))', "name != ()"],
])("%s is shown", (text, written) => expect(writeRhai(readRhai(text) as Group)).toBe(written));

test.each([
  "a == 1 // why",
  "a + 1 > 2",
  "a -1 > 2",
  "!a == b",
  "flag",
  "a == 1 == b",
  "a == 0x10",
  "a == 'x'",
  'a == "\\x41"',
  'a == "open',
  'a.contains("")',
  'a.upper() == "A"',
  'a in [1, "x"]',
  'd > parse_date("2023-02-29")',
  `${"(".repeat(100_000)}a == 1`,
])("code stays code: %#", (text) => expect(readRhai(text)).toBeNull());

test("a half-filled test is written so that it cannot be planned, and is read back as such", () => {
  const tree = asGroup({ ...BLANK, field: "n", test: "greater", type: "number", values: ["1 || true"] });
  tree.items.push(BLANK);
  expect(writeRhai(tree)).toBe('n > row["<enter a value>"] && row["<choose a field>"] == row["<enter a value>"]');
  expect(writeRule(tree)).toEqual({
    group: [{ field: "n", test: "greater", "other-field": "<enter a value>" }, { "other-field": "<enter a value>" }],
  });
  for (const read of [readRhai(writeRhai(tree)), readRule(writeRule(tree))]) {
    expect(read?.items.map(isComplete)).toEqual([false, false]);
  }
});
