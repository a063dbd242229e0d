// The editors of scripts and conditions.

import { execFileSync } from "node:child_process";
import type { Locator } from "@playwright/test";
import fc from "fast-check";
import type { Field } from "../src/api/types";
import { conditions } from "../src/conditions/arbitrary";
import { writeRule } from "../src/conditions/rule";
import { asGroup, BLANK, isGroup, type Condition } from "../src/conditions/tree";
import { writeRhai } from "../src/conditions/writeRhai";
import { variable } from "../src/scripts/spelling";
import { BINARY, expect, test, type Designer } from "./designer";
import { node, open } from "./open";

const TYPES = { name: "string", status: "string", a: "integer", "Unit price": "number" };
const FIELDS: Field[] = Object.entries(TYPES).map(([name, type]) => ({ name, type, format: {}, change: "kept" }));
const CSV = "name,status,a,Unit price\nAda,A,5,1.5\nBo,B,2,10\n";
const READ = { type: "csv-input", path: "in.csv", fields: FIELDS.map(({ name, type }) => ({ name, type })) };

/** JSON's texts, lists and numbers are TOML's too. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)} = ${inline(item)}`);
  return `{ ${entries.join(", ")} }`;
}

function pipeline(steps: Record<string, object>) {
  const keys = (step: object) => Object.entries(step).map(([key, value]) => `${key} = ${inline(value)}\n`);
  const tables = Object.entries(steps).map(([name, step]) => `[steps.${name}]\n${keys(step).join("")}`);
  return tables.join("\n");
}

/** Runs each of `steps` on what `read` gives, and returns the lines that leave each. */
function rowsOf(designer: Designer, read: object, steps: object[]) {
  const all = steps.flatMap((step, index) => [
    [`s${index}`, { from: "read", ...step }],
    [`w${index}`, { type: "text-output", from: `s${index}`, path: `out${index}.csv` }],
  ]);
  designer.write("run.toml", pipeline({ read, ...Object.fromEntries(all) }));
  execFileSync(BINARY, ["run", "run.toml"], { cwd: designer.folder, env: designer.environment, stdio: "pipe" });
  return steps.map((_, index) => designer.read(`out${index}.csv`).trimEnd().split(/\r?\n/).slice(1));
}

test("pasted JavaScript and Java become Rhai that gives the same rows", async ({ designer }) => {
  designer.write("in.csv", CSV);
  const translate = (text: string, isCondition = false) =>
    designer.call("translate", { text, fields: FIELDS, isCondition });
  const cases = [
    ['var msg = "Hello, " + name + "!";', "JavaScript", "Hello, Ada!", "Hello, Bo!"],
    ["var msg = 'Hello, ' + name.getString() + '!';", "JavaScript", "Hello, Ada!", "Hello, Bo!"],
    ["const size = a === 5 ? 'five' : 'other';", "JavaScript", "five", "other"],
    ["var s;\nif (a > 3) {\n  s = name.toUpperCase();\n} else {\n  s = 'no';\n}", "JavaScript", "ADA", "no"],
    ["switch (name.charAt(0)) { case 'A': var k = 'a'; break; default: k = 'b'; }", "JavaScript", "a", "b"],
    ["name.getString()", "JavaScript", "Ada", "Bo"],
    ['a > 3 ? "x" : "y"', "JavaScript", "x", "y"],
    ['a > 3 ? "x" : "y"', "Java", "x", "y"],
    ['status.equals("A")', "JavaScript", "Y", "N"],
    ['status.equals("A")', "Java", "Y", "N"],
    ["name.length() + a / 2", "Java", "5", "3"],
  ];
  const steps = [];
  for (const [text, language] of cases) {
    const { rhai, refusal } = (await translate(text)).find((reading) => reading.language === language) ?? {};
    expect(refusal, text).toBeNull();
    steps.push({ type: "script", script: rhai?.startsWith("let ") ? rhai : `let result = ${rhai};` });
  }
  const made = rowsOf(designer, READ, steps).map((rows) => rows.map((row) => row.split(",").slice(4).join(",")));
  expect(made.map((values) => values.map((value) => value.replaceAll('"', "")))).toEqual(
    cases.map((it) => it.slice(2)),
  );

  const [{ rhai: condition }] = await translate("name && a !== 2", true);
  expect(rowsOf(designer, READ, [{ type: "filter", condition }])).toEqual([[expect.stringMatching(/^Ada,/)]]);
  expect(await translate('let b = name.upper() + row["Unit price"];')).toEqual([]);
  expect(await translate("a > 3", true)).toEqual([]);
  expect((await translate("var x = 1;\nfunction f() {}"))[0]).toMatchObject({
    rhai: null,
    refusal: "defining a function, in line 2",
  });
});

