import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { isHint } from "../src/forms/shape";
import { expect, ROOT, test, type Designer } from "./designer";
import { fillGrid, fillOptions, getFields, inspector, option, rename } from "./filling";
import { node, open } from "./open";

const PEOPLE = `
[steps.people]
type = "data-grid"
fields = [{ name = "name" }, { name = "age", type = "integer" }, { name = "town" }]
rows = [["Ada", 36, "London"], ["Kurt", 71, "Brno"]]
`;

/** Saves, and expects each of `parts` in the file, whatever the white space. */
async function expectSaved(page: Page, designer: Designer, ...parts: string[]) {
  const squeezed = (text: string) => text.replace(/\s/g, "").replace(/,]/g, "]");
  await page.keyboard.press("ControlOrMeta+s");
  for (const part of parts) await expect.poll(() => squeezed(designer.read("a.toml"))).toContain(squeezed(part));
}

async function paste(page: Page, text: string) {
  await page.context().grantPermissions(["clipboard-write"]);
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.keyboard.press("ControlOrMeta+v");
}

test("the catalog names each type, and its hints are the documented ones", async ({ designer }) => {
  const catalog = await designer.call("catalog", {});
  const find = (type: string) => catalog.types.find((known) => known.type === type);
  expect(["csv-input", "execute-sql"].map((type) => find(type)?.title)).toEqual(["CSV input", "Execute SQL"]);
  expect(find("filter")).toMatchObject({ outputs: ["true", "false"], takesRows: true });
  expect(find("stream-lookup")?.inputs).toEqual(["lookup"]);
  expect(catalog.types.filter(({ summary }) => !summary.endsWith("."))).toEqual([]);

  const table = readFileSync(join(ROOT, "docs/plugins.md"), "utf8").split("| `format` |")[1].split("\n\n")[0];
  const known = table.split("\n").flatMap((line) => line.split("|")[1]?.match(/(?<=`)[a-z-]+(?=[`:])/g) ?? []);
  const formats = (schema: unknown) => JSON.stringify(schema).match(/(?<="format":")[^"]+/g) ?? [];
  for (const { type, schema, inputs } of catalog.types) {
    for (const [hint, of] of formats(schema)
      .filter(isHint)
      .map((format) => format.split(":"))) {
      expect(known, type).toContain(hint);
      if (hint === "field" && of) expect(inputs, type).toContain(of);
    }
  }
});

for (const kind of ["transformation", "job"]) {
  test(`each type in a ${kind} has a form that needs no JSON`, async ({ page, designer }) => {
    test.slow();
    const types = (await designer.call("catalog", {})).types.filter((type) => type.kind === kind);
    const table = kind === "job" ? "entries" : "steps";
    const places = types.map(({ type }, index) => `${type} = [${(index % 8) * 200}, ${Math.floor(index / 8) * 120}]\n`);
    const nodes = types.map(({ type }) => `[${table}.${type}]\ntype = "${type}"\n`);
    designer.write("a.toml", `${nodes.join("")}[canvas]\n${places.join("")}`);
    await open(page, designer, "a.toml");
    for (const { type, schema } of types) {
      await node(page, type).dispatchEvent("click");
      await expect(inspector(page).getByRole("textbox", { name: /^(Step|Entry) name$/ })).toHaveValue(type);
      const more = inspector(page).getByRole("button", { name: "More options", expanded: false });
      while (await more.count()) await more.first().dispatchEvent("click");
      const shown = await inspector(page)
        .locator("[data-key]")
        .evaluateAll((all) => all.map((to) => to.dataset.key));
      // A Kettle rule is shown only in place of a condition.
      const keys = Object.keys(Object(schema).properties ?? {}).filter((key) => key !== "rule");
      expect(shown, type).toEqual(expect.arrayContaining(keys));
      expect(
        await inspector(page)
          .getByLabel(/as JSON$/)
          .count(),
        type,
      ).toBe(0);
    }
  });
}

test("an option is a text or comes from a field", async ({ page, designer }) => {
  designer.write("a.toml", `${PEOPLE}\n[steps.ask]\ntype = "http"\nfrom = "people"\nurl = "http://127.0.0.1:1"\n`);
  await open(page, designer, "a.toml");
  await node(page, "ask").click();
  const url = await option(page, "url");
  await url.getByRole("button", { name: "Take from a field" }).click();
  await url.getByRole("combobox").click();
  await page.getByRole("option", { name: /town/ }).click();
  await expectSaved(page, designer, 'url = { field = "town" }');
  await url.getByRole("button", { name: "Type a text" }).click();
  await fillOptions(page, { url: "http://127.0.0.1:2" });
  await expectSaved(page, designer, 'url = "http://127.0.0.1:2"');
});

