// What the server was started on. The page is drawn only once this has come.

import { call } from "../api/client";
import type { WorkspaceFacts } from "../api/types";

let loaded: WorkspaceFacts | undefined;

export async function loadWorkspace(): Promise<void> {
  loaded = await call("workspace", {});
}

export function workspace(): WorkspaceFacts {
  if (!loaded) throw new Error("the workspace has not been loaded");
  return loaded;
}
