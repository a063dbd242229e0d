// Opening and saving TOML: nothing is lost, and little changes.

import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Document, Drawing, Node } from "../src/api/types";
import { expect, ROOT, test, type Designer } from "./designer";

const PEOPLE = `# Adults, for the census.
[steps.people]
type = "csv-input"
path = 'people.csv'  # from the registry
fields = [
  # The key.
  "id",
  "name", # in full
  { name = "age", type = "integer" },
]

# ---- Filters ----

# Only those of age.
[steps.adults]
type = "filter"
from = "people"
condition = "age >= 18"

[steps.write]
type = "text-output"
from = "adults.true"
path = "adults.csv"

[canvas]
people = [0, 0] # top left
adults = [200, 0]
`;

function named(drawing: Drawing, name: string): Node {
  const node = drawing.nodes.find((node) => node.name === name);
  if (!node) throw new Error(`there is no node ${name}`);
  return node;
}

async function edited(designer: Designer, toml: string, change: (drawing: Drawing) => unknown): Promise<string> {
  const document = await designer.document("p.toml", toml);
  change(document.drawing);
  return designer.call("text", { document });
}

const hop = { id: "new", output: null, input: null, disabled: false };

test("the samples, and files that are odd or wrong, are saved byte for byte", async ({ designer }) => {
  const folder = join(ROOT, "scripts/samples");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".toml"));
  const samples = names.map((name) => readFileSync(join(folder, name), "utf8"));
  expect(samples.length).toBeGreaterThan(5);
  const odd = [
    "",
    "[entries]\n",
    "\uFEFF" + PEOPLE.replaceAll("\n", "\r\n"),
    'steps.a.type = "dummy"\nname = "x"\nsteps.b = { type = "no-such", from = ["gone", "a"], to = 1 }',
    "colour = 1\n[steps]\nx = 5\n[steps.1]\nfrom = 7\nday = 2020-01-02\nbig = 9007199254740993\nf = 1.0\nn = nan\n",
    "start = 'gone'\n[entries.a]\nalways = ['gone']\n[canvas]\nghost = [1, 2]\na = 'left'\n[[notes]]\nfont = 3\n",
  ];
  for (const toml of [...samples, ...odd]) {
    const document = await designer.document("p.toml", toml);
    await designer.call("save", {
      document,
      target: "copy.toml",
      revision: await designer.call("revision", { path: "copy.toml" }),
    });
    expect(designer.read("copy.toml")).toBe(toml);
  }
});

test("an edit changes its own lines", async ({ designer }) => {
  const after = (change: (drawing: Drawing) => unknown): Promise<string> => edited(designer, PEOPLE, change);
  const fields = (drawing: Drawing): unknown[] => named(drawing, "people").options.fields as unknown[];

  expect(await after((to) => (named(to, "people").options.path = "p.csv"))).toBe(
    PEOPLE.replace("'people.csv'", '"p.csv"'),
  );
  expect(await after((to) => fields(to).splice(1, 1, { type: "date", name: "name" }))).toBe(
    PEOPLE.replace('  "name",', '  { name = "name", type = "date" },'),
  );
  expect(await after((to) => fields(to).reverse())).toContain(
    'fields = [\n  { name = "age", type = "integer" },\n  "name", # in full\n  # The key.\n  "id",\n]\n',
  );
  expect(await after((to) => fields(to).splice(2, 0, { name: "town" }))).toBe(
    PEOPLE.replace("# in full\n", '# in full\n  "town",\n'),
  );
  expect(await after((to) => (named(to, "adults").name = 'of "age"'))).toBe(
    PEOPLE.replace("steps.adults", `steps.'of "age"'`)
      .replace('"adults.true"', `'of "age".true'`)
      .replace("adults = ", `'of "age"' = `),
  );
  expect(await after((to) => to.nodes.splice(0, 2))).toBe(
    '# Adults, for the census.\n# ---- Filters ----\n\n[steps.write]\ntype = "text-output"\npath = "adults.csv"\n',
  );
  expect(await after((to) => (to.properties = { params: { day: "1" }, name: "Adults" }))).toBe(
    PEOPLE.replace("[steps.people]", 'name = "Adults"\n\n[params]\nday = "1"\n\n[steps.people]'),
  );
  const added = await after((to) => {
    const options = { disabled: false, script: "let a = 1;\nlet b = '\\n';\n" };
    to.nodes.push({ id: "n", name: "more", type: "script", at: [9, 9], options });
    to.hops.push({ ...hop, from: "adults", output: "false", to: "n" });
  });
  const step = `[steps.more]\ntype = "script"\nfrom = "adults.false"\nscript = '''\nlet a = 1;\nlet b = '\\n';\n'''\n`;
  expect(added).toBe(PEOPLE.replace("[canvas]", `${step}\n[canvas]`) + "more = [9, 9]\n");
});

