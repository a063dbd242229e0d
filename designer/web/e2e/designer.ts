// Gives each test a `samovar design` of its own, on a new folder.

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";
import type { Calls } from "../src/api/types";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const BINARY = process.env.SAMOVAR_BIN ?? join(ROOT, "target/debug/samovar");

export class Designer {
  /** It holds `folder`, and the home folder of the server. */
  readonly outside = mkdtempSync(join(tmpdir(), "samovar-designer-"));
  readonly folder = join(this.outside, "project");
  readonly environment: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    SAMOVAR_DESIGNER_PAGE: process.env.SAMOVAR_DESIGNER_PAGE,
    HOME: join(this.outside, "home"),
    TZ: "UTC",
  };
  url = new URL("about:blank");
  private server?: ChildProcess;

  /** Starts the server, in place of any that runs. */
  async start(...flags: string[]) {
    await this.stop();
    mkdirSync(this.folder, { recursive: true });
    const port = flags.includes("--port") ? [] : ["--port", "0"];
    const options = { cwd: this.folder, env: this.environment };
    const server = spawn(BINARY, ["design", "--no-open", ...port, ...flags], options);
    this.server = server;
    let said = "";
    server.stderr.on("data", (text) => (said += text));
    const ended = once(server, "close").then(() => Promise.reject(new Error(`the server ended: ${said}`)));
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
    this.url = new URL(line);
  }

  async stop(signal: NodeJS.Signals = "SIGKILL") {
    if (this.server?.exitCode === null && this.server.kill(signal)) await once(this.server, "exit");
    this.server = undefined;
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), content);
  }

  read(name: string) {
    return readFileSync(join(this.folder, name), "utf8");
  }

  has(name: string) {
    return existsSync(join(this.folder, name));
  }

  /** A call as the page makes it. It throws the failure's cause and message. */
  async call<Name extends keyof Calls>(name: Name, request: Calls[Name]["request"]): Promise<Calls[Name]["reply"]> {
    const headers = { Authorization: `Bearer ${this.url.searchParams.get("token")}` };
    const address = `${this.url.origin}/api/${name}`;
    const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(request) });
    const body = await response.json();
    if (!response.ok) throw new Error(`${body.cause}: ${body.message}`);
    return body;
  }

  /** Writes a file, and gives it as the page would hold it. */
  async document(path: string, content: string) {
    this.write(path, content);
    return (await this.call("open", { path })).document;
  }
}

export const test = base.extend<{ designer: Designer }>({
  // eslint-disable-next-line no-empty-pattern
  designer: async ({}, use) => {
    const designer = new Designer();
    await designer.start();
    await use(designer);
    await designer.stop();
    rmSync(designer.outside, { recursive: true, force: true, maxRetries: 3 });
  },
  // Each test also fails if the page throws, breaks its content policy or asks another host for anything.
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (to) => /^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(to.url()) || faults.push(to.url()));
    await use(page);
    expect(faults).toEqual([]);
  },
});

export { expect };
