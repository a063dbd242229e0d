// Calls the server, with the token of the address that `samovar design` printed.

import type { Calls, Cause, Failure } from "./types";

const TOKEN = "samovar.token";

/** Keeps the token of the address for this origin, and takes it out of the address bar. */
export function takeToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", location.pathname);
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

export async function call<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name]["request"],
  signal?: AbortSignal,
): Promise<Calls[Name]["reply"]> {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ""}` };
  let response: Response;
  try {
    response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(request), signal });
  } catch {
    signal?.throwIfAborted();
    throw new CallError("unreachable", "the server does not answer", "start `samovar design` again");
  }
  if (response.ok) return (await response.json()) as Calls[Name]["reply"];
  const failure = (await response.json()) as Failure;
  throw new CallError(failure.cause, failure.message, failure.help);
}
