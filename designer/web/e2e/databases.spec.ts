// Connections and the SQL button. PostgreSQL is the one that scripts/with-databases starts.

import { randomUUID } from "node:crypto";
import { expect, test } from "./designer";
import { node, open } from "./open";

const choices = { params: {}, environment: null };
const { PGHOST = "", PGPORT = "", PGUSER = "", PGPASSWORD = "" } = process.env;

function storing(connection: string, table = "people") {
  return `${connection}
[steps.read]
type = "csv-input"
path = "in.csv"
fields = ["name", { name = "age", type = "integer" }]

[steps.store]
type = "table-output"
from = "read"
connection = "db"
table = "${table}"
`;
}

test("SQLite: a test makes no file, and SQL is all or nothing", async ({ designer }) => {
  designer.write("in.csv", "name,age\nAda,36\n");
  const unfinished = '\n[steps.later]\ntype = "table-output"\nfrom = "store"\n';
  const document = await designer.document("p.toml", storing('[connections]\ndb = "sqlite:a.db"') + unfinished);
  const tested = () => designer.call("test-connection", { document, choices, name: "db", password: null });
  const scripts = (node: string | null) => designer.call("table-sql", { document, choices, node });
  const execute = (sql: string) => designer.call("execute-sql", { document, choices, connection: "db", sql });

  expect(await tested()).toMatchObject({ isNewFile: true });
  await expect(scripts(null)).rejects.toThrow("step `later`");
  expect(await scripts("read")).toEqual([]);
  const [{ sql, ...script }] = await scripts("store");
  expect(script).toEqual({ connection: "db", isSettled: false });
  expect(sql).toMatch(/^-- store: the table people of the connection db\nCREATE TABLE/);
  expect(designer.has("a.db")).toBe(false);

  await expect(execute(`${sql} nonsense;`)).rejects.toThrow("statement 2 of 2");
  expect(await execute(sql)).toEqual({ statements: 1 });
  expect(await scripts("store")).toMatchObject([{ isSettled: true }]);
  expect(await tested()).toMatchObject({ isNewFile: false });
  designer.write("a.db", "This is no database, and it is long enough to be taken for none.".repeat(9));
  await expect(tested()).rejects.toThrow("connection `db`");
});

test("PostgreSQL: a password is typed or read from a file, and is in no reply", async ({ designer }) => {
  expect(PGPORT, "run this under scripts/with-databases").not.toBe("");
  const place = `${PGHOST}:${PGPORT}/postgres`;
  const table = `t${randomUUID().replaceAll("-", "")}`;
  designer.write("in.csv", "name,age\nAda,36\n");
  designer.write("samovar.toml", `[connections]\nshared = "postgres://${PGUSER}:${PGPASSWORD}@${place}"\n`);
  const own = `[connections.db]\nurl = "postgres://${PGUSER}@${place}"\npassword = { file = "secret" }`;
  const document = await designer.document("p.toml", storing(own, table));
  const replies: string[] = [];
  const said = async (reply: Promise<unknown>) => {
    replies.push(await reply.then(JSON.stringify, String));
    return replies.at(-1);
  };
  const tested = (name: string, password: string | null) =>
    said(designer.call("test-connection", { document, choices, name, password }));
  const execute = (sql: string) => said(designer.call("execute-sql", { document, choices, connection: "db", sql }));

  expect(await said(designer.call("databases", { document, choices }))).toMatch(/"sqlite".*"shared".*:\*+@/);
  expect(await tested("db", null)).toMatch(/connection `db`: cannot read .*secret/);
  expect(await tested("db", "wrong-${word}")).toContain("password authentication failed");
  expect(await tested("db", PGPASSWORD)).toContain(`"database":"postgres`);
  expect(await tested("shared", null)).toContain(`"database":"postgres`);

  designer.write("secret", `${PGPASSWORD}\n`);
  const [{ sql }] = await designer.call("table-sql", { document, choices, node: null });
  expect(await execute(`${sql} SELECT '${PGPASSWORD}'::int`)).toMatch(/statement 2 of 2: .*\*\*\*/);
  expect(await execute(sql)).toBe('{"statements":1}');
  expect(await said(designer.call("table-sql", { document, choices, node: null }))).toContain("needs no change");
  expect(await execute(`DROP TABLE ${table}`)).toBe('{"statements":1}');
  expect(replies.join()).not.toMatch(new RegExp(`${PGPASSWORD}|wrong-`));
});

test("a connection is made and renamed from its step, and its table is created", async ({ page, designer }) => {
  designer.write("in.csv", "name,age\nAda,36\n");
  const old = '[connections.old]\nurl = "jdbc:sqlserver://h;databaseName=d"\non-connect = "SET x = 1"\n';
  designer.write("p.toml", storing(old));
  await open(page, designer, "p.toml");
  await node(page, "store").click();
  const inspector = page.getByRole("region", { name: "Inspector" });
  const picker = inspector.getByRole("combobox", { name: "Connection" });
  const dialog = page.getByRole("dialog");
  const field = (name: string) => dialog.getByLabel(name, { exact: true });
  const press = (name: string) => dialog.getByRole("button", { name, exact: true }).click();

  await inspector.getByRole("button", { name: "New connection" }).click();
  await field("Name").fill("server");
  await field("Host").fill(PGHOST);
  await field("Port").fill(PGPORT);
  await field("Database").fill("postgres");
  await field("User").fill(PGUSER);
  await press("Test");
  await expect(dialog.getByRole("alert")).toContainText("SERVER_PASSWORD is not set");
  await field("Password for the test").fill(PGPASSWORD);
  await press("Test");
  await expect(dialog.getByRole("status")).toContainText("Connected to");
  await press("Add");
  await expect(picker).toHaveValue("server");

  await picker.selectOption("old");
  await inspector.getByRole("button", { name: "Edit connection" }).click();
  await expect(field("URL")).toHaveValue("jdbc:sqlserver://h;databaseName=d");
  await field("Name").fill("Server");
  await press("Apply");
  await expect(dialog.getByRole("alert")).toContainText("already");
  await field("Name").fill("legacy");
  await press("Apply");
  await expect(picker).toHaveValue("legacy");

  await inspector.getByRole("button", { name: "New connection" }).click();
  await field("Name").fill("local");
  await field("Kind").selectOption("SQLite");
  await field("File").fill("a.db");
  await page.keyboard.press("Enter");
  await inspector.getByRole("button", { name: "SQL" }).click();
  await expect(dialog.getByRole("textbox", { name: "SQL" })).toContainText("CREATE TABLE");
  expect(designer.has("a.db")).toBe(false);
  await press("Execute");
  await expect(dialog.getByRole("status")).toHaveText("Executed 1 statement.");
  await press("Close");
  await inspector.getByRole("button", { name: "SQL" }).click();
  await expect(dialog.getByRole("status")).toContainText("Nothing to do");
  await press("Close");

  await page.keyboard.press("ControlOrMeta+s");
  await expect.poll(() => designer.read("p.toml")).toContain('connection = "local"');
  const saved = designer.read("p.toml");
  expect(saved).not.toContain(PGPASSWORD);
  expect((await designer.call("open", { path: "p.toml" })).document.drawing.properties.connections).toEqual({
    legacy: { url: "jdbc:sqlserver://h;databaseName=d", "on-connect": "SET x = 1" },
    server: { url: `postgres://${PGHOST}:${PGPORT}/postgres`, user: PGUSER, password: { env: "SERVER_PASSWORD" } },
    local: { url: "sqlite:a.db" },
  });
});
