// Calls the server, with the token of the address that `samovar design` printed.

import type { Calls, Cause, Failure } from "./types";

const TOKEN = "samovar.token";

/** This page's own. The stored one may by now be that of a server for another folder, on the same port. */
let token = "";

/** Keeps the token of the address for this origin, and takes it out of the address bar. */
export function takeToken(): void {
  const given = new URLSearchParams(location.search).get("token");
  token = given ?? localStorage.getItem(TOKEN) ?? "";
  if (given === null) return;
  try {
    localStorage.setItem(TOKEN, given);
    history.replaceState(null, "", location.pathname);
  } catch {
    // The storage is full, so the address keeps the token for a reload.
  }
}

/** It throws unless a server for `folder` answers: this page's, or a later one whose token another page has stored. */
export async function reconnect(folder: string): Promise<void> {
  await call("workspace", {}).catch(async (error: unknown) => {
    const latest = localStorage.getItem(TOKEN) ?? token;
    if (latest === token || (await post("workspace", {}, latest)).folder !== folder) throw error;
    token = latest;
  });
}

/** A call that has no reply. */
export class CallError extends Error {
  constructor(
    readonly reason: Cause | "unreachable",
    message: string,
    readonly help: string | null = null,
  ) {
    super(message);
  }
}

export function call<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name]["request"],
  signal?: AbortSignal,
): Promise<Calls[Name]["reply"]> {
  return post(name, request, token, signal);
}

async function post<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name]["request"],
  bearer: string,
  signal?: AbortSignal,
): Promise<Calls[Name]["reply"]> {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${bearer}` };
  const body = JSON.stringify(request);
  // Edits still reach the server from a page that closes, if they are within the 64 KiB that browsers allow for that.
  const keepalive = name === "keep" && new Blob([body]).size < 30_000;
  let response: Response;
  try {
    response = await fetch(`/api/${name}`, { method: "POST", headers, body, signal, keepalive });
  } catch {
    signal?.throwIfAborted();
    throw new CallError("unreachable", "the server does not answer", "start `samovar design` again");
  }
  if (response.ok) return (await response.json()) as Calls[Name]["reply"];
  const failure = (await response.json()) as Failure;
  throw new CallError(failure.cause, failure.message, failure.help);
}