test("a list that is written as headings stays so", async ({ designer }) => {
  const field = (name: string): string => `\n[[steps.a.fields]]\nname = "${name}"\n`;
  const toml = `[steps.a]\ntype = "csv-input"\n${field("id")}\n# In full.${field("name")}`;
  const longer = await edited(designer, toml, (to) => (named(to, "a").options.fields as unknown[]).push({ name: "b" }));
  expect(longer).toBe(toml + field("b"));
});

test("what JSON or a drawing cannot hold survives an edit beside it", async ({ designer }) => {
  const toml = `\uFEFF[connections]
db = "sqlite:a.db"

[steps.a]
type = "no-such"
from = ["gone"]
day = 2020-01-02
big = 9007199254740993
rate = 1.0
map = { b = 0x10, 2 = 1e3, 1 = inf }
text = '''
one
two'''
size = 1
`.replaceAll("\n", "\r\n");
  const { drawing } = await designer.document("p.toml", toml);
  expect(drawing.properties).toEqual({ connections: { db: { url: "sqlite:a.db" } } });
  expect(named(drawing, "a").options).toMatchObject({ from: ["gone"], big: "9007199254740993" });
  const changed = await edited(designer, toml, (to) => {
    Object.assign(named(to, "a").options, { size: 2, rate: 2 });
    to.properties.connections = { db: { url: "sqlite:b.db" } };
  });
  expect(changed).toBe(toml.replace("size = 1", "size = 2").replace("1.0", "2.0").replace("a.db", "b.db"));
});

test("what names a step follows its name", async ({ designer }) => {
  const toml = `[steps.a]
type = "dummy"
distribute = ["m", "j"]

[steps.j]
type = "stream-lookup"
from = "a"
lookup = "a.errors"

[steps.m]
type = "mapping"
from = "a"
inputs = [{"from"="a"}]
`;
  const renamed = await edited(designer, toml, (to) => to.nodes.forEach((node, at) => (node.name = "zmj".charAt(at))));
  expect(renamed).toBe(toml.replace(/(?<=[."])[ajm](?=[\]."])/g, (name) => "zmj".charAt("ajm".indexOf(name))));

  const disabled = await edited(designer, toml, (to) => to.hops.forEach((hop) => (hop.disabled = hop.input !== null)));
  expect(disabled).toBe(toml.replace('lookup = "a.errors"', 'disabled-hops = { lookup = "a.errors" }'));
  const reopened = await designer.document("p.toml", disabled);
  expect(reopened.drawing.hops).toContainEqual(
    expect.objectContaining({ from: "a", output: "errors", to: "j", input: "lookup", disabled: true }),
  );
  await expect(edited(designer, toml, (to) => (named(to, "m").name = "a.errors"))).rejects.toThrow(
    "`a.errors` is to mean the output `errors` of `a`, but a step is called `a.errors`",
  );
  await expect(edited(designer, toml, (to) => (named(to, "m").name = "a"))).rejects.toThrow("two steps have the name");
});

