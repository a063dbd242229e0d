import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./designer";
import { node, open } from "./open";

const PIPELINE = `[params]\nfolder = "in"\n\n[steps.read]\ntype = "csv-input"\npath = "orders.csv"\n`;
const choices = { params: {}, environment: null };

test("a reader looks at the files that it names, and at none outside the folder", async ({ designer }) => {
  designer.write("in/a.csv", "n;m\n1;2,5\n");
  designer.write("in/b.csv", "m;n\n3,5;x\n4,5;4\n");
  const document = await designer.document("p.toml", PIPELINE);
  const infer = (options: object) =>
    designer.call("infer", { document, choices, type: "csv-input", options: { ...options }, rows: null });

  const found = await infer({ path: "${folder}/*.csv" });
  expect(found).toMatchObject({ rows: 3, isWhole: true, options: { path: "${folder}/*.csv", separator: ";" } });
  expect(found.columns[0]?.remark).toMatch(/`x` on line 2 of .*b\.csv/);
  expect(found.columns[1]).toMatchObject({ field: { type: "number", decimal: "," }, min: "2,5", max: "4,5" });

  writeFileSync(join(designer.outside, "other.csv"), "a\n1\n");
  symlinkSync(join(designer.outside, "other.csv"), join(designer.folder, "in/c.csv"));
  for (const path of ["../other.csv", "../*.csv", "in/*.csv"]) await expect(infer({ path })).rejects.toThrow(/outside/);
  await expect(infer({ path: "-" })).rejects.toThrow(/standard input/);
  await expect(infer({})).rejects.toThrow(/names no file/);
});

test("Get fields asks what the sample cannot tell, and is undone in one step", async ({ designer, page }) => {
  designer.write("orders.csv", "code;day;count\n00123;01/02/2020;1\n00456;03/04/2020;2\n");
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  await node(page, "read").click();
  const getFields = page.getByRole("region", { name: "Inspector" }).getByRole("button", { name: "Get fields" });
  const dialog = page.getByRole("dialog");
  const apply = dialog.getByRole("button", { name: "Apply" });
  const saved = async () => {
    await page.keyboard.press("ControlOrMeta+s");
    return designer.read("p.toml");
  };

  await getFields.click();
  await expect(dialog).toContainText("semicolon");
  await expect(apply).toBeDisabled();
  await dialog.getByRole("radio", { name: /1 February 2020/ }).check();
  await dialog.getByRole("combobox", { name: "Type of count" }).selectOption("number");
  await apply.click();
  await expect.poll(saved).toContain(`{ name = "day", type = "date", mask = "dd/MM/yyyy" }`);
  expect(designer.read("p.toml")).toContain(`separator = ";"`);

  await getFields.click();
  await expect(dialog.getByRole("combobox", { name: "Type of count" })).toHaveValue("number");
  await dialog.getByRole("checkbox", { name: /Keep the 3 fields/ }).uncheck();
  await expect(dialog.getByRole("radiogroup")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(dialog).toBeHidden();

  await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(saved).not.toContain("fields");
  expect(designer.read("p.toml")).not.toContain("separator");
});