test("a whole JavaScript step becomes a script", async ({ designer }) => {
  designer.write("in.csv", CSV);
  const outputs = [{ name: "twice", type: "integer" }];
  const before = { type: "javascript", options: { description: "Doubles", script: "var twice = a * 2;", outputs } };
  const after = await designer.call("equivalent", { ...before, fields: FIELDS });
  expect(after).toMatchObject({ type: "script", options: { description: "Doubles", outputs } });
  const steps = [before, after].map(({ type, options }) => ({ type, ...options }));
  const [old, converted] = rowsOf(designer, READ, steps);
  expect(converted).toEqual(old);
  expect(old.map((row) => row.split(",").at(-1))).toEqual(["10", "4"]);
});

test("what the builder writes selects the right rows, as Rhai and as a rule", async ({ designer }) => {
  const columns = [
    { name: "s", type: "string", pool: ["ab", "a", 'b"', "b;a", "é a"] },
    { name: "match", type: "string", pool: ["ab", "b", "a"] },
    { name: "1", type: "integer", pool: ["-3", "0", "12"] },
    { name: "Unit price", type: "number", pool: ["-0.5", "2.25", "10.5"] },
    { name: "big", type: "big-number", pool: ["0.1", "123456789012345678901.5"] },
    { name: "flag", type: "boolean", pool: ["true", "false"] },
    { name: "day", type: "date", mask: "yyyy-MM-dd", pool: ["2024-02-29", "1999-12-31"] },
    { name: "at", type: "timestamp", mask: "yyyy-MM-dd HH:mm", pool: ["2024-02-29 13:05", "2024-02-29 13:06"] },
  ];
  const cells = fc.tuple(...columns.map(({ pool }) => fc.constantFrom("", ...pool)));
  const rows = fc.sample(cells, { seed: 1, numRuns: 30 });
  const lines = [["id", ...columns.map(({ name }) => name)], ...rows.map((row, id) => [String(id), ...row])];
  const escaped = (cell: string) => cell && `"${cell.replaceAll('"', '""')}"`;
  designer.write("in.csv", lines.map((line) => line.map(escaped).join(",")).join("\n"));

  const holds = (condition: Condition, row: string[]): boolean => {
    if (isGroup(condition)) {
      return condition.items[condition.join === "and" ? "every" : "some"]((item) => holds(item, row)) !== condition.not;
    }
    const position = (field: string) => columns.findIndex(({ name }) => name === field);
    const left = row[position(condition.field)];
    const right = condition.other === null ? condition.values[0] : row[position(condition.other)];
    const isNumber = /integer|number/.test(columns[position(condition.field)].type);
    const both = left !== "" && right !== "";
    const less = both && (isNumber ? Number(left) < Number(right) : left < right);
    const greater = both ? !less && left !== right : left !== "";
    const outcomes = {
      equal: left === right,
      less,
      "less-or-equal": both && !greater,
      greater,
      "greater-or-equal": greater || left === right,
      null: left === "",
      "in-list": condition.values.includes(left),
      contains: both && left.includes(right),
      "starts-with": both && left.startsWith(right),
      "ends-with": both && left.endsWith(right),
      matches: left === right,
      like: left === right,
      always: true,
    };
    return outcomes[condition.test] !== condition.not;
  };
  const samples = columns.map(({ name, type, pool }) => ({ name, type, values: fc.constantFrom(...pool) }));
  const [forRhai, forRules] = [false, true].map((isRule) =>
    fc.sample(conditions(samples, isRule), { seed: 1, numRuns: 60 }),
  );
  const steps = [
    ...forRhai.map((tree) => ({ type: "filter", condition: writeRhai(tree) })),
    ...forRules.map((tree) => ({ type: "filter", rule: writeRule(tree) })),
  ];
  const fields = ["id", ...columns.map(({ name, type, mask }) => ({ name, type, ...(mask && { mask }) }))];
  const selected = rowsOf(designer, { ...READ, fields }, steps);
  [...forRhai, ...forRules].forEach((tree, index) => {
    const expected = [...rows.keys()].filter((id) => holds(tree, rows[id]));
    expect
      .soft(
        selected[index].map((line) => parseInt(line)),
        JSON.stringify(steps[index]),
      )
      .toEqual(expected);
  });

  const names = ["row", "is", "_", "_1", "_a", "global", "print", "Fn", "é", "a\u0007\t\\"];
  designer.write("in.csv", `${names.join(",")}\n${names.map(() => "x").join(",")}\n`);
  const condition = names.map((name) => `${variable(name)} == "x"`).join(" && ");
  expect(rowsOf(designer, { type: "csv-input", path: "in.csv" }, [{ type: "filter", condition }])[0]).toHaveLength(1);
  const unfinished = { type: "filter", condition: writeRhai(asGroup({ ...BLANK, field: "_a" })) };
  expect(() => rowsOf(designer, { type: "csv-input", path: "in.csv" }, [unfinished])).toThrow("<enter a value>");
});

