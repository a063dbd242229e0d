// The types of step and entry. The page is drawn only once they have come.

import { call } from "../api/client";
import type { Catalog, Kind, NodeType } from "../api/types";

let loaded: Catalog | undefined;

export async function loadCatalog(): Promise<void> {
  loaded = await call("catalog", {});
}

export function catalog(): Catalog {
  if (!loaded) throw new Error("the catalog has not been loaded");
  return loaded;
}

/** Undefined for a type that the server does not know, such as that of a plugin which is not installed. */
export function typeOf(kind: Kind, type: string): NodeType | undefined {
  return catalog().types.find((known) => known.kind === kind && known.type === type);
}
