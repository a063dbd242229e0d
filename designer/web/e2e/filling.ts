// Fills in the inspector's forms as a user does, by mouse and keyboard.

import type { Locator, Page } from "@playwright/test";
import { expect } from "./designer";

export function inspector(page: Page) {
  return page.getByRole("region", { name: "Inspector" });
}

/** The label, control and problems of an option, by its key, such as `path` or `errors.max`. It unfolds what hides it. */
export async function option(page: Page, key: string) {
  const found = inspector(page).locator(`[data-key="${key}"]`);
  const folded = inspector(page).getByRole("button", { name: /^More (options|settings)$/, expanded: false });
  await expect(inspector(page).locator("[data-key]").first()).toBeVisible();
  while ((await found.count()) === 0) await folded.first().click();
  return found;
}

async function enter(place: Locator, value: string | number | boolean) {
  if (typeof value === "boolean") return place.getByRole("checkbox").setChecked(value);
  const box = place.locator("input, select, textarea, [contenteditable=true]").first();
  if (await box.evaluate(({ tagName }) => tagName === "SELECT")) return void (await box.selectOption(String(value)));
  await box.fill(String(value));
  await box.blur();
}

/** Sets options that are texts, scripts, numbers, choices or flags, by their keys. An empty text clears one. */
export async function fillOptions(page: Page, options: Record<string, string | number | boolean>) {
  for (const [key, value] of Object.entries(options)) await enter(await option(page, key), value);
}

type Row = string | (string | number)[] | Record<string, string | number | boolean>;

/**
 * Types rows into the grid of the option `key`, from its row `from` on. A row is the text of its first cell, its cells
 * in order, or its options by key; those that have no column are set in the row's details.
 */
export async function fillGrid(page: Page, key: string, rows: Row[], from = 0) {
  const grid = await option(page, key);
  for (const [offset, row] of rows.entries()) {
    const path = `${key}[${from + offset}]`;
    const line = grid.locator(`[data-key="${path}"]`);
    if (typeof row === "string" || Array.isArray(row)) {
      for (const [place, cell] of [row].flat().entries()) await enter(line.getByRole("gridcell").nth(place), cell);
      continue;
    }
    await expect(line).toBeAttached();
    for (const [name, value] of Object.entries(row)) {
      const place = `[data-key="${path}.${name}"]`;
      if (await line.locator(place).count()) {
        await enter(line.locator(place), value);
        continue;
      }
      await line.getByRole("button", { name: /^Details of row/ }).click();
      const details = page.getByRole("dialog", { name: `Row ${from + offset + 1}` });
      await enter(details.locator(place), value);
      await page.keyboard.press("Escape");
      await expect(details).toBeHidden();
    }
  }
}

/** Types the option `condition` as code. */
export async function fillCondition(page: Page, code: string) {
  const place = await option(page, "condition");
  await place.getByRole("button", { name: "Edit as code" }).click();
  await place.locator("[contenteditable=true]").fill(code);
}

/** Presses Get fields under the grid of the option `key`. */
export async function getFields(page: Page, key: string) {
  await (await option(page, key)).getByRole("button", { name: "Get fields" }).click();
}

/** Renames the selected step or entry. */
export async function rename(page: Page, name: string) {
  const box = inspector(page).getByRole("textbox", { name: /^(Step|Entry) name$/ });
  await box.fill(name);
  await box.press("Enter");
}
