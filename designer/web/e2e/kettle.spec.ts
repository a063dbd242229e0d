// Kettle's files in the designer: they open as they are, and saving converts them.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { BINARY, expect, ROOT, test, type Designer } from "./designer";
import { node, open } from "./open";

const step = (name: string, type: string, x: number, settings = ""): string =>
  `<step><name>${name}</name><type>${type}</type>${settings}<GUI><xloc>${x}</xloc><yloc>80</yloc><draw>Y</draw></GUI></step>`;

const hop = (from: string, to: string, enabled = "Y"): string =>
  `<hop><from>${from}</from><to>${to}</to><enabled>${enabled}</enabled></hop>`;

const transformation = (middle: string): string => `<transformation>
  <info><name>load</name><description>Short</description><extended_description>Long</extended_description>
    <parameters><parameter><name>DB_PASSWORD</name><default_value>s3cret-word</default_value></parameter></parameters>
  </info>
  <notepads><notepad><note>Mind the gap</note><xloc>10</xloc><yloc>200</yloc></notepad></notepads>
  <order>${hop("rows", "middle")}${hop("middle", "end")}${hop("rows", "end", "N")}</order>
  ${step("rows", "RowGenerator", 50, "<limit>2</limit>")}${step("middle", middle, 250)}${step("end", "Dummy", 450)}
</transformation>`;

const job = (settings: string): string => `<job><name>nightly</name><!-- Ours. -->
  <entries>
    <entry><name>START</name><type>SPECIAL</type><start>Y</start></entry>
    <entry><name>load</name><type>TRANS</type>${settings}</entry>
  </entries>
  <hops><hop><from>START</from><to>load</to><unconditional>Y</unconditional></hop></hops>
</job>`;

const BY_PATH = job("<filename>${Internal.Job.Filename.Directory}&#47;load.ktr</filename>");
const TOML_JOB = `# Daily.\n[entries.load]\ntype = "transformation"\nfile = "../load.ktr" # the old one\n`;

const samovar = (designer: Designer, ...words: string[]): string =>
  execFileSync(BINARY, words, { cwd: designer.folder, env: designer.environment, encoding: "utf8", stdio: "pipe" });

test("the cases are saved as `samovar convert` writes them, and then stay as they are", async ({ designer }) => {
  cpSync(join(ROOT, "tests/kettle/cases"), designer.folder, { recursive: true });
  let compared = 0;
  const files = readdirSync(designer.folder, { recursive: true, encoding: "utf8" });
  for (const path of files.filter((name) => /\.(ktr|kjb)$/.test(name)).sort()) {
    const { document } = await designer.call("open", { path });
    expect(await designer.call("text", { document }), path).toBe(document.base);
    const target = `${path}.toml`;
    const saved = await designer.call("save", { document, target, revision: null });
    const reopened = (await designer.call("open", { path: target })).document;
    expect(saved.document, path).toEqual(reopened);
    expect(await designer.call("text", { document: reopened }), path).toBe(designer.read(target));
    // Only a sample is held against the command, which takes a process for each.
    if (compared++ % 8 === 0 && !reopened.base.includes("not-converted")) {
      expect(reopened.base, path).toBe(samovar(designer, "convert", path, "-o", "-"));
    }
  }
  expect(compared).toBeGreaterThan(200);
});

test("a step that Samovar lacks keeps its place, and keeps the file from running", async ({ designer }) => {
  const document = await designer.document("load.ktr", transformation("SapInput"));
  const { properties, nodes, hops, notes } = document.drawing;
  expect(properties).toMatchObject({ description: "Short", "extended-description": "Long" });
  expect(nodes[1]).toMatchObject({ name: "middle", type: "SapInput", at: [250, 80] });
  expect(hops.map(({ from, to, disabled }) => [from, to, disabled])).toEqual([
    ["rows", "middle", false],
    ["middle", "end", false],
    ["rows", "end", true],
  ]);
  expect(notes).toMatchObject([{ text: "Mind the gap", at: [10, 200] }]);

  const { remarks } = await designer.call("save", { document, target: "load.toml", revision: null });
  expect(remarks).toEqual([
    "the step `middle` was not converted, so the file does not run: the Kettle step type `SapInput` is not supported",
    expect.stringContaining("set the environment variable DB_PASSWORD"),
  ]);
  expect(designer.read("load.toml")).not.toContain("s3cret");
  expect(designer.read("load.ktr")).toBe(transformation("SapInput"));
  expect(() => samovar(designer, "run", "load.toml")).toThrow("`SapInput` is not supported");
});

