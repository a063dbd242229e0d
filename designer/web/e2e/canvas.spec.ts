// Editing a drawing on the canvas.

import type { Page } from "@playwright/test";
import { expect, test, type Designer } from "./designer";
import { fillOptions, inspector } from "./filling";
import { canvas, choose, connect, drag, hop, hopNames, middleOf, rightClick } from "./gestures";
import { node, open } from "./open";

const PIPELINE = `# Kept.
[steps.rows]
type = "generate-rows"
rows = 4

[steps.a]
type = "dummy"
from = "rows"

[steps.b]
type = "dummy"

[canvas]
rows = [0, 0]
a = [320, 0]
b = [320, 160]
`;

test.beforeEach(async ({ page, designer }) => {
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  await expect.poll(async () => (await middleOf(node(page, "rows"))).x).toBeGreaterThan(400);
});

async function saved(page: Page, designer: Designer) {
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByRole("tab", { name: "p.toml" })).toHaveAccessibleDescription("Saved");
  return designer.read("p.toml");
}

const expectHops = (page: Page, ...names: string[]) => expect.poll(() => hopNames(page)).toEqual(names);

test("a move snaps to the grid, changes one line, and is undone in one step", async ({ page, designer }) => {
  const from = await middleOf(node(page, "b"));
  await drag(page, from, { x: from.x + 69, y: from.y + 37 });
  expect(await saved(page, designer)).toBe(PIPELINE.replace("[320, 160]", "[384, 192]"));
  await page.keyboard.press("Shift+ArrowLeft");
  expect(await saved(page, designer)).toContain("b = [368, 192]");
  await page.keyboard.press("ControlOrMeta+z");
  await page.keyboard.press("ControlOrMeta+z");
  expect(await saved(page, designer)).toBe(PIPELINE);
  await page.keyboard.press("Shift+ControlOrMeta+z");
  expect(await saved(page, designer)).toContain("b = [384, 192]");
});

test("hops are drawn by the handle, changed, distributed, disabled and deleted", async ({ page, designer }) => {
  await node(page, "rows").hover();
  await drag(page, await middleOf(node(page, "rows").locator("[data-port]")), await middleOf(node(page, "b")));
  await choose(page, "Error rows");
  await rightClick(page, hop(page, "rows to b (errors)"), "Main output");
  await rightClick(page, node(page, "rows"), "Send rows", "Distribute in turn");
  await expectHops(page, "rows to a (distributed)", "rows to b (distributed)");
  await node(page, "b").click();
  await expect(page.getByRole("region", { name: "Results" }).getByText("2 rows").first()).toBeVisible();

  await rightClick(page, hop(page, "rows to b (distributed)"), "Disable");
  await expect(hop(page, "rows to b (distributed), disabled")).toBeAttached();
  expect(await saved(page, designer)).toContain('disabled-from = ["rows"]');
  await page.keyboard.press("Delete");
  await expectHops(page, "rows to a (distributed)");

  await page.keyboard.down("Shift");
  await drag(page, await middleOf(node(page, "a")), await middleOf(node(page, "rows")));
  await page.keyboard.up("Shift");
  await expect(page.getByText("That would make a loop")).toBeVisible();

  await page.keyboard.press("Escape");
  for (const key of ["ArrowRight", "ArrowRight", "h"]) await page.keyboard.press(key);
  await page.getByRole("dialog", { name: "Add a hop from a to" }).getByRole("combobox").press("Enter");
  await expectHops(page, "a to b", "rows to a (distributed)");
});

test("a step that is dropped on a hop splits it, and leaves it whole when it is detached", async ({ page }) => {
  await drag(page, await middleOf(node(page, "b")), await middleOf(hop(page, "rows to a")));
  await expectHops(page, "b to a", "rows to b");
  await rightClick(page, node(page, "b"), "Detach from its hops");
  await expectHops(page, "rows to a");
  await page.keyboard.press("Delete");

  await page.getByRole("tab", { name: "Steps" }).click();
  await page.getByRole("combobox", { name: "Search steps" }).fill("SortRows");
  await drag(page, await middleOf(page.getByRole("option").first()), await middleOf(hop(page, "rows to a")));
  await expectHops(page, "rows to sort", "sort to a");
  await expect(node(page, "sort").getByRole("img", { name: /^Problem/ })).toBeVisible();

  await node(page, "a").hover();
  await node(page, "a").locator("[data-port]").click();
  await page.getByRole("dialog").getByRole("combobox").fill("write to log");
  await page.keyboard.press("Enter");
  await expectHops(page, "a to write-to-log", "rows to sort", "sort to a");
});

