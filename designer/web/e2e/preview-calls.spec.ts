import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Document, GetPreview, Preview } from "../src/api/types";
import { BINARY, expect, test, type Designer } from "./designer";

const choices = { params: {}, environment: null };

const previewer =
  (designer: Designer, document: Document) =>
  (node: string, request: Partial<GetPreview> = {}) =>
    designer.call("preview", {
      document,
      choices,
      node,
      output: null,
      rows: 5,
      fetch: false,
      whole: false,
      ...request,
    });

const lines = ({ columns, rows }: Preview) =>
  Array.from({ length: rows }, (_, row) => columns.map(({ values }) => values[row]).join("|"));

const numbers = (count: number) => `n\n${Array.from({ length: count }, (_, n) => n + 1).join("\n")}\n`;
const READ = 'read = { type = "csv-input", path = "n.csv", fields = [{ name = "n", type = "integer" }] }';

function makeDatabase(designer: Designer, sql: string) {
  const step = `steps.make = { type = "execute-sql", connection = "db", sql = """${sql}""" }`;
  designer.write("make.toml", `connections.db.url = "sqlite:shop.db"\n${step}`);
  execFileSync(BINARY, ["run", "make.toml"], { cwd: designer.folder, env: designer.environment, stdio: "pipe" });
}

test("rows come with their formats and figures, and a bad one with its values", async ({ designer }) => {
  designer.write("teas.csv", `tea,price\nAssam,2\n,3.5\nhunter2-secret,2\n${"x".repeat(2000)},0\nSencha,dear\n`);
  const document = await designer.document(
    "p.toml",
    `connections.db = { url = "postgresql://127.0.0.1/db", password = "hunter2-secret" }
    [steps]
    read = { type = "csv-input", path = "teas.csv", fields = ["tea", { name = "price", type = "number", mask = "0.00" }] }
    stop = { type = "script", from = "read", script = 'if price > 3 { throw "too dear"; }' }
    broken = { type = "sort", from = "read", bye = 1 }
    behind = { type = "dummy", from = "broken" }
    circle = { type = "dummy", from = "circle" }`,
  );
  const preview = previewer(designer, document);
  const read = await preview("read");
  expect(lines(read)).toEqual(["Assam|2.00", "|3.50", "***|2.00", `${"x".repeat(1000)}…|0.00`]);
  expect(read.columns.map(({ nulls, distinct }) => `${nulls} ${distinct}`)).toEqual(["1 3", "0 3"]);
  expect(read.columns[1]?.histogram.map(({ label, count }) => `${label} ${count}`)).toEqual([
    "0.00 1",
    "2.00 2",
    "3.50 1",
  ]);
  expect(read.problems).toMatchObject([{ node: "read", line: 6, value: "dear", row: [["(line)", "Sencha,dear"]] }]);
  expect(await preview("read", { rows: 2 })).toMatchObject({ rows: 2, isComplete: false, problems: [] });
  expect(await preview("read", { output: "errors" })).toMatchObject({ rows: 1, isComplete: true, problems: [] });

  const stop = await preview("stop");
  expect(lines(stop)).toEqual(["Assam|2.00"]);
  expect(Object.fromEntries(stop.problems[0]?.row ?? [])).toEqual({ tea: null, price: "3.50", "(line)": ",3.5" });
  expect(new Set((await preview("behind")).problems.map(({ node }) => node))).toEqual(new Set(["broken"]));
  await expect(preview("read", { rows: 100_001 })).rejects.toThrow("1 to 100000 rows");
});

