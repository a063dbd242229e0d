// The calls that run a document, stop it, and show its history.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Document, LogLine, RunProgress, StartRun } from "../src/api/types";
import { BINARY, expect, test, type Designer } from "./designer";

const COPY = `
[steps.read]
type = "csv-input"
path = "in.csv"
fields = ["tea", { name = "cups", type = "integer" }]

[steps.write]
type = "text-output"
from = "read"
path = "out.csv"
`;

const SLOW = `
[steps.rows]
type = "generate-rows"
rows = 100000
fields = [{ name = "tea", value = "Assam" }]

[steps.wait]
type = "delay"
from = "rows"
time = 20
unit = "milliseconds"

[steps.write]
type = "text-output"
from = "wait"
path = "out.csv"
`;

const choices = { params: {}, environment: null };

const start = (designer: Designer, document: Document, more: Partial<StartRun> = {}) =>
  designer.call("run", { document, choices, level: null, configuration: null, ...more });

const hasEnded = ({ run }: RunProgress) => run.status !== "running" && run.status !== "stopping";
const step = ({ phases }: RunProgress, name: string) => phases.find((to) => to.kind === "step" && to.name === name);
const isWriting = (progress: RunProgress) => Number(step(progress, "write")?.rows?.read) > 0;
const said = ({ log }: RunProgress) => log.map((line) => `${line.source}: ${line.message}`);

/** Follows a run as the page does. */
async function follow(designer: Designer, handle: string, until = hasEnded) {
  const log: LogLine[] = [];
  for (;;) {
    const progress = await designer.call("run-progress", { handle, after: log.at(-1)?.number ?? 0 });
    log.push(...progress.log);
    if (until(progress) || hasEnded(progress)) return { ...progress, log };
  }
}

const run = async (designer: Designer, document: Document, more?: Partial<StartRun>) =>
  follow(designer, await start(designer, document, more));

test("a run has the unsaved edits, and joins those of the command line in the history", async ({ designer }) => {
  designer.write("in.csv", "tea,cups\nAssam,3\nSencha,4\n");
  const document = await designer.document("copy.toml", COPY);
  designer.write("other.toml", COPY);
  const options = { cwd: designer.outside, env: designer.environment, stdio: "ignore" as const };
  for (const name of ["copy", "other"]) execFileSync(BINARY, ["run", `project/${name}.toml`], options);

  document.drawing.nodes[1].options.path = "edited.csv";
  const ran = await run(designer, document);
  expect(ran.run.status).toBe("succeeded");
  expect(step(ran, "write")).toMatchObject({ unfinished: 0, rows: { read: 2, written: 2, rejected: 0 } });
  expect(ran.phases.map(({ kind }) => kind)).toEqual(["load", "transformation", "plan", "step", "step", "commit"]);
  expect(designer.read("edited.csv")).toBe("tea,cups\nAssam,3\nSencha,4\n");
  expect(designer.read("copy.toml")).toBe(COPY);

  const { runs } = await designer.call("history", { path: "copy.toml" });
  expect(runs.map(({ id }) => id === ran.run.id)).toEqual([true, false]);
  const past = await designer.call("past-run", { path: "copy.toml", id: runs[1].id });
  expect(step(past, "read")?.rows?.written).toBe(2);
  await expect(designer.call("past-run", { path: "other.toml", id: runs[1].id })).rejects.toThrow("has no run");
  await expect(start(designer, { ...document, path: "../copy.toml" })).rejects.toThrow("forbidden");
});