test("a name is typed on the canvas, stays text, and its references follow", async ({ page, designer }) => {
  const rename = async (from: string, to: string, key = "Enter") => {
    await rightClick(page, node(page, from), "Rename");
    await page.getByRole("textbox", { name: "New name" }).fill(to);
    await page.keyboard.press(key);
  };
  await rename("rows", "a");
  await expect(page.getByText("Another step is called")).toBeVisible();
  await rename("rows", "dropped", "Escape");
  await rename("rows", "<b>x</b>");
  await expect(node(page, "<b>x</b>")).toContainText("<b>x</b>");
  await rightClick(page, node(page, "a"), "Edit description");
  await expect(inspector(page).getByRole("textbox", { name: "Description" })).toBeFocused();
  await page.keyboard.type("Does nothing");
  expect(await saved(page, designer)).toMatch(/description = "Does nothing"\nfrom = "<b>x<\/b>"/);
});

test("a selection is copied, pasted, aligned and laid out", async ({ page, designer, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const [first, second] = [await middleOf(node(page, "rows")), await middleOf(node(page, "a"))];
  await drag(page, { x: first.x - 70, y: first.y - 60 }, { x: second.x + 70, y: second.y + 60 });
  await page.keyboard.press("ControlOrMeta+c");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("generate-rows");
  await page.keyboard.press("ControlOrMeta+v");
  await expectHops(page, "rows to a", "rows-2 to a-2");
  await page.keyboard.press("ControlOrMeta+x");
  await expectHops(page, "rows to a");

  await page.evaluate(() => navigator.clipboard.writeText("tea"));
  await page.keyboard.press("ControlOrMeta+v");
  await expect(page.getByText("The clipboard holds no steps")).toBeVisible();

  await page.keyboard.press("ControlOrMeta+a");
  await canvas(page).getByRole("button", { name: "Align left" }).click();
  expect(await saved(page, designer)).toContain("rows = [0, 0]\na = [0, 0]\nb = [0, 160]");
  await canvas(page).getByRole("button", { name: "Lay out automatically" }).click();
  expect(await saved(page, designer)).toContain("rows = [0, 0]\na = [160, 0]\nb = [0, 112]");
});

test("keys that edit the drawing do nothing while a form has the keyboard", async ({ page }) => {
  await node(page, "rows").click();
  await inspector(page).getByRole("button", { name: "Input and output fields" }).focus();
  for (const key of ["Delete", "d", "n"]) await page.keyboard.press(key);
  await fillOptions(page, { rows: 7 });
  await expect(page.getByRole("region", { name: "Results" }).getByText("7 rows").first()).toBeVisible();
  await expect(canvas(page).getByRole("group", { name: "Note" })).toHaveCount(0);
});

test("a note is written, styled and resized, and an empty one is dropped", async ({ page, designer }) => {
  const note = canvas(page).getByRole("group", { name: "Note" });
  await canvas(page).click({ position: { x: 40, y: 30 }, button: "right" });
  await choose(page, "Add a note");
  await page.getByRole("textbox", { name: "Text of the note" }).pressSequentially("<i>One</i>\nTwo");
  await page.keyboard.press("Escape");
  await rightClick(page, note, "Bold");
  await rightClick(page, note, "Background", "Green");
  const grip = await middleOf(note.locator(".react-flow__resize-control"));
  await drag(page, grip, { x: grip.x + 80, y: grip.y + 40 });
  await expect(note).toContainText("<i>One</i>");
  const text = await saved(page, designer);
  for (const part of ["<i>One</i>", "bold = true", 'background = "#30a46c"', "size = ["]) expect(text).toContain(part);

  await note.dblclick();
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Escape");
  await expect(note).toBeHidden();
});

test("the outline finds steps and hops, and the view zooms", async ({ page }) => {
  await connect(page, "a", "b");
  await page.getByRole("tab", { name: "Outline" }).click();
  await page.getByRole("combobox", { name: "Search the outline" }).fill("a to b");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Delete");
  await expectHops(page, "rows to a");

  await page.keyboard.press("+");
  await expect(canvas(page).getByRole("button", { name: "125%" })).toBeVisible();
  await page.keyboard.press("f");
  await expect(canvas(page).getByRole("button", { name: "100%" })).toBeVisible();
});