test("a sample is used only where all rows would count, and is then reported", async ({ designer }) => {
  designer.write("n.csv", numbers(60_000));
  designer.write("few.csv", numbers(10_000));
  const count = 'type = "memory-group-by", aggregates = [{ name = "top", function = "max", field = "n" }]';
  const document = await designer.document(
    "p.toml",
    `[steps]
    ${READ}
    ${READ.replace("read", "few").replace("n.csv", "few.csv")}
    top = { ${count}, from = "read" }
    top-of-few = { ${count}, from = "few" }
    rare = { type = "filter", from = "read", condition = "n % 55000 == 1" }
    find = { type = "stream-lookup", from = "few", lookup = "read", keys = [{ field = "n" }], fields = [{ field = "n", rename = "m" }] }
    endless = { type = "generate-rows", rows = 9000000000000000 }
    numbered = { type = "add-sequence", from = "endless", field = "n" }
    never = { type = "filter", from = "numbered", condition = "n < 0" }`,
  );
  const preview = previewer(designer, document);
  expect(await preview("read")).toMatchObject({ rows: 5, sampled: null, isComplete: false });
  expect(await preview("read", { rows: 100_000 })).toMatchObject({ rows: 60_000, sampled: null, isComplete: true });
  const top = await preview("top");
  expect(lines(top)).toEqual([`${top.sampled}`]);
  expect(lines(await preview("top", { whole: true }))).toEqual(["60000"]);
  expect(await preview("top-of-few")).toMatchObject({ sampled: null, isComplete: true });
  for (const [node, rows] of Object.entries({ rare: 1, find: 5, never: 0 }))
    expect(await preview(node)).toMatchObject({ rows, sampled: expect.any(Number), problems: [] });

  let stopped: Preview | undefined;
  void preview("never", { whole: true }).then((reply) => (stopped = reply));
  await expect
    .poll(async () => (await preview("few")) && stopped?.problems[0]?.message)
    .toBe("the preview was stopped");
});

test("a database is asked once, on request, and edits go on from its answers", async ({ designer }) => {
  makeDatabase(
    designer,
    `CREATE TABLE teas (id INTEGER, tea TEXT);
    INSERT INTO teas WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 70000) SELECT n, 't' || n FROM c;
    CREATE INDEX by_id ON teas (id)`,
  );
  designer.write("n.csv", numbers(30));
  writeFileSync(join(designer.outside, "far.csv"), "a\n1\n");
  const edited = async (condition: string, table = "teas") =>
    previewer(
      designer,
      await designer.document(
        "p.toml",
        `connections.db.url = "sqlite:shop.db"
        [steps]
        ${READ}
        keep = { type = "filter", from = "read", condition = "${condition}" }
        find = { type = "database-lookup", from = "keep", connection = "db", table = "teas", keys = [{ column = "id", field = "n" }], fields = [{ column = "tea" }] }
        join = { type = "database-join", from = "find", connection = "db", sql = "SELECT tea AS next FROM teas WHERE id = ? + 1", fields = ["n"] }
        query = { type = "table-input", connection = "db", sql = "SELECT * FROM ${table}" }
        sort = { type = "sort", from = "query", by = [{ field = "id", descending = true }] }
        far = { type = "csv-input", path = "../far.csv", fields = ["a"] }`,
      ),
    );
  let preview = await edited("n < 21");
  for (const [node, cause] of Object.entries({ join: "find", sort: "query", far: "far" }))
    expect(await preview(node)).toMatchObject({ needsFetch: [cause], rows: 0, problems: [] });
  expect(lines(await preview("join", { fetch: true, rows: 2 }))).toEqual(["1|t1|t2", "2|t2|t3"]);
  expect(lines(await preview("sort", { fetch: true, whole: true, rows: 1 }))).toEqual(["70000|t70000"]);
  expect(await preview("query", { fetch: true })).toMatchObject({ sampled: null, fetchedAt: expect.any(Number) });
  expect(lines(await preview("far", { fetch: true }))).toEqual(["1"]);

  rmSync(join(designer.folder, "shop.db"));
  preview = await edited("n % 10 == 0 && n < 21");
  expect(lines(await preview("join"))).toEqual(["10|t10|t11", "20|t20|t21"]);
  const sorted = await preview("sort", { rows: 1 });
  expect(lines(sorted)).toEqual([`${sorted.sampled}|t${sorted.sampled}`]);
  expect(await preview("sort", { whole: true })).toMatchObject({ needsFetch: ["query"], rows: 0 });
  expect(lines(await preview("far"))).toEqual(["1"]);
  preview = await edited("n > 20", "teas WHERE id > 1");
  expect(await preview("join")).toMatchObject({ needsFetch: ["find"], rows: 0 });
  expect(await preview("sort")).toMatchObject({ needsFetch: ["query"], rows: 0 });
  expect(designer.has("shop.db")).toBe(false);
});

