import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Ancestor, Document, Field } from "../src/api/types";
import { expect, test, type Designer } from "./designer";

const choices = { params: {}, environment: null };
const SALES = "shop,price,count\nYork,2.5,4\nLeeds,1,3\n";
const READ = `
[steps.read]
type = "csv-input"
path = "sales.csv"
fields = ["shop", { name = "price", type = "number", mask = "0.00" }, { name = "count", type = "integer" }]
`;
const UNIT = `
[steps.in]
type = "mapping-input"
fields = ["weight"]
[steps.double]
type = "script"
from = "in"
script = "let twice = weight * 2;"
[steps.out]
type = "mapping-output"
from = "double"
`;

const analyse = (designer: Designer, document: Document, fetch = false) =>
  designer.call("analyse", { document, choices, fetch });
const spelt = (fields: Field[] = []) => fields.map(({ name, change }) => `${name} ${change}`).join(", ");

test("all faults are found at once, and none hides the fields of other steps", async ({ designer }) => {
  designer.write("sales.csv", SALES);
  designer.write("unit.toml", UNIT.replace("weight * 2", "wait * 2"));
  const script = 'let tea = "🍵" + shopp;';
  const document = await designer.document(
    "p.toml",
    `[steps]
    typo = { type = "script", from = "read", script = '${script}' }
    behind = { type = "sort", from = "typo", by = ["tea"] }
    alone = { type = "sort", by = ["shop"] }
    after-alone = { type = "stream-lookup", from = "read", lookup = "alone", keys = [{ field = "shop" }] }
    half = { type = "stream-lookup", from = "read", keys = [{ field = "shop" }] }
    strange = { type = "no-such-type", from = "read" }
    one = { type = "dummy", from = "two" }
    two = { type = "dummy", from = "one" }
    unit = { type = "mapping", from = "read", file = "unit.toml", rename-in = { count = "weight" } }
    sum = { type = "script", from = "read", script = "let total = price * count; count = count + 1;" }
    keep = { type = "filter", from = "sum", condition = "total > 5" }
    pick = { type = "select-values", from = "keep.false", select = [{ name = "shop", rename = "town" }, "total"] }
    missing = { type = "sort", from = "pick", by = ["shop"] }
    ${READ}`,
  );
  const { nodes, problems } = await analyse(designer, document);
  const faulty = [...new Set(problems.map(({ node }) => node?.replace("two", "one")))].sort();
  expect(faulty).toEqual(["alone", "half", "missing", "one", "strange", "typo", "unit"]);
  const of = (id: string) => problems.find(({ node }) => node === id);
  expect(of("typo")).toMatchObject({ key: "script", span: [script.indexOf("shopp"), script.length - 1] });
  expect(of("missing")).toMatchObject({ field: "shop", key: expect.stringMatching(/^by/) });
  expect(of("unit")?.message).toContain("in unit.toml, step `double`");

  for (const id of ["typo", "half", "strange", "unit"])
    expect(spelt(nodes[id]?.inputs.from)).toBe("shop new, price new, count new");
  expect(nodes.behind).toMatchObject({ inputs: {}, outputs: [] });
  expect(nodes.read?.outputs[0]?.fields[1]).toMatchObject({ type: "number", format: { mask: "0.00" } });
  expect(spelt(nodes.sum?.outputs[0]?.fields)).toBe("shop kept, price kept, count changed, total new");
  expect(nodes.sum?.remarks).toHaveLength(1);
  expect(nodes.keep?.outputs.map(({ name }) => name)).toEqual(["true", "false", "errors"]);
  expect(spelt(nodes.pick?.outputs[0]?.fields)).toBe("town changed, total kept");
});

