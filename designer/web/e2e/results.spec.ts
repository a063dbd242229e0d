// Running from the page, and the panels that show a run.

import { expect, test } from "./designer";
import { node, open } from "./open";

const PIPELINE = `
[params]
source = { description = "The file to read" }
pause = 0

[steps.read]
type = "csv-input"
path = "\${source}"
fields = ["tea", { name = "cups", type = "integer" }]

[steps.wait]
type = "delay"
from = "read"
time = "\${pause}"

[steps.say]
type = "write-to-log"
from = "wait"
`;

test("a run asks for what it lacks, fills the panels, fails at a step and stays in the history", async ({
  page,
  designer,
}) => {
  designer.write("good.csv", "tea,cups\n<b>Assam</b>,3\nSencha,4\n");
  designer.write("bad.csv", "tea,cups\nAssam,many\n");
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  const results = page.getByRole("region", { name: "Results" });
  const show = (name: string) => results.getByRole("tab", { name }).click();
  const status = results.getByRole("status", { name: "Run status" });
  const source = page.getByRole("dialog", { name: "Run options" }).getByRole("textbox", { name: "source" });

  await page.keyboard.press("F9");
  await expect(source).toBeFocused();
  await source.fill("good.csv");
  await page.keyboard.press("Enter");
  await expect(status).toHaveText("Succeeded");
  const metrics = results.getByRole("row", { name: /^say/ });
  await expect(metrics).toContainText("sayDone220");
  await metrics.getByText("say").click();
  await expect(page.getByRole("region", { name: "Inspector" }).getByRole("textbox").first()).toHaveValue("say");

  await show("Log");
  await results.getByRole("searchbox", { name: "Filter the log" }).fill("ASSAM");
  await expect(results.getByRole("log")).toContainText("tea=<b>Assam</b>, cups=3");
  await expect(results.getByRole("log")).not.toContainText("Sencha");
  await show("Performance");
  await expect(results.getByRole("checkbox", { checked: true })).toHaveCount(3);
  await expect(results.locator("canvas")).toBeVisible();
  await show("Phases");
  await expect(results.getByRole("row", { name: /^plan/ })).toBeVisible();

  await page.keyboard.press("Shift+F9");
  await source.fill("bad.csv");
  await page.keyboard.press("Enter");
  await expect(results.getByRole("list", { name: "In the last run" })).toContainText("many");

  await show("History");
  await expect(results.getByRole("row", { name: /Failed.*source=bad.csv/ })).toBeVisible();
  await results.getByRole("gridcell", { name: "source=good.csv" }).click();
  await expect(results.getByText("Past run", { exact: true })).toBeVisible();
  await expect(status).toHaveText("Succeeded");
  await results.getByRole("button", { name: "Back to the last run" }).click();
  await expect(status).toHaveText("Failed");
});

test("a reloaded page finds its run, and stops it", async ({ page, designer }) => {
  designer.write("good.csv", "tea,cups\nAssam,3\n");
  designer.write("p.toml", PIPELINE.replace(/source = .*\npause = 0/, 'source = "good.csv"\npause = 600'));
  await open(page, designer, "p.toml");
  const status = page.getByRole("status", { name: "Run status" });
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.getByRole("row", { name: /^wait/ })).toBeVisible();

  await page.reload();
  await expect(node(page, "wait")).toBeVisible();
  await expect(status).toHaveText("Running");
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(status).toHaveText("Stopped");
  await expect(page.getByRole("button", { name: "Run", exact: true })).toBeFocused();
});

test("a job offers to save the edits of a file that it runs", async ({ page, designer }) => {
  designer.write("child.toml", '[steps.rows]\ntype = "generate-rows"\nrows = 2');
  designer.write("job.toml", '[entries.load]\ntype = "transformation"\nfile = "child.toml"');
  await open(page, designer, "child.toml");
  await page.getByRole("region", { name: "Inspector" }).getByRole("textbox").first().fill("Edited");
  await page.getByRole("tab", { name: "Files" }).click();
  await page.getByRole("treeitem", { name: "job.toml", exact: true }).click();
  await expect(node(page, "load")).toBeVisible();
  await page.keyboard.press("F9");
  await expect(page.getByRole("dialog", { name: "Unsaved edits" })).toContainText("runs child.toml");
  await page.getByRole("button", { name: "Save and run" }).click();
  await expect(page.getByRole("row", { name: /^Edited transformation Done/ })).toBeVisible();
});
