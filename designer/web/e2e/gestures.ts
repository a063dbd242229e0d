// Draws on the canvas as a user does, by mouse and keyboard.

import type { Locator, Page } from "@playwright/test";
import { expect, type Designer } from "./designer";
import { rename } from "./filling";
import { node } from "./open";

export const canvas = (page: Page) => page.getByRole("region", { name: "Canvas" });

/** A hop, by words such as "read to rejects (errors)". */
export const hop = (page: Page, name: string) => canvas(page).getByLabel(`Hop from ${name}`, { exact: true });

export const hopNames = (page: Page) =>
  canvas(page)
    .getByLabel(/^Hop from /)
    .evaluateAll((all) => all.map((hop) => hop.ariaLabel?.replace("Hop from ", "")).sort());

export const choose = (page: Page, name: string) =>
  page.getByRole("menu").last().getByText(name, { exact: true }).click();

export async function middleOf(place: Locator) {
  await expect(place).toBeAttached();
  const box = await place.boundingBox();
  if (!box) throw new Error(`${place} is not on the screen`);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

export async function drag(page: Page, from: { x: number; y: number }, to: { x: number; y: number }) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(from.x + 4, from.y + 4);
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

export async function rightClick(page: Page, place: Locator, ...path: string[]) {
  const { x, y } = await middleOf(place);
  await page.mouse.click(x, y, { button: "right" });
  for (const name of path) await choose(page, name);
}

export async function startNew(page: Page, designer: Designer, kind: "transformation" | "job") {
  await page.goto(designer.url.href);
  await page.getByRole("button", { name: `New ${kind}` }).click();
  await expect(canvas(page)).toContainText("Add the first");
}

/** Drags a type from the palette to a column and a row of the canvas, and names it. */
export async function drop(page: Page, title: string, name: string, [column, row]: [number, number]) {
  const sidebar = page.getByRole("complementary", { name: "Sidebar" });
  await sidebar.getByRole("combobox").fill(title);
  const targetPosition = { x: 86 + 144 * column, y: 86 + 112 * row };
  await sidebar.getByRole("option", { name: title, exact: true }).dragTo(canvas(page), { targetPosition });
  await rename(page, name);
  await expect(node(page, name)).toBeVisible();
}

/** Draws a hop with Shift held, and answers the question which kind it is. The node at its end is then selected. */
export async function connect(page: Page, from: string, to: string, way?: string) {
  const before = (await hopNames(page)).length;
  await page.keyboard.down("Shift");
  await drag(page, await middleOf(node(page, from)), await middleOf(node(page, to)));
  await page.keyboard.up("Shift");
  if (way) await choose(page, way);
  await expect.poll(async () => (await hopNames(page)).length).toBe(before + 1);
}

export async function saveAs(page: Page, designer: Designer, name: string) {
  await page.keyboard.press("ControlOrMeta+s");
  await page.getByRole("textbox", { name: "File name" }).fill(name);
  await page.keyboard.press("Enter");
  await expect.poll(() => designer.has(name)).toBe(true);
  await expect(page.getByRole("dialog")).toBeHidden();
}

export async function run(page: Page, status: "Succeeded" | "Failed" = "Succeeded") {
  await page.getByRole("button", { name: "Run", exact: true }).click();
  if (status === "Failed") await expect(page.getByRole("list", { name: "In the last run" })).toBeVisible();
  else await expect(page.getByRole("status", { name: "Run status" })).toHaveText(status);
}