test("nothing outside the folder is opened until the user asks, and no pipe ever", async ({ designer }) => {
  designer.write("sales.csv", SALES);
  writeFileSync(join(designer.outside, "far.csv"), "a,b\n1,2\n");
  execFileSync("mkfifo", [join(designer.folder, "pipe")]);
  const document = await designer.document(
    "p.toml",
    `connections.db.url = "sqlite:new.db"
    params.secret = { file = "pipe" }
    [steps]
    near = { type = "csv-input", path = "sales.csv" }
    far = { type = "csv-input", path = "../far.csv" }
    behind = { type = "dummy", from = "far" }
    query = { type = "table-input", connection = "db", sql = "SELECT 1 AS one" }
    write = { type = "table-output", from = "near", connection = "db", table = "sales" }
    pipe = { type = "csv-input", path = "pipe" }
    script = { type = "script", from = "near", file = "pipe" }`,
  );
  const before = await analyse(designer, document);
  const waiting = Object.keys(before.nodes).filter((id) => before.nodes[id]?.needsFetch);
  expect(waiting).toEqual(["behind", "far", "query"]);
  expect(before.problems.map(({ node }) => node)).toEqual(["pipe", "script"]);
  expect(spelt(before.nodes.write?.outputs[0]?.fields)).toBe("shop kept, price kept, count kept");
  expect(before.connections).toEqual(["db"]);

  await analyse(designer, document, true);
  expect(spelt((await analyse(designer, document)).nodes.behind?.inputs.from)).toBe("a new, b new");
  expect(designer.has("new.db")).toBe(false);
});

test("a job's entries get their own faults and those of their files", async ({ designer }) => {
  designer.write("child.toml", '[steps.a]\ntype = "dummy"\nfrom = "nowhere"');
  const document = await designer.document(
    "j.toml",
    `params.day = "1"
    [entries]
    child = { type = "transformation", file = "child.toml", on-success = "gone" }
    gone = { type = "transformation", file = "gone.toml", on-success = "sql" }
    sql = { type = "sql", connection = "none", sql = "SELECT 1" }
    stray = { type = "success" }`,
  );
  const { nodes, problems, variables } = await analyse(designer, document);
  expect(problems.map(({ node, key }) => `${node} ${key}`)).toEqual(["gone file", "sql connection", "child null"]);
  expect(problems[2]?.message).toBe("in child.toml, step `a`: there is no step `nowhere`");
  expect(nodes.stray?.remarks.join()).toContain("never runs");
  expect(variables).toContain("day");
});

/** The ends of a trace, each after the steps on its way that did something to it. */
function ways(trace: Ancestor[], at = 0): string[] {
  const { node, field, from } = trace[at] as Ancestor;
  const own = field.change === "kept" ? "" : `${node}.${field.name} `;
  return from.length === 0 ? [own.trim()] : from.flatMap((next) => ways(trace, next)).map((rest) => own + rest);
}

test("a field is traced back to its sources", async ({ designer }) => {
  designer.write("sales.csv", SALES);
  designer.write("towns.csv", "town,county,mayor\nYork,Yorkshire,Ann\n");
  designer.write("unit.toml", UNIT);
  const document = await designer.document(
    "p.toml",
    `[steps]
    more = { type = "csv-input", path = "towns.csv" }
    towns = { type = "csv-input", path = "towns.csv" }
    typed = { type = "select-values", from = "read", change = [{ name = "count", type = "number" }, { name = "price", type = "big-number" }] }
    unit = { type = "mapping", from = "read", file = "unit.toml", rename-in = { count = "weight" } }
    find = { type = "stream-lookup", from = "unit", lookup = ["towns", "more"], keys = [{ field = "shop", lookup-field = "town" }], fields = [{ field = "county", rename = "area" }] }
    sort = { type = "sort", from = "find", by = ["area"] }
    sum = { type = "group-by", from = "sort", by = ["area"], aggregates = [{ name = "all", function = "sum", field = "twice" }, { name = "top", function = "max", field = "price" }] }
    ${READ}`,
  );
  const traced = async (node: string, field: string) =>
    ways(await designer.call("trace", { document, choices, node, output: null, field }));
  expect(await traced("typed", "count")).toEqual(["typed.count read.count"]);
  expect(await traced("unit", "weight")).toEqual(["unit.weight read.count"]);
  expect(await traced("sum", "area")).toEqual(["find.area towns.county", "find.area more.county"]);
  expect(await traced("sum", "all")).toEqual(["sum.all unit.twice read.count"]);
  expect(await traced("sum", "top")).toEqual(["sum.top read.price"]);
  await expect(traced("sum", "shop")).rejects.toThrow("is not known to give a field `shop`");
});
