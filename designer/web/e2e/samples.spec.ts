// Each sample is drawn on an empty canvas by mouse and keyboard, and must give what the shipped one gives.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { BINARY, expect, ROOT, test, type Designer } from "./designer";
import { fillGrid, fillOptions, getFields, inspector, option } from "./filling";
import { canvas, connect, drop, hopNames, rightClick, run, saveAs, startNew } from "./gestures";
import { node } from "./open";

test.slow();

const results = (page: Page) => page.getByRole("region", { name: "Results" });
const press = (page: Page, name: string) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click();

function samovar(designer: Designer, cwd: string, ...words: string[]) {
  return execFileSync(BINARY, words, { cwd, env: designer.environment, stdio: "pipe" }).toString();
}

/** Gives the designer a sample's data, runs the sample elsewhere, and returns that folder. */
function prepare(designer: Designer, sample: string) {
  const [source, shipped] = [join(ROOT, "scripts/samples", sample), join(designer.outside, "shipped")];
  cpSync(source, designer.folder, { recursive: true, filter: (path) => !path.endsWith(".toml") });
  cpSync(source, shipped, { recursive: true });
  samovar(designer, shipped, "run", `${sample}.toml`);
  return shipped;
}

function expectSame(designer: Designer, shipped: string, ...names: string[]) {
  for (const name of names) expect(designer.read(name)).toBe(readFileSync(join(shipped, name), "utf8"));
}

async function browse(page: Page, key: string, name: string) {
  await (await option(page, key)).getByRole("button", { name: "Browse" }).click();
  await page.getByRole("dialog").getByText(name, { exact: true }).dblclick();
}

async function newSqlite(page: Page, name: string, file: string) {
  await inspector(page).getByRole("button", { name: "New connection" }).click();
  const field = (label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });
  await field("Name").fill(name);
  await field("Kind").selectOption("SQLite");
  await field("File").fill(file);
  await press(page, "Add");
}

