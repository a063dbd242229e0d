// Prints how long the page takes over large inputs. It is no part of the tests: see docs/performance.md.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "../e2e/designer";
import { option } from "../e2e/filling";
import { canvas, hopNames, middleOf } from "../e2e/gestures";
import { node, open } from "../e2e/open";

const results = (page: Page) => page.getByRole("region", { name: "Results" });

function report(what: string, times: number[]) {
  const at = (share: number) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))].toFixed(0);
  console.log(`${what}: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms`);
}

/** The times between frames while `act` goes on. */
async function frames(page: Page, act: () => Promise<void>) {
  const clock = await page.evaluateHandle(() => {
    const times: number[] = [];
    const note = (time: number) => times.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
    return times;
  });
  await act();
  return clock.evaluate((times) => times.slice(1).map((time, index) => time - times[index]));
}

const PIPELINE = `
[steps.read]
type = "csv-input"
path = "in.csv"
fields = ["tea", { name = "cups", type = "integer" }, { name = "day", type = "date", mask = "yyyy-MM-dd" }, "note"]

[steps.sorted]
type = "sort"
from = "read"
by = ["tea"]

[steps.plain]
type = "script"
from = "read"
script = "let mark = 0;"

[steps.behind-a-sort]
type = "script"
from = "sorted"
script = "let mark = 0;"
`;

test("a file of 1 GB", async ({ page, designer }) => {
  const row = (index: number) => `tea ${(index * 7919) % 10007},${index},2024-03-1${index % 9},served with lemon\n`;
  const rows = Buffer.from(Array.from({ length: 500_000 }, (_, index) => row(index)).join(""));
  designer.write("in.csv", "tea,cups,day,note\n");
  for (let size = 0; size < 1e9; size += rows.length) appendFileSync(join(designer.folder, "in.csv"), rows);
  designer.write("p.toml", PIPELINE);
  await open(page, designer, "p.toml");
  for (const step of ["plain", "behind-a-sort"]) {
    await node(page, step).click();
    const [editor, times] = [(await option(page, "script")).locator("[contenteditable=true]"), [] as number[]];
    for (let edit = 1; edit <= 20; edit++) {
      const shown = await results(page).evaluateHandle((panel, mark) => {
        const watch = { typed: 0, took: 0 };
        addEventListener("beforeinput", () => (watch.typed = performance.now()), { once: true, capture: true });
        const look = () =>
          panel.textContent.includes(mark)
            ? (watch.took = performance.now() - watch.typed)
            : requestAnimationFrame(look);
        look();
        return watch;
      }, `${step} ${edit}.`);
      await editor.fill(`let mark = "${step} ${edit}.";`);
      await page.waitForTimeout(500);
      await expect.poll(() => shown.evaluate(({ took }) => took)).toBeGreaterThan(0);
      times.push(await shown.evaluate(({ took }) => took));
    }
    report(`from an edit to its rows, ${step}`, times);
  }

  await node(page, "read").click();
  await results(page).getByRole("combobox", { name: "Rows to show" }).selectOption("100000");
  await expect(results(page).getByRole("status")).toContainText("100,000 rows");
  await results(page).getByRole("gridcell").nth(2).hover();
  const scroll = async () => {
    for (let turn = 0; turn < 100; turn++) await page.mouse.wheel(0, 600);
  };
  report("a frame while 100,000 rows are scrolled", await frames(page, scroll));
});

test("300 steps", async ({ page, designer }) => {
  const step = (index: number) => `[steps.s${index + 1}]\ntype = "dummy"\nfrom = "s${index % 20 ? index : 0}"\n`;
  const first = '[steps.s0]\ntype = "generate-rows"\nrows = 3\n';
  designer.write("p.toml", first + Array.from({ length: 299 }, (_, index) => step(index)).join(""));
  await open(page, designer, "p.toml");
  await expect.poll(async () => (await hopNames(page)).length).toBe(299);
  await canvas(page).click({ position: { x: 4, y: 4 } });
  await page.keyboard.press("f");
  await page.waitForTimeout(1000);
  const { x, y } = await middleOf(node(page, "s150"));
  await page.mouse.move(x, y);
  await page.mouse.down();
  report("a frame while one is dragged", await frames(page, () => page.mouse.move(x + 200, y + 90, { steps: 100 })));
  await page.mouse.up();
  const pan = async () => {
    for (let turn = 0; turn < 100; turn++) await page.mouse.wheel(turn < 50 ? 4 : -4, 0);
  };
  report("a frame while all are panned", await frames(page, pan));
});