test("a job keeps its first entry, and stays a job", async ({ designer }) => {
  const [a, b] = ['[entries.a]\ntype = "dummy"\nalways = "b"\n', '[entries.b]\ntype = "dummy"\n'];
  const after = (change: (drawing: Drawing) => unknown): Promise<string> => edited(designer, `${a}\n${b}`, change);
  expect(await after((to) => to.nodes.reverse())).toBe(`start = "a"\n\n${b}\n${a}`);
  expect(await after((to) => to.nodes.shift())).toBe(b);
  expect(await after((to) => (to.nodes = []))).toBe("[entries]\n");
});

test("files that cannot be opened say why", async ({ designer }) => {
  await expect(designer.document("p.toml", "name = 'a'\n[steps.a\n")).rejects.toThrow(/not valid TOML[^]*p\.toml:2/);
  await expect(designer.document("p.toml", "format = 2")).rejects.toThrow("newer format");
  await expect(designer.document("p.toml", "[[steps]]")).rejects.toThrow("must hold a table for each");
  await expect(designer.document("samovar.toml", "")).rejects.toThrow("the project's file");
  await expect(designer.call("open", { path: "../p.toml" })).rejects.toThrow("forbidden");
});

test("a save replaces only the file that was seen, and keeps its link and its permissions", async ({ designer }) => {
  designer.write("real/p.toml", PEOPLE);
  chmodSync(join(designer.folder, "real/p.toml"), 0o640);
  symlinkSync("real/p.toml", join(designer.folder, "p.toml"));
  const { document, revision } = await designer.call("open", { path: "p.toml" });
  const titled = (name: string): Document => ({ ...document, drawing: { ...document.drawing, properties: { name } } });
  const save = (name: string, target = "p.toml", seen: string | null = revision) =>
    designer.call("save", { document: titled(name), target, revision: seen });

  const names = ["a", "b", "c", "d"];
  const outcomes = await Promise.all(names.map((name) => save(name).then(() => "saved", String)));
  expect(outcomes.filter((outcome) => outcome.includes("conflict: p.toml has been changed"))).toHaveLength(3);
  expect(designer.read("real/p.toml")).toContain(`name = "${names[outcomes.indexOf("saved")]}"`);
  expect(lstatSync(join(designer.folder, "p.toml")).isSymbolicLink()).toBe(true);
  expect(statSync(join(designer.folder, "p.toml")).mode & 0o777).toBe(0o640);
  expect(readdirSync(join(designer.folder, "real"))).toEqual(["p.toml"]);

  await expect(save("e", "p.toml", null)).rejects.toThrow("conflict: p.toml exists already");
  await expect(save("e", "gone.toml")).rejects.toThrow("conflict: gone.toml has been deleted");
  for (const target of ["samovar.toml", "a.ktr", "a.txt", "../a.toml"]) {
    await expect(save("e", target, null)).rejects.toThrow();
    expect(designer.has(target)).toBe(false);
  }
  const { remarks } = await save("e", "new/deep/p.toml", null);
  expect(remarks).toEqual([expect.stringContaining("`people.csv`, `adults.csv`")]);
  expect(designer.read("new/deep/p.toml")).toContain('name = "e"');
});

test("a file of the repository is saved as a new version, without passwords", async ({ designer }) => {
  await designer.start("--repo", "team.db");
  const [path, draft] = ["repo:/etl/p.toml", await designer.document("p.toml", PEOPLE)];
  expect((await designer.call("save", { document: draft, target: path, revision: null })).revision).toBe("1");
  const { document, revision } = await designer.call("open", { path });
  expect([document.base, revision]).toEqual([PEOPLE, "1"]);

  document.drawing.properties.name = "mine";
  expect((await designer.call("save", { document, target: path, revision })).revision).toBe("2");
  document.drawing.properties.name = "theirs";
  await expect(designer.call("save", { document, target: path, revision })).rejects.toThrow("conflict");
  document.drawing.properties.connections = { db: { url: "sqlite:a.db", password: "s3cret-word" } };
  await expect(designer.call("save", { document, target: path, revision: "2" })).rejects.toThrow("holds a password");
  expect((await designer.call("open", { path })).document.base).toContain('name = "mine"');
});
