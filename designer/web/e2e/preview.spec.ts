// The live preview in the page, and large drawings and grids.

import type { Page } from "@playwright/test";
import { expect, test } from "./designer";
import { fillOptions } from "./filling";
import { canvas, hopNames } from "./gestures";
import { node, open } from "./open";

const results = (page: Page) => page.getByRole("region", { name: "Results" });

const PIPELINE = `
[steps.read]
type = "csv-input"
path = "in.csv"
fields = ["tea", { name = "cups", type = "integer" }]

[steps.double]
type = "script"
from = "read"
script = "let twice = cups * 2;"

[steps.write]
type = "text-output"
from = "double"
path = "out.csv"
`;

test("rows follow an edit, columns are summed up and traced, and nothing is written", async ({ page, designer }) => {
  designer.write("in.csv", "tea,cups\n<img src=x>,3\n,400\n");
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  await node(page, "double").click();
  await expect(results(page).getByRole("gridcell", { name: "<img src=x>" })).toBeVisible();
  await expect(results(page).getByRole("columnheader", { name: /tea/ })).toContainText("50% null");
  await expect(results(page).getByRole("columnheader", { name: /twice/ })).toContainText(/new/i);

  await fillOptions(page, { script: "let twice = cupz;" });
  await expect(node(page, "double").getByRole("img", { name: /^Problem.*cupz/ })).toBeVisible();
  await fillOptions(page, { script: "cups += 1;\nlet twice = cups * 2;" });
  await expect(results(page).getByRole("gridcell", { name: "802" })).toBeVisible();
  await expect(results(page).getByRole("columnheader", { name: /cups/ })).toContainText(/changed/i);

  await node(page, "write").click();
  await results(page).getByRole("button", { name: /twice/ }).click();
  const trace = page.getByRole("list", { name: "Trace" }).getByRole("listitem");
  await expect(trace.first()).toContainText("write");
  await expect(trace.last()).toContainText(/read\s+cups/);
  expect(designer.has("out.csv")).toBe(false);
});

test("a grid of 100,000 rows holds only those in view", async ({ page, designer }) => {
  const rows = Array.from({ length: 100_000 }, (_, index) => `tea ${index},${index}\n`);
  designer.write("in.csv", `tea,cups\n${rows.join("")}`);
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  await node(page, "read").click();
  await results(page).getByRole("combobox", { name: "Rows to show" }).selectOption("100000");
  await expect(results(page).getByRole("status")).toContainText("100,000 rows");
  await results(page).getByRole("gridcell", { name: "tea 0" }).click();
  await page.keyboard.press("ControlOrMeta+End");
  await expect(results(page).getByRole("gridcell", { name: "tea 99999" })).toBeVisible();
  expect(await results(page).getByRole("row").count()).toBeLessThan(60);
});

test("300 steps are laid out, and the last is found and previewed", async ({ page, designer }) => {
  const step = (index: number) => `[steps.s${index + 1}]\ntype = "dummy"\nfrom = "s${Math.floor(index / 2)}"\n`;
  const first = '[steps.s0]\ntype = "generate-rows"\nrows = 3\nfields = [{ name = "tea", value = "Assam" }]\n';
  designer.write("p.toml", first + Array.from({ length: 299 }, (_, index) => step(index)).join(""));
  await open(page, designer, "p.toml");
  await expect.poll(async () => (await hopNames(page)).length).toBe(299);
  await canvas(page).getByRole("button", { name: /%$/ }).click();
  await expect(canvas(page).getByRole("button", { name: "100%" })).toBeVisible();
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("combobox").fill("s299");
  await page.keyboard.press("Enter");
  await expect(node(page, "s299")).toBeInViewport();
  await expect(results(page).getByRole("gridcell", { name: "Assam" })).toHaveCount(3);
});
