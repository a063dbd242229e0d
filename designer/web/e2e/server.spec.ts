// The command, its guards, and the calls that list and read files.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { gzipSync } from "node:zlib";
import type { Document, Draft } from "../src/api/types";
import { BINARY, expect, test, type Designer } from "./designer";

const choices = { params: {}, environment: null };

function blank(path = "new.toml", properties: Document["drawing"]["properties"] = {}): Document {
  return { path, base: "", drawing: { kind: "transformation", properties, nodes: [], hops: [], notes: [] } };
}

function content(designer: Designer, written: string, document = blank(), encoding: string | null = null) {
  return designer.call("content", { document, choices, written, encoding, lines: 3 });
}

/** The status of a request to the test's own server, with headers that `fetch` would not send. */
async function status({ url }: Designer, path: string, headers: Record<string, string>, method = "POST") {
  const sent = request({ host: url.hostname, port: url.port, path, method, headers, agent: false });
  const [response] = await once(sent.end(method === "POST" ? "{}" : undefined), "response");
  return response.resume().statusCode;
}

test("a call needs the token, the own host and the own origin", async ({ designer }) => {
  const { host, origin, searchParams } = designer.url;
  const Authorization = `Bearer ${searchParams.get("token")}`;
  const of = (headers: Record<string, string>) => status(designer, "/api/workspace", headers);
  expect(await of({ Authorization })).toBe(200);
  expect(await of({ Authorization, Origin: origin })).toBe(200);
  expect(await of({})).toBe(403);
  expect(await of({ Authorization: `Bearer ${"0".repeat(32)}` })).toBe(403);
  expect(await status(designer, `/api/workspace${designer.url.search}`, {})).toBe(403);
  expect(await status(designer, "/api/unknown", {})).toBe(403);
  for (const Host of ["other.invalid", `${host}.other.invalid`, "localhost.other.invalid:80"]) {
    expect(await of({ Authorization, Host })).toBe(403);
    expect(await status(designer, "/", { Host }, "GET")).toBe(403);
  }
  for (const Origin of ["http://other.invalid", "null", "http://127.0.0.1:1"]) {
    expect(await of({ Authorization, Origin })).toBe(403);
  }
  expect(await status(designer, "/../index.html", {}, "GET")).toBe(404);
});

test("editing stays in the folder, and browsing in that and the data folders", async ({ designer }) => {
  const [data, other] = [join(designer.outside, "data"), join(designer.outside, "project-other")];
  for (const folder of [data, other]) {
    mkdirSync(folder);
    writeFileSync(join(folder, "a.toml"), "[steps]\n");
  }
  symlinkSync(other, join(designer.folder, "out"));
  symlinkSync(join(other, "a.toml"), join(designer.folder, "link.toml"));
  symlinkSync(join(other, "none.toml"), join(designer.folder, "dangling.toml"));
  symlinkSync(data, join(designer.folder, "data"));
  await designer.start("--data", data);

  const outside = ["../project-other/a.toml", join(other, "a.toml"), "out/a.toml", "link.toml", "dangling.toml"];
  outside.push("new/../../project-other/b.toml", "out/../project-other/a.toml");
  for (const path of [...outside, join(data, "a.toml"), "data/a.toml"]) {
    await expect(designer.call("open", { path }), path).rejects.toThrow(/^forbidden/);
    await expect(designer.call("revision", { path }), path).rejects.toThrow(/^forbidden/);
    const saving = designer.call("save", { document: blank(), target: path, revision: null });
    await expect(saving, path).rejects.toThrow(/^forbidden/);
  }
  for (const written of [...outside, `file://${other}/a.toml`, "${user.dir}/../project-other/a.toml", "out/*.toml"]) {
    await expect(content(designer, written), written).rejects.toThrow(/^forbidden/);
  }
  await expect(content(designer, "l*.toml")).rejects.toThrow(/^forbidden/);
  for (const at of ["..", "out", other, join(data, "..")]) {
    await expect(designer.call("browse", { folder: { at }, filter: "" }), at).rejects.toThrow(/^forbidden/);
  }
  expect(readdirSync(other)).toEqual(["a.toml"]);
  expect((await content(designer, join(data, "a.toml"))).lines).toEqual(["[steps]"]);
  expect((await designer.call("browse", { folder: { at: "" }, filter: "" })).entries).toMatchObject([{ name: "data" }]);
  expect((await designer.call("pipelines", { stored: false })).files).toEqual([]);
});

test("pipelines are told from other files, in the folder and in the repository", async ({ designer }) => {
  designer.write("slip.toml", '[steps.a]\ntype = "dummy\n');
  designer.write("etl/night.toml", '[entries.a]\ntype = "success"\n');
  designer.write("etl/old.KTR", "<transformation/>");
  designer.write("bare.toml", 'name = "Nothing yet"\n');
  designer.write("Cargo.toml", '[package]\nname = "x"\n');
  for (const name of ["samovar.toml", ".git/a.toml", "node_modules/a.toml"]) designer.write(name, "");
  execFileSync("mkfifo", [join(designer.folder, "pipe.toml")]);
  const listed = async (stored: boolean) =>
    (await designer.call("pipelines", { stored })).files.map(({ path, kind }) => `${path} ${kind}`).sort();
  const etl = ["etl/night.toml job", "etl/old.KTR transformation"];
  expect(await listed(false)).toEqual(["bare.toml transformation", ...etl, "slip.toml transformation"]);
  designer.write("bare.toml", "[entries]\n");
  expect(await listed(false)).toContain("bare.toml job");

  const options = { cwd: designer.folder, env: designer.environment, stdio: "ignore" } as const;
  execFileSync(BINARY, ["repo", "--repo", "team.db", "save", "etl", "/etl"], options);
  await designer.start("--repo", "team.db");
  expect(await listed(true)).toEqual(etl.map((file) => `repo:/${file}`));
});