test("hello world, by keyboard alone", async ({ page, designer }) => {
  const keys = async (...all: string[]) => {
    for (const key of all) await page.keyboard.press(key);
  };
  const add = async (title: string) => {
    await keys("a");
    await expect(page.getByRole("dialog").getByRole("combobox")).toBeFocused();
    await page.keyboard.type(title);
    await keys("Enter");
    await expect(canvas(page).getByRole("group", { name: "Drawing" })).toBeFocused();
  };
  await page.goto(designer.url.href);
  await expect(page.getByRole("button", { name: "New transformation" })).toBeVisible();
  await keys("Alt+n");
  await add("generate rows");
  await add("dummy");
  await keys("F2");
  await page.keyboard.type("end");
  await keys("Enter", "n");
  await page.keyboard.type("Hello, World!");
  await keys("Escape", "Escape", "ArrowRight", "Enter");
  await expect((await option(page, "rows")).locator("input")).toBeFocused();
  await page.keyboard.type("10");
  const cell = (key: string) => inspector(page).locator(`[data-key="fields[0].${key}"] input`);
  for (const [key, text] of Object.entries({ name: "message", value: "Hello, World!" })) {
    for (let tabs = 0; tabs < 12 && !(await cell(key).evaluate((to) => to.matches(":focus"))); tabs++)
      await keys("Tab");
    await page.keyboard.type(text);
  }
  await expect(results(page).getByRole("gridcell", { name: "Hello, World!" }).first()).toBeVisible();

  await keys("ControlOrMeta+s");
  await expect(page.getByRole("textbox", { name: "File name" })).toBeFocused();
  await keys("ControlOrMeta+a");
  await page.keyboard.type("hello");
  await keys("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  await keys("F9");
  await expect(page.getByRole("status", { name: "Run status" })).toHaveText("Succeeded");

  const captured = (folder: string, file: string) => samovar(designer, folder, "run", file, "--capture", "-");
  expect(captured(designer.folder, "hello.toml")).toBe(captured(prepare(designer, "hello-world"), "hello-world.toml"));
  expect(designer.read("hello.toml")).toContain('text = "Hello, World!"');
});

test("greetings", async ({ page, designer }) => {
  const shipped = prepare(designer, "greetings");
  await startNew(page, designer, "transformation");
  await drop(page, "CSV input", "names", [0, 0]);
  await browse(page, "path", "names.csv");
  await drop(page, "Script", "greet", [1, 0]);
  await connect(page, "names", "greet");
  await fillOptions(page, { script: 'let message = "Hello, " + name + "!";' });
  await expect(results(page).getByRole("gridcell", { name: "Hello, Ada!" })).toBeVisible();
  await drop(page, "XML output", "write", [2, 0]);
  await connect(page, "greet", "write");
  await fillOptions(page, { path: "Hello.xml" });
  await expect(results(page).getByRole("gridcell", { name: "Hello, Ada!" })).toBeVisible();
  expect(designer.has("Hello.xml")).toBe(false);

  await saveAs(page, designer, "greetings.toml");
  await run(page);
  expectSame(designer, shipped, "Hello.xml");
});

test("projects", async ({ page, designer }) => {
  const shipped = prepare(designer, "projects");
  await startNew(page, designer, "transformation");
  await drop(page, "CSV input", "read", [0, 0]);
  await fillOptions(page, { path: "projects.csv" });
  const dates = ["start_date", "end_date"].map((name) => ({ name, type: "date", mask: "yyyy-MM-dd" }));
  await fillGrid(page, "fields", ["project", ...dates]);
  await drop(page, "Calculator", "duration", [1, 0]);
  await connect(page, "read", "duration");
  await fillGrid(page, "calculations", [{ name: "days", op: "diff-days", a: "end_date", b: "start_date" }]);
  await drop(page, "Number range", "rate", [2, 0]);
  await connect(page, "duration", "rate");
  await fillOptions(page, { field: "days", into: "performance", otherwise: "unknown" });
  await fillGrid(page, "ranges", [
    { below: 30, label: "excellent" },
    { from: 30, below: 80, label: "very good" },
    { from: 80, below: 160, label: "good" },
    { from: 160, label: "poor" },
  ]);
  await drop(page, "Script", "messages", [3, 0]);
  await connect(page, "rate", "messages");
  const duration = 'let duration = if days == () { "unknown" } else { `${days} days` };';
  await fillOptions(page, { script: `${duration}\nlet message = "The performance was " + performance;` });
  await drop(page, "Text output", "write", [4, 0]);
  await connect(page, "messages", "write");
  await fillOptions(page, { path: "ratings.csv" });
  await fillGrid(page, "fields", ["project", "duration", "message"]);
  await saveAs(page, designer, "projects.toml");

  await run(page, "Failed");
  await expect(node(page, "read").getByRole("img", { name: "Failed" })).toBeVisible();
  await results(page).getByRole("tab", { name: "Log" }).click();
  await node(page, "read").click();
  await expect(results(page).getByRole("list", { name: "In the last run" })).toContainText(/\?\?\?.*Ring road/s);
  expect(designer.has("ratings.csv")).toBe(false);

  await drop(page, "Text output", "rejects", [1, 1]);
  await connect(page, "read", "rejects", "Error rows");
  await fillOptions(page, { path: "rejects.csv" });
  await fillGrid(page, "fields", ["error_line", "error_message", "error_text"]);
  await run(page);
  await expect(node(page, "read")).toContainText("5 rows · 1 rejected");
  expectSame(designer, shipped, "ratings.csv", "rejects.csv");
});

test("rainy days", async ({ page, designer }) => {
  const shipped = prepare(designer, "rainy-days");
  await startNew(page, designer, "transformation");
  await fillGrid(page, "params", [{ name: "OutputDir", default: "output" }]);
  await drop(page, "CSV input", "read", [0, 0]);
  await fillOptions(page, { path: "rainy_days.csv" });
  await fillGrid(page, "fields", ["month", { name: "rainy_days", type: "integer" }]);
  await drop(page, "Split fields", "split", [1, 0]);
  await connect(page, "read", "split");
  await fillOptions(page, { field: "month", delimiter: "-" });
  await fillGrid(
    page,
    "into",
    ["Year", "month_number"].map((name) => ({ name, type: "integer" })),
  );
  await drop(page, "Data grid", "months", [1, 1]);
  await fillGrid(page, "fields", [{ name: "month_number", type: "integer" }, "Month"]);
  const month = (index: number) => new Date(2000, index).toLocaleString("en", { month: "long" });
  await fillGrid(
    page,
    "rows",
    Array.from({ length: 12 }, (_, index) => [index + 1, month(index)]),
  );
  await drop(page, "Stream lookup", "name-month", [2, 0]);
  await connect(page, "split", "name-month", "Main output");
  await connect(page, "months", "name-month", "Main output → lookup");
  await fillGrid(page, "keys", ["month_number"]);
  await fillGrid(page, "fields", ["Month"]);
  await drop(page, "Select values", "select", [3, 0]);
  await connect(page, "name-month", "select");
  await fillGrid(page, "select", ["Year", "Month", { name: "rainy_days", rename: "RainyDays" }]);
  await drop(page, "Text output", "write", [4, 0]);
  await connect(page, "select", "write");
  await fillOptions(page, { path: "${OutputDir}/rain.psv", separator: "|" });
  await drop(page, "Group by", "by-year", [3, 1]);
  await connect(page, "select", "by-year", "Main output");
  await fillGrid(page, "by", ["Year"]);
  await fillGrid(page, "aggregates", [{ name: "WetDays", function: "sum", field: "RainyDays" }]);
  await drop(page, "Sort", "wettest-first", [3, 2]);
  await connect(page, "by-year", "wettest-first");
  await fillGrid(page, "by", [{ field: "WetDays", descending: true }]);
  await drop(page, "Write to log", "wettest", [4, 2]);
  await connect(page, "wettest-first", "wettest");
  await fillOptions(page, { message: "The wettest year", limit: 1 });

  await saveAs(page, designer, "rainy-days.toml");
  await run(page);
  expectSame(designer, shipped, "output/rain.psv");
  await results(page).getByRole("tab", { name: "Log" }).click();
  await expect(results(page).getByRole("log")).toContainText("The wettest year: Year=2022, WetDays=183");
});

/** The rows of the table `sales` in a folder's database. */
function sales(designer: Designer, folder: string) {
  const read = `[steps.read]\ntype = "table-input"\nconnection = "db"\nsql = "select * from sales"`;
  designer.write("../read.toml", `[connections]\ndb = "sqlite:${folder}/sales.db"\n${read}`);
  return JSON.parse(samovar(designer, designer.outside, "run", "read.toml", "--capture", "-")).read.rows;
}

test("sales", async ({ page, designer }) => {
  const shipped = prepare(designer, "sales");
  await startNew(page, designer, "transformation");
  await drop(page, "CSV input", "sales", [0, 0]);
  await browse(page, "path", "sales.csv");
  await getFields(page, "fields");
  await press(page, "Apply");
  await drop(page, "Filter", "has-code", [1, 0]);
  await connect(page, "sales", "has-code");
  const condition = inspector(page).getByRole("group", { name: "Test 1" });
  await condition.getByLabel("Field", { exact: true }).selectOption("POSTALCODE");
  await condition.getByLabel("Operator").selectOption("is not null");
  await drop(page, "Select values", "drop-code", [2, 1]);
  await connect(page, "has-code", "drop-code", "Result is false");
  await fillGrid(page, "remove", ["POSTALCODE"]);
  await drop(page, "CSV input", "postal-codes", [2, 2]);
  await fillOptions(page, { path: "postal_codes.csv" });
  await drop(page, "Stream lookup", "find-code", [3, 1]);
  await connect(page, "drop-code", "find-code", "Main output");
  await connect(page, "postal-codes", "find-code", "Main output → lookup");
  await fillGrid(page, "keys", ["CITY", "STATE"]);
  await fillGrid(page, "fields", ["POSTALCODE"]);
  await drop(page, "Table output", "load", [4, 0]);
  await connect(page, "has-code", "load", "Result is true");
  await connect(page, "find-code", "load");
  await newSqlite(page, "shop", "sales.db");
  await fillOptions(page, { table: "sales", truncate: true });
  await saveAs(page, designer, "sales.toml");
  await inspector(page).getByRole("button", { name: "SQL" }).click();
  await press(page, "Execute");
  await expect(page.getByRole("dialog").getByRole("status")).toContainText("Executed");
  await press(page, "Close");

  await run(page);
  expect(sales(designer, designer.folder)).toHaveLength(8);
  expect(sales(designer, designer.folder)).toEqual(sales(designer, shipped));
});

test("a job around the sales load", async ({ page, designer }) => {
  const shipped = prepare(designer, "sales");
  cpSync(join(shipped, "sales.toml"), join(designer.folder, "sales.toml"));
  await startNew(page, designer, "job");
  await drop(page, "Transformation", "load", [2, 0]);
  await browse(page, "file", "sales.toml");
  await drop(page, "File exists", "has-file", [0, 0]);
  await fillOptions(page, { path: "missing.csv" });
  await rightClick(page, node(page, "has-file"), "Start the job here");
  await drop(page, "Abort", "no-file", [2, 1]);
  await fillOptions(page, { message: "sales.csv has not come" });
  await connect(page, "has-file", "load", "On success");
  await connect(page, "has-file", "no-file", "On failure");
  expect(await hopNames(page)).toEqual(["has-file to load (success)", "has-file to no-file (failure)"]);
  await saveAs(page, designer, "nightly.toml");

  await run(page, "Failed");
  await expect(node(page, "no-file").getByRole("img", { name: "Failed" })).toBeVisible();
  expect(designer.has("sales.db")).toBe(false);

  await node(page, "has-file").click();
  await fillOptions(page, { path: "sales.csv" });
  await run(page);
  await expect(node(page, "load").getByRole("img", { name: "Done" })).toBeVisible();
  expect(sales(designer, designer.folder)).toEqual(sales(designer, shipped));

  await rightClick(page, node(page, "load"), "Open its file");
  await expect(node(page, "find-code")).toBeVisible();
});
