// The window: its files and tabs, saving, and that no edit is lost.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test, type Designer } from "./designer";
import { node, open } from "./open";

const pipeline = (name: string) => `# Kept.\nname = "${name}"\n\n[steps.pass]\ntype = "dummy"\n`;

const nameField = (page: Page) =>
  page.getByRole("region", { name: "Inspector" }).getByRole("textbox", { name: "Name", exact: true });
const tabs = (page: Page) => page.getByRole("tablist", { name: "Documents" }).getByRole("tab");
const button = (page: Page, name: string) => page.getByRole("dialog").getByRole("button", { name, exact: true });
const comeBack = (page: Page) => page.evaluate(() => dispatchEvent(new Event("focus")));

async function keptNames(designer: Designer) {
  const { drafts } = await designer.call("session", {});
  return drafts.map((draft) => draft.document.drawing.properties.name).sort();
}

async function saveAs(page: Page, name: string) {
  await page.getByRole("textbox", { name: "File name" }).fill(name);
  await page.keyboard.press("Enter");
}

test("a job is started, saved, closed and opened again by keyboard", async ({ page, designer }) => {
  await page.goto(designer.url.origin);
  await expect(page.getByRole("heading", { name: "This address has no valid token" })).toBeVisible();
  await designer.start("--repo", "team.db");
  await page.goto(designer.url.href);
  await expect(page.getByText("samovar samples")).toBeVisible();

  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("new job");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("tab", { name: "Steps" })).toHaveAttribute("aria-selected", "true");
  await nameField(page).fill("Night");
  await page.keyboard.press("Control+k");
  await page.getByRole("dialog").getByRole("combobox").fill("add success");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Canvas" }).getByRole("group", { name: /success/i })).toBeVisible();

  await page.keyboard.press("Control+s");
  await saveAs(page, "../night");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("from the top of the folder");
  await saveAs(page, "etl/night");
  await expect(tabs(page)).toHaveText(["night.toml"]);
  await expect(tabs(page)).toHaveAccessibleDescription("Saved");
  expect(designer.read("etl/night.toml")).toContain('type = "success"');

  await page.keyboard.press("Control+Shift+s");
  await page.getByRole("combobox", { name: "Save in" }).selectOption("repository");
  await saveAs(page, "team/stored");
  await expect(tabs(page)).toHaveText(["stored.toml"]);
  await tabs(page).press("Delete");
  await page.getByRole("tab", { name: "Files" }).click();
  await expect(page.getByRole("treeitem")).toHaveText(["etl", "night.toml", "Repository", "team", "stored.toml"]);
  await page.getByRole("searchbox", { name: "Filter files" }).fill("stor");
  await page.keyboard.press("Enter");
  await expect(nameField(page)).toHaveValue("Night");

  await nameField(page).fill("Given up");
  await tabs(page).click({ button: "middle" });
  await button(page, "Don’t save").click();
  await expect(page.getByRole("navigation", { name: "Recent files" })).toContainText("stored.toml");
  await expect.poll(() => keptNames(designer)).toEqual([]);
});

test("a file that has changed on disk is followed, and never overwritten unasked", async ({ page, designer }) => {
  designer.write("a.toml", pipeline("First"));
  await open(page, designer, "a.toml");
  await expect(tabs(page)).toHaveAccessibleDescription("Saved");
  designer.write("a.toml", pipeline("Second"));
  await comeBack(page);
  await expect(nameField(page)).toHaveValue("Second");

  // Undo is the field's while the user types in it, and else the drawing's.
  await nameField(page).press("End");
  await page.keyboard.press("!");
  await page.getByRole("searchbox", { name: "Filter files" }).press("a");
  await page.keyboard.press("Control+z");
  await expect(page.getByRole("searchbox", { name: "Filter files" })).toHaveValue("");
  await expect(nameField(page)).toHaveValue("Second!");
  await nameField(page).press("Control+z");
  await expect(nameField(page)).toHaveValue("Second");
  await expect(tabs(page)).toHaveAccessibleDescription("Saved");

  const conflict = async (mine: string, theirs: string, answer: string) => {
    await nameField(page).fill(mine);
    designer.write("a.toml", pipeline(theirs));
    await page.keyboard.press("Control+s");
    await expect(page.getByRole("dialog", { name: "a.toml has changed on disk" })).toBeVisible();
    expect(designer.read("a.toml")).toBe(pipeline(theirs));
    await button(page, answer).click();
  };
  await conflict("Mine", "Third", "Cancel");
  await page.getByRole("button", { name: "Choose a version…" }).click();
  await button(page, "Discard my edits").click();
  await expect(nameField(page)).toHaveValue("Third");
  await conflict("Wins", "Fourth", "Overwrite");
  await expect.poll(() => designer.read("a.toml")).toContain('# Kept.\nname = "Wins"');
  await conflict("Copy", "Fifth", "Save mine as…");
  await button(page, "Save").click();
  await expect(tabs(page)).toHaveText(["a-2.toml"]);
  expect(designer.read("a.toml")).toBe(pipeline("Fifth"));

  // An edit during a save stays unsaved, and is not lost.
  await nameField(page).fill("Sent");
  await page.route(
    "**/api/save",
    (route) =>
      nameField(page)
        .fill("Later")
        .then(() => route.continue()),
    { times: 1 },
  );
  await page.keyboard.press("Control+s");
  await expect.poll(() => designer.read("a-2.toml")).toContain("Sent");
  await expect(nameField(page)).toHaveValue("Later");
  await expect(tabs(page)).toHaveAccessibleDescription("Unsaved");

  rmSync(join(designer.folder, "a-2.toml"));
  await comeBack(page);
  await page.getByRole("button", { name: "Write it again" }).click();
  await expect(tabs(page)).toHaveAccessibleDescription("Saved");
  expect(designer.read("a-2.toml")).toContain("Later");
});