test("no step writes, runs another file or waits in a preview", async ({ designer }) => {
  makeDatabase(
    designer,
    `CREATE TABLE t (n INTEGER, m INTEGER); INSERT INTO t VALUES (1, 0);
    CREATE TABLE d (k INTEGER, version INTEGER, date_from DATETIME, date_to DATETIME, n INTEGER)`,
  );
  designer.write("n.csv", numbers(2));
  const write = 'type = "text-output", path = "out.txt"';
  designer.write("child.toml", `[steps]\n${READ}\nwrite = { ${write}, from = "read" }`);
  designer.write(
    "inner.toml",
    `[steps]\nin.type = "mapping-input"\nwrite = { ${write}, from = "in" }\nout = { type = "mapping-output", from = "write" }`,
  );
  const keyed = 'connection = "db", table = "t", keys = [{ column = "n" }]';
  const updating = `${keyed}, columns = [{ name = "m", field = "n" }]`;
  const passing = {
    "text-output": 'path = "out.txt"',
    "xml-output": 'path = "out.xml"',
    "table-output": 'connection = "db", table = "t", truncate = true',
    "insert-update": updating,
    update: updating,
    delete: keyed,
    synchronize: `${updating}, operation-field = "text"`,
    "dimension-lookup": 'connection = "db", table = "e", create = true, update = true, key = "k", natural-key = ["n"]',
    "execute-row-sql": 'connection = "db", field = "text"',
    "set-variables": 'variables = [{ name = "N", field = "n" }]',
    "files-to-result": 'field = "text"',
    "combination-lookup": 'connection = "db", table = "d", columns = ["n"], key = "k"',
    "execute-sql": 'connection = "db", sql = "DELETE FROM t", when = "each-row"',
    "write-to-log": "description = ''",
    "rows-to-result": "description = ''",
    mapping: 'file = "inner.toml"',
    delay: 'time = 1, unit = "hours"',
  };
  const refused = {
    executor: 'file = "child.toml"',
    "table-input": 'connection = "db", sql = "DELETE FROM t RETURNING n"',
  };
  const steps = Object.entries({ ...passing, ...refused }).map(
    ([type, options]) => `${type} = { type = "${type}", from = "text", ${options} }`,
  );
  const document = await designer.document(
    "p.toml",
    `connections.db.url = "sqlite:shop.db"
    [steps]
    first = { type = "execute-sql", connection = "db", sql = "DROP TABLE t" }
    text = { type = "script", from = "read", script = 'let text = "DELETE FROM t";' }
    stdin = { type = "csv-input", path = "-", fields = ["a"] }
    ${[READ, ...steps].join("\n")}`,
  );
  const files = () => readdirSync(designer.folder).map((name) => [name, readFileSync(join(designer.folder, name))]);
  const [before, preview] = [files(), previewer(designer, document)];
  for (const node of Object.keys(passing))
    expect.soft(await preview(node, { fetch: true }), node).toMatchObject({ rows: 2, problems: [] });
  for (const node of [...Object.keys(refused), "stdin"])
    expect.soft(await preview(node, { fetch: true }), node).toMatchObject({ rows: 0, problems: [{ node }] });
  expect(await preview("first", { fetch: true })).toMatchObject({ problems: [] });
  expect(files()).toEqual(before);
});