test("a job that is converted into another folder still runs its Kettle files", async ({ designer }) => {
  designer.write("load.ktr", transformation("Dummy"));
  const document = await designer.document("nightly.kjb", BY_PATH);
  const { remarks } = await designer.call("save", { document, target: "new/nightly.toml", revision: null });
  expect(designer.read("new/nightly.toml")).toContain('"${Internal.Entry.Current.Directory}/../load.ktr"');
  expect(remarks).toEqual([]);
  samovar(designer, "run", "new/nightly.toml");
});

test("a caller is repointed only as it was shown, and Kettle's only by choice", async ({ designer }) => {
  designer.write("nightly.kjb", BY_PATH);
  designer.write("jobs/daily.toml", `${TOML_JOB}[params]\nday = { description = "A run must give it." }\n`);
  designer.write("other.toml", TOML_JOB.replace("../load.ktr", "jobs/load.ktr"));
  designer.write("chosen.toml", `[params]\nwhat = "load"\n${TOML_JOB.replace("../load", "${what}")}`);
  designer.write("broken.kjb", "<job>");
  const document = await designer.document("load.ktr", transformation("Dummy"));
  await designer.call("save", { document, target: "new/load.toml", revision: null });
  const conversion = { old: "load.ktr", new: "new/load.toml" };

  const { callers, unread } = await designer.call("callers", { conversion });
  expect(unread).toEqual(["broken.kjb"]);
  expect(callers.map(({ path, calls }) => [path, calls.map(({ after }) => after)])).toEqual([
    ["chosen.toml", [null]],
    ["jobs/daily.toml", ["${Internal.Entry.Current.Directory}/../new/load.toml"]],
    ["nightly.kjb", ["${Internal.Entry.Current.Directory}/new/load.toml"]],
  ]);
  const [, daily, nightly] = callers.map(({ path, revision }) => ({ conversion, caller: path, revision }));
  if (!daily || !nightly) throw new Error("there are three callers");
  await expect(designer.call("repoint", { ...nightly, changesKettle: false })).rejects.toThrow("only if you choose");
  designer.write("jobs/daily.toml", `${TOML_JOB}retries = 1\n`);
  await expect(designer.call("repoint", { ...daily, changesKettle: false })).rejects.toThrow("conflict");
  expect(designer.read("nightly.kjb")).toBe(BY_PATH);
  await designer.call("repoint", { ...nightly, changesKettle: true });
  expect(designer.read("nightly.kjb")).toBe(
    job("<filename>${Internal.Entry.Current.Directory}/new/load.toml</filename>"),
  );
});

test("saving converts, offers to repoint the callers, and the text can be shown", async ({ page, designer }) => {
  designer.write("load.ktr", transformation("Dummy"));
  designer.write("nightly.kjb", BY_PATH);
  designer.write("jobs/daily.toml", TOML_JOB);
  await open(page, designer, "load.ktr");
  await expect(node(page, "middle")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+s");
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^(Save|Convert)/ })
    .click();

  const dialog = page.getByRole("dialog", { name: "Converted to load.toml" });
  await expect(dialog).toContainText("DB_PASSWORD");
  await expect(dialog.getByRole("checkbox", { name: "jobs/daily.toml" })).toBeChecked();
  await expect(dialog.getByRole("checkbox", { name: "nightly.kjb" })).not.toBeChecked();
  await dialog.getByRole("button", { name: "Repoint 1 file" }).click();
  await expect(dialog).toBeHidden();
  expect(designer.read("jobs/daily.toml")).toBe(TOML_JOB.replace("load.ktr", "load.toml"));
  expect(designer.read("nightly.kjb")).toBe(BY_PATH);

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("Show as TOML");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "load.toml as TOML" })).toContainText('extended-description = "Long"');
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy", exact: true }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain(designer.read("load.toml"));
});