test("a file's first lines are shown, whatever it is", async ({ designer }) => {
  designer.write("in/a.csv", "a;b\r\n1;é\r\n");
  designer.write("in/b.csv.gz", gzipSync("1\n2\n3\n4\n"));
  designer.write("latin.txt", Buffer.from("x\ncafé\n", "latin1"));
  designer.write("wide.txt", Buffer.from("\ufeffé\n", "utf16le"));
  designer.write("huge.bin", "");
  truncateSync(join(designer.folder, "huge.bin"), 10e9);
  execFileSync("mkfifo", [join(designer.folder, "pipe")]);

  const below = blank("etl/load.toml", { params: { from: "../in" } });
  designer.write("etl/.keep", "");
  expect(await content(designer, "${from}/*.csv", below)).toMatchObject({ lines: ["a;b", "1;é"], hasMore: false });
  expect(await content(designer, "in/b.csv.gz")).toMatchObject({
    lines: ["1", "2", "3"],
    hasMore: true,
    packing: "gzip",
  });
  expect(await content(designer, "latin.txt")).toMatchObject({ lines: ["x", "caf\ufffd"], undecodableLine: 2 });
  expect((await content(designer, "latin.txt", blank(), "ISO-8859-1")).lines).toEqual(["x", "café"]);
  expect(await content(designer, "wide.txt")).toMatchObject({ lines: ["é"], encoding: "UTF-16LE" });
  expect(await content(designer, "huge.bin")).toMatchObject({ isBinary: true, size: 10e9 });
  await expect(content(designer, "pipe")).rejects.toThrow("a pipe or a device");
  await expect(content(designer, "${form}/a.csv", below)).rejects.toThrow("the variable `form` has no value");
});

test("a chosen file is spelt so that the document finds it", async ({ designer }) => {
  const kettle = blank("etl/x.toml", { "paths-from": "working-directory" });
  designer.write("etl/.keep", "");
  for (const name of ["a.csv", "etl/in/100%20.csv", "etl/${x} %%y%%.csv", "etl/-", "etl/file:a"]) {
    designer.write(name, name);
    for (const document of [blank(), blank("etl/x.toml"), kettle]) {
      const written = await designer.call("spell", { document, path: join(designer.folder, name) });
      expect(written).not.toContain(designer.folder);
      expect((await content(designer, written, document)).lines, written).toEqual([name]);
    }
  }
});

test("drafts are private, go by the folder, and are forgotten only as far as they were seen", async ({ designer }) => {
  const id = randomUUID();
  const draft = (version: number): Draft => ({
    mark: { id, version },
    follows: [],
    document: blank(),
    revision: null,
    isKettle: false,
  });
  const keep = (drafts: Draft[], forget: Draft["follows"] = []) =>
    designer.call("keep", { tabs: null, drafts, forget });
  const kept = async () => (await designer.call("session", {})).drafts;
  await keep([draft(2)]);
  await keep([draft(1)], [{ id, version: 1 }]);
  expect(await kept()).toEqual([draft(2)]);
  await expect(keep([{ ...draft(1), mark: { id: "../x", version: 1 } }])).rejects.toThrow("UUID");

  const state = join(designer.outside, "home/.local/state/samovar/designer");
  const modes = readdirSync(state, { recursive: true }).map((name) => statSync(join(state, `${name}`)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
  expect(readdirSync(designer.folder)).toEqual([]);
  await designer.start(designer.outside);
  expect(await kept()).toEqual([]);
  await designer.start();
  await keep([], [{ id, version: 2 }]);
  expect(await kept()).toEqual([]);
});

test("the browser is given a private file, and a signal ends the server cleanly", async ({ designer }) => {
  const [browser, given] = [join(designer.outside, "browser"), join(designer.outside, "given")];
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$*" > ${given}.part && mv ${given}.part ${given}\n`, { mode: 0o755 });
  const env = { ...designer.environment, BROWSER: browser, TMPDIR: designer.outside };
  const server = spawn(BINARY, ["design", designer.folder, "--port", "0"], { env });
  try {
    const [url] = await once(createInterface(server.stdout), "line");
    await expect.poll(() => existsSync(given)).toBe(true);
    const file = readFileSync(given, "utf8");
    expect(file).not.toContain(new URL(url).searchParams.get("token"));
    expect(readFileSync(file, "utf8")).toContain(`url=${url}`);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    server.kill("SIGTERM");
    expect(await once(server, "exit")).toEqual([0, null]);
    expect(existsSync(file)).toBe(false);
  } finally {
    server.kill("SIGKILL");
  }
});
