import type { Page } from "@playwright/test";
import { expect, type Designer } from "./designer";

/** Goes to the designer, and opens a file at the top of its folder from the list of files. */
export async function open(page: Page, designer: Designer, name: string) {
  await page.goto(designer.url.href);
  await page.getByRole("tab", { name: "Files" }).click();
  await page.getByRole("treeitem", { name, exact: true }).click();
  await expect(page.getByRole("region", { name: "Canvas" })).toBeVisible();
}

/** A step or an entry on the canvas. */
export function node(page: Page, name: string) {
  return page.getByRole("region", { name: "Canvas" }).getByRole("group", { name, exact: true });
}