test("edits outlive the page and the server", async ({ page, context, designer }) => {
  designer.write("a.toml", pipeline("A"));
  designer.write("b.toml", pipeline("B"));
  await open(page, designer, "b.toml");
  await page.getByRole("treeitem", { name: "a.toml" }).click();
  await expect(nameField(page)).toHaveValue("A");
  await nameField(page).fill("Before the kill");
  await expect.poll(() => keptNames(designer)).toEqual(["Before the kill"]);

  // Another port has a storage of its own, as another browser has.
  await designer.start();
  await page.goto(designer.url.href);
  await expect(tabs(page)).toHaveText(["b.toml", "a.toml"]);
  await expect(nameField(page)).toHaveValue("Before the kill");

  await designer.stop();
  await expect(page.getByText("The server has stopped")).toBeVisible();
  await nameField(page).fill("With no server");
  await page.close();

  const [again, port] = [await context.newPage(), designer.url.port];
  mkdirSync(join(designer.outside, "other"));
  await designer.start("--port", port, "../other");
  await again.goto(designer.url.href);
  await expect(again.getByRole("region", { name: "Welcome" })).toBeVisible();
  await designer.start("--port", port);
  await again.goto(designer.url.href);
  await expect(tabs(again)).toHaveText(["b.toml", "a.toml"]);
  await expect(nameField(again)).toHaveValue("With no server");
  await expect(node(again, "pass")).toBeVisible();
  expect(designer.read("a.toml")).toBe(pipeline("A"));

  await again.keyboard.press("Control+s");
  await expect.poll(() => keptNames(designer)).toEqual([]);
  expect(designer.read("a.toml")).toContain('# Kept.\nname = "With no server"');
  await expect.poll(() => again.evaluate(() => JSON.stringify(localStorage))).not.toContain("With no server");
});

test("two pages keep their own drafts, and the browser keeps them if the server cannot", async ({
  page,
  context,
  designer,
}) => {
  designer.write("a.toml", pipeline("A"));
  await open(page, designer, "a.toml");
  await nameField(page).fill("One");
  const other = await context.newPage();
  await other.goto(designer.url.href);
  await expect(nameField(other)).toHaveValue("One");
  await tabs(other).press("Delete");
  await button(other, "Don’t save").click();
  await expect.poll(async () => (await designer.call("session", {})).tabs.paths).toEqual([]);
  await other.reload();
  await expect(nameField(other)).toHaveValue("One");
  await nameField(other).fill("Two");
  await nameField(page).fill("One more");
  await expect.poll(() => keptNames(designer)).toEqual(["One more", "Two"]);
  await other.close();
  await page.reload();
  await expect(tabs(page)).toHaveCount(2);

  designer.environment.HOME = join(designer.outside, "no-folder");
  writeFileSync(designer.environment.HOME, "");
  await designer.start();
  await open(page, designer, "a.toml");
  await nameField(page).fill("Homeless");
  await expect(page.getByText("Cannot keep unsaved edits")).toBeVisible();
  await page.reload();
  await expect(nameField(page)).toHaveValue("Homeless");
});

test("edits that neither the server nor the storage has are taken to another port", async ({ page, designer }) => {
  designer.write("a.toml", pipeline("A"));
  await open(page, designer, "a.toml");
  await designer.stop();
  await page.evaluate(() => {
    for (let size = 1 << 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {
        // A smaller one may still fit.
      }
    }
  });
  await nameField(page).fill("Carried");
  await expect(page.getByRole("alert").filter({ hasText: "no room for your edits" })).toBeVisible();

  await designer.start();
  await page.getByRole("button", { name: "Use another address…" }).click();
  await page.getByRole("textbox", { name: "Address" }).fill(designer.url.href);
  const [other] = await Promise.all([page.waitForEvent("popup"), button(page, "Open with my edits").click()]);
  await expect(nameField(other)).toHaveValue("Carried");
  await expect.poll(() => keptNames(designer)).toEqual(["Carried"]);
});

test("an input file is chosen in the file browser, and its lines are shown", async ({ page, designer }) => {
  designer.write("in/people.csv", "name\n<b>Ann</b>\n");
  designer.write("a.toml", '[steps.read]\ntype = "csv-input"\npath = ""\n');
  await open(page, designer, "a.toml");
  await node(page, "read").click();
  const inspector = page.getByRole("region", { name: "Inspector" });
  await inspector
    .getByRole("button", { name: /^Browse/ })
    .first()
    .click();
  for (const name of ["in", "people.csv"]) {
    await page.getByRole("searchbox", { name: "Filter", exact: true }).fill(name);
    await expect(page.getByRole("option", { name, selected: true })).toBeVisible();
    await page.keyboard.press("Enter");
  }
  await inspector.getByRole("button", { name: /content/i }).click();
  await expect(page.getByRole("region", { name: "Lines of the file" })).toContainText("<b>Ann</b>");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+s");
  await expect.poll(() => designer.read("a.toml")).toContain('path = "in/people.csv"');
});