test("a failure names the step, or the entry and the place in its file, with the row", async ({ designer }) => {
  designer.write("in.csv", "tea,cups\nAssam,3\nSencha,many\n");
  const convert = `[steps.convert]\ntype = "select-values"\nfrom = "read"\nchange = [{ name = "cups", type = "integer" }]`;
  const pipeline = COPY.replace(/fields = .*/, 'fields = ["tea", "cups"]').replace('from = "read"', 'from = "convert"');
  const document = await designer.document("copy.toml", pipeline + convert);
  document.drawing.nodes[2].name = "renamed";
  const row = {
    field: "cups",
    value: "many",
    file: "in.csv",
    line: 3,
    row: expect.arrayContaining([["tea", "Sencha"]]),
  };
  const ran = await run(designer, document);
  expect(ran).toMatchObject({ run: { status: "failed" }, problems: [{ node: "convert", ...row }] });
  expect(ran.log.filter(({ level }) => level === "error")).toHaveLength(1);
  expect(designer.has("out.csv")).toBe(false);

  designer.write("inner.toml", `[entries.copy]\ntype = "transformation"\nfile = "copy.toml"`);
  const job = await designer.document(
    "job.toml",
    `[entries.hello]\ntype = "write-to-log"\nmessage = "Hello"\non-success = "load"\n[entries.load]\ntype = "job"\nfile = "inner.toml"`,
  );
  expect(await designer.call("called-files", { document: job, choices })).toEqual(["inner.toml", "copy.toml"]);
  const failed = await run(designer, job);
  expect(failed.problems).toMatchObject([{ node: "load", ...row }]);
  expect(failed.problems[0].message).toContain("copy.toml, step `convert`");
  expect(step(failed, "convert")?.failed).toBe(1);
  expect(said(failed)).toContain("hello: Hello");
});

test("Stop leaves outputs as they were, with or without a history", async ({ designer }) => {
  designer.environment.SAMOVAR_HISTORY = "off";
  await designer.start();
  designer.write("out.csv", "earlier");
  const document = await designer.document("slow.toml", SLOW);
  const handle = await start(designer, document);
  expect((await follow(designer, handle, isWriting)).run.status).toBe("running");
  expect(await designer.call("find-run", { path: "slow.toml" })).toBe(handle);
  await expect(start(designer, document)).rejects.toThrow("conflict: slow.toml is already running");

  await designer.call("stop-run", { handle });
  expect(await follow(designer, handle)).toMatchObject({ run: { status: "stopped" }, problems: [] });
  expect(designer.read("out.csv")).toBe("earlier");
  expect(readdirSync(designer.folder).sort()).toEqual(["out.csv", "slow.toml"]);
  expect(await designer.call("find-run", { path: "slow.toml" })).toBeNull();
  expect(await designer.call("history", { path: "slow.toml" })).toEqual({ runs: [], isOff: true });
});

test("a second Stop kills a run that waits on something outside", async ({ designer }) => {
  designer.write("in.csv", "tea,cups\nAssam,1\n");
  execFileSync("mkfifo", [join(designer.folder, "out.csv")]);
  const handle = await start(designer, await designer.document("copy.toml", COPY));
  await follow(designer, handle, ({ run }) => run.seconds > 1);
  await designer.call("stop-run", { handle });
  expect((await designer.call("run-progress", { handle, after: 0 })).run.status).toBe("stopping");
  await designer.call("stop-run", { handle });
  expect((await follow(designer, handle)).run.status).toBe("killed");
});

test("a run stops cleanly when its server is killed", async ({ designer }) => {
  designer.write("out.csv", "earlier");
  await follow(designer, await start(designer, await designer.document("slow.toml", SLOW)), isWriting);
  await designer.start();
  const status = async () => (await designer.call("history", { path: "slow.toml" })).runs[0].status;
  await expect.poll(status).toBe("stopped");
  expect(designer.read("out.csv")).toBe("earlier");
  expect(readdirSync(designer.folder).sort()).toEqual(["out.csv", "slow.toml"]);
});

test("a Kettle file runs without being converted", async ({ designer }) => {
  const steps = `<step><name>rows</name><type>RowGenerator</type><limit>3</limit><fields/></step>
    <step><name>end</name><type>Dummy</type></step>`;
  const hops = "<order><hop><from>rows</from><to>end</to><enabled>Y</enabled></hop></order>";
  const ran = await run(designer, await designer.document("x.ktr", `<transformation>${hops}${steps}</transformation>`));
  expect([ran.run.status, step(ran, "end")?.rows?.read]).toEqual(["succeeded", 3]);
  expect(readdirSync(designer.folder)).toEqual(["x.ktr"]);
  expect((await designer.call("history", { path: "x.ktr" })).runs).toHaveLength(1);
});

