import type { ReactNode } from "react";
import type { Change } from "../api/types";
import { Badge } from "../ui/text";

/** Marks a field that its step has made or changed. */
export function ChangeMark({ change }: { change: Change }): ReactNode {
  return change !== "kept" && <Badge tone={change === "new" ? "success" : "warning"}>{change}</Badge>;
}