async function paste(editor: Locator, text: string) {
  await editor.evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

test("a script is completed, checked, pasted into and undone", async ({ page, designer }) => {
  designer.write("in.csv", CSV);
  designer.write("p.toml", pipeline({ read: READ, work: { type: "script", from: "read", script: "" } }));
  await open(page, designer, "p.toml");
  await node(page, "work").click();
  const inspector = page.getByRole("region", { name: "Inspector" });
  const editor = inspector.getByRole("textbox", { name: "Script", exact: true });

  await editor.pressSequentially("let p = Unit");
  await page.getByRole("option", { name: /^Unit price\s*number/ }).click();
  await editor.pressSequentially(" + nme.upp");
  await page.getByRole("option", { name: /^upper/ }).click();
  await expect(editor).toHaveText('let p = row["Unit price"] + nme.upper()');
  await expect(editor.locator(".cm-lintRange-error")).toHaveText("nme");
  await expect(inspector.getByRole("alert")).toContainText("Did you mean name?");

  await editor.fill("");
  await paste(editor, 'var msg = "Hello, " + name + "!";');
  const rhai = 'let msg = "Hello, " + (name ?? "null") + "!";';
  await expect(inspector.getByRole("region", { name: "Pasted code" })).toContainText(rhai);
  await inspector.getByRole("button", { name: "Turn into Rhai" }).click();
  await expect(editor).toHaveText(rhai);
  await expect(page.getByRole("region", { name: "Results" })).toContainText("Hello, Ada!");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(editor).not.toHaveText(rhai);
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await expect(editor).toHaveText(rhai);

  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(inspector.getByRole("button", { name: "Expand" }).first()).toBeFocused();
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog", { name: "Script" });
  await expect(dialog.getByRole("textbox", { name: "Script" })).toBeFocused();
  await page.keyboard.type(" let n = ");
  await dialog.getByRole("searchbox").fill("init_cap");
  await expect(dialog.getByRole("note")).toContainText("(String) → String");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("init_cap");
  await dialog.getByRole("searchbox").fill("");
  await dialog.getByRole("treeitem", { name: "status", exact: true }).click();
  await expect(dialog.getByRole("alert")).toBeHidden();
  await page.keyboard.press("Escape");
  await expect(dialog).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(editor).toHaveText(`${rhai} let n = init_cap(status)`);
});

test("a condition is built, and code that the builder cannot show is left alone", async ({ page, designer }) => {
  designer.write("in.csv", CSV);
  const filter = { type: "filter", from: "read" };
  const steps = { keep: { ...filter, condition: "a > 1" }, odd: { ...filter, condition: "a % 2 == 1 // odd" } };
  const old = { ...filter, rule: { field: "STATUS", value: "A" } };
  designer.write("p.toml", pipeline({ read: READ, ...steps, old }));
  await open(page, designer, "p.toml");
  const inspector = page.getByRole("region", { name: "Inspector" });
  const results = page.getByRole("region", { name: "Results" });
  const code = inspector.getByRole("textbox", { name: "Condition" });

  await node(page, "keep").click();
  await inspector.getByRole("button", { name: "Add test" }).click();
  await expect(inspector.getByText("Until then the step cannot run")).toBeVisible();
  const second = inspector.getByRole("group", { name: "Test 2" });
  await expect(second.getByLabel("Field", { exact: true })).toBeFocused();
  await second.getByLabel("Field", { exact: true }).selectOption("name");
  await second.getByLabel("Operator").selectOption("in list");
  await second.getByLabel("Value 1").fill('"; true');
  await second.getByLabel("Value 2").fill("Bo");
  await expect(results).toContainText("Bo");
  await expect(results).not.toContainText("Ada");
  await inspector.getByRole("button", { name: "Edit as code" }).click();
  await expect(code).toHaveText('a > 1 && name in ["\\"; true", "Bo"]');

  await node(page, "odd").click();
  await expect(code).toHaveText("a % 2 == 1 // odd");
  await expect(inspector.getByRole("button", { name: "Use the builder" })).toBeDisabled();

  await node(page, "old").click();
  await expect(results).toContainText("Ada");
  await inspector.getByLabel("Operator").selectOption("≠");
  await expect(results).toContainText("Bo");
  await expect(results).not.toContainText("Ada");
  await inspector.getByRole("button", { name: "Turn into Rhai" }).click();
  await expect(page.getByRole("dialog")).toContainText('status != "A"');
  await page.keyboard.press("Enter");
  await inspector.getByRole("button", { name: "Edit as code" }).click();
  await expect(code).toHaveText('status != "A"');
});