test("a file of the repository runs with the project of the designer's folder", async ({ designer }) => {
  designer.write("etl/samovar.toml", "settings.repository = 'team.db'\nvariables.count = 5");
  designer.write("etl/rows.toml", '[steps.rows]\ntype = "generate-rows"\nrows = "${count}"');
  designer.write("etl/job.toml", '[entries.load]\ntype = "transformation"\nfile = "rows.toml"');
  const options = { cwd: join(designer.folder, "etl"), env: designer.environment, stdio: "ignore" as const };
  execFileSync(BINARY, ["repo", "save", "rows.toml", "job.toml", "/daily"], options);
  await designer.start("etl");
  const { document } = await designer.call("open", { path: "repo:/daily/job.toml" });
  expect(await designer.call("called-files", { document, choices })).toEqual(["repo:/daily/rows.toml"]);
  const ran = await run(designer, document);
  expect([ran.run.error, step(ran, "rows")?.rows?.written]).toEqual([null, 5]);
  expect((await designer.call("history", { path: document.path })).runs).toHaveLength(1);
});

test("an environment gives its variables and its time zone, and no reply has a secret", async ({ designer }) => {
  designer.write("key.txt", "from-a-file");
  designer.write(
    "samovar.toml",
    `run-configurations.small.threads = 1
    [environments.tokyo]
    variables = { shop = "Ginza", key = { file = "key.txt" } }
    settings = { time-zone = "Asia/Tokyo", log-level = "detail" }`,
  );
  const document = await designer.document(
    "p.toml",
    `params = { shop = "Soho", key = "", db_password = { description = "Of the shop" } }
    [steps.rows]
    type = "data-grid"
    fields = [{ name = "at", type = "date", mask = "yyyy-MM-dd HH:mm Z" }]
    rows = [["2024-01-01 00:00 +0000"]]
    [steps.vars]
    type = "get-variables"
    from = "rows"
    fields = [{ name = "all", value = "\${shop} \${key} \${db_password}" }]
    [steps.log]
    type = "write-to-log"
    from = "vars"
    level = "detail"
    [steps.print]
    type = "text-output"
    from = "log"
    path = "-"`,
  );
  expect(await designer.call("run-options", { document, environment: "tokyo" })).toMatchObject({
    params: [
      { name: "shop", default: "Ginza", isSecret: false },
      { name: "key", default: "***", isSecret: true },
      { name: "db_password", default: null, isSecret: true, description: "Of the shop" },
    ],
    environments: ["tokyo"],
    configurations: ["small"],
    defaultLevel: "detail",
  });

  const chosen = { choices: { params: { db_password: "hunter2-x" }, environment: "tokyo" }, configuration: "small" };
  const ran = await run(designer, document, chosen);
  expect(said(ran)).toContain("standard output: 2024-01-01 09:00 +0900,Ginza *** ***");
  expect(said(ran)).toContain("log: at=2024-01-01 09:00 +0900, all=Ginza *** ***");
  const past = await designer.call("past-run", { path: "p.toml", id: ran.run.id });
  expect(past.run.params).toEqual([["db_password", null]]);
  expect(JSON.stringify([ran, past])).not.toMatch(/hunter2|from-a-file/);

  const quiet = await run(designer, document, { ...chosen, level: "error" });
  expect(quiet.log.map(({ source }) => source)).toEqual(["standard output", "standard output"]);
  await expect(start(designer, document, { configuration: "smal" })).rejects.toThrow("no run configuration `smal`");
});

test("what a step prints is bounded", async ({ designer }) => {
  const pipeline = SLOW.replace('from = "wait"\npath = "out.csv"', 'from = "rows"\npath = "-"');
  const ran = await run(designer, await designer.document("p.toml", pipeline.replace(/\[steps.wait][^[]*/, "")));
  expect([ran.run.status, step(ran, "write")?.rows?.read]).toEqual(["succeeded", 100_000]);
  expect(ran.log).toHaveLength(10_002);
  expect(said(ran)).toContain("standard output: only the first 10000 lines are shown");
});