test("options keep what is typed, and show their problems", async ({ page, designer }) => {
  const steps = `
[steps.write]
type = "text-output"
from = "people"
header = false
colour = { of = ["x"] }

[steps.count]
type = "add-sequence"
from = "people"
`;
  designer.write("a.toml", `[params]\nout = "o"\nkey = { env = "HOME" }\n${PEOPLE}${steps}`);
  await open(page, designer, "a.toml");

  await fillOptions(page, { name: "Staff", description: "Two\nlines" });
  await fillGrid(page, "params", [{ name: "out" }], 2);
  await expect(inspector(page).getByRole("alert")).toContainText("Two rows are named out");
  await fillGrid(page, "params", [{ name: "__proto__", default: "007", description: "Odd" }], 2);
  await expectSaved(page, designer, 'name = "Staff"', 'key = { env = "HOME" }', '__proto__ = { default = "007"');

  await node(page, "write").click();
  await expect(inspector(page).getByLabel("colour, as JSON")).toHaveValue(/"of"/);
  await expect((await option(page, "colour")).getByRole("alert")).toContainText("no option");
  await inspector(page).getByRole("button", { name: "Clear colour" }).click();
  await inspector(page).getByLabel("Path", { exact: true }).pressSequentially("${ou");
  await page.getByRole("option", { name: "out", exact: true }).click();
  await page.keyboard.type(".txt");
  await inspector(page).getByRole("combobox", { name: "Separator" }).click();
  await page.getByRole("option", { name: /Tab/ }).click();
  await fillOptions(page, { header: true, "line-end": "crlf", "errors.max": 10 });
  await expectSaved(page, designer, 'path = "${out}.txt"', 'line-end = "crlf"', "max = 10");
  expect(designer.read("a.toml")).toMatch(/separator = ("\\t"|'\t')/);
  expect(designer.read("a.toml")).not.toMatch(/header|colour/);

  // A name that is half typed goes to its own step.
  await inspector(page).getByRole("textbox", { name: "Step name" }).fill("save");
  await node(page, "count").click();
  await expect(node(page, "save")).toBeVisible();
  await expect(inspector(page).getByText("Needed")).toBeVisible();
  await expect(inspector(page).getByRole("alert")).toHaveCount(0);
  await rename(page, "people");
  await expect(inspector(page).getByRole("alert")).toBeVisible();
  await rename(page, "number");
  const start = (await option(page, "start")).getByRole("textbox");
  for (const typed of ["-", "1.", "007", "-5"]) {
    await start.clear();
    await start.pressSequentially(typed);
    await expect(start).toHaveValue(typed);
  }
  await expectSaved(page, designer, "[steps.number]", "start = -5");
});

test("grids are filled from upstream, by keys and from the clipboard", async ({ page, designer }) => {
  designer.write("a.toml", `${PEOPLE}\n[steps.order]\ntype = "sort"\nfrom = "people"\nby = ["twon"]\n`);
  await open(page, designer, "a.toml");
  const cell = (name: string) => inspector(page).getByLabel(name, { exact: true });

  await node(page, "order").click();
  await expect(cell("Field 1")).toHaveAttribute("aria-invalid", "true");
  await cell("Field 1").click();
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText(["name", "age", "town"]);
  await page.getByRole("option", { name: "town" }).click();
  await getFields(page, "by");
  await page.getByRole("button", { name: "Add new" }).click();
  await cell("Descending 3").check();
  await page.keyboard.press("Alt+ArrowUp");
  await expect(cell("Descending 2")).toBeFocused();
  await cell("Field 3").press("Alt+Delete");
  await expectSaved(page, designer, '"town"', '{ field = "age", descending = true }]');

  // The cells of a data grid follow their fields.
  await node(page, "people").click();
  const handles = (await option(page, "fields")).getByRole("rowheader");
  await handles.nth(2).dragTo(handles.nth(0));
  await cell("Name 4").click();
  for (const typed of ["born", "da"]) {
    await page.keyboard.type(typed);
    await page.keyboard.press("Tab");
  }
  await fillGrid(page, "fields", [{ mask: "yyyy", trim: "both" }], 3);
  await expect((await option(page, "rows")).getByRole("columnheader")).toHaveText(["town", "name", "age", "born"]);
  await cell("town 3").click();
  await paste(page, Array.from({ length: 500 }, (_, row) => `007\t"a\t""b"""\t${row}\r\n`).join(""));
  await expect(inspector(page).getByText("502 rows")).toBeVisible();
  expect(await inspector(page).getByRole("row").count()).toBeLessThan(60);
  await inspector(page).getByRole("button", { name: "Expand Rows" }).click();
  await page.getByRole("dialog").getByLabel("born 1", { exact: true }).fill("1815");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.type("1906");
  await page.getByRole("button", { name: "Done" }).click();
  const born = '{ name = "born", type = "date", mask = "yyyy", trim = "both" }';
  await expectSaved(
    page,
    designer,
    born,
    '[["London", "Ada", 36, 1815], ["Brno", "Kurt", 71, 1906], ["007",',
    ", 499]]",
  );
});

test("a problem leads to its cell", async ({ page, designer }) => {
  const fields = Array.from({ length: 80 }, (_, row) => `{ name = "f${row}"${row === 70 ? ', trim = "all"' : ""} }`);
  designer.write("a.toml", `[steps.make]\ntype = "generate-rows"\nrows = 1\nfields = [${fields.join(", ")}]\n`);
  await open(page, designer, "a.toml");
  const results = page.getByRole("region", { name: "Results" });
  await results.getByRole("tab", { name: /Problems/ }).click();
  await results.getByRole("button", { name: /make/ }).click();
  const cell = inspector(page).getByLabel("Trim 71", { exact: true });
  await expect(cell).toBeFocused();
  await expect(cell).toHaveAttribute("aria-invalid", "true");
  await expect(cell).toBeInViewport();
});
