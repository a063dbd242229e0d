import { ListChecks, Workflow, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Kind } from "../api/types";

export const KIND_ICONS: Record<Kind, LucideIcon> = { transformation: Workflow, job: ListChecks };

export function KindIcon({ kind }: { kind: Kind }): ReactNode {
  const Icon = KIND_ICONS[kind];
  return <Icon aria-hidden style={{ color: kind === "job" ? "var(--orange)" : "var(--accent)" }} />;
}
