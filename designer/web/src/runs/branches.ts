// A run's phases as a tree, with how each has fared.

import type { Drawing, Node, RunPhase, RunProgress } from "../api/types";
import { goesOn } from "./store";

export type Outcome = "waiting" | "running" | "done" | "false" | "failed" | "stopped";

export interface Branch {
  /** Its position among the run's phases, which stays while the run goes on. */
  index: number;
  phase: RunPhase;
  /** The file that was run is at 0, and its steps or entries at 1. */
  depth: number;
  outcome: Outcome;
  /** The name of the step or entry of that file which it is, or is in. */
  part?: string;
}

function outcomeOf(phase: RunPhase, parent: RunPhase | undefined, { run }: RunProgress): Outcome {
  if (phase.unfinished > 0) {
    if (!goesOn(run.status)) return "stopped";
    return phase.kind === "step" && !phase.rows?.busy && !phase.rows?.read ? "waiting" : "running";
  }
  if (phase.failed === 0) return phase.kind === "step" && parent?.failed ? "stopped" : "done";
  const wasStopped = run.status === "stopped" || run.status === "stopping";
  if (wasStopped && (phase.error?.includes("interrupted") ?? phase.kind !== "entry")) return "stopped";
  return phase.error === null && (phase.kind === "entry" || phase.kind === "job") ? "false" : "failed";
}

/** Each phase, followed by those that are in it. */
export function branches(progress: RunProgress): Branch[] {
  const within = Map.groupBy(progress.phases.entries(), ([, phase]) => phase.parent);
  const all: Branch[] = [];
  const add = (parent?: Branch): void => {
    for (const [index, phase] of within.get(parent?.index ?? null) ?? []) {
      const depth = parent ? parent.depth + 1 : 0;
      const isPart = ["step", "entry", "connect", "query"].includes(phase.kind) && depth === 1;
      const outcome = outcomeOf(phase, parent?.phase, progress);
      const branch = { index, phase, depth, outcome, part: isPart ? phase.name : parent?.part };
      all.push(branch);
      add(branch);
    }
  };
  add();
  return all;
}

/** Finds nodes by the names that a run has for them. A step of a mapping goes by `mapping/step`. */
export function finder(drawing: Drawing): (name?: string) => Node | undefined {
  const nodes = new Map(drawing.nodes.map((node) => [node.name, node]));
  const find = (name = ""): Node | undefined =>
    nodes.get(name) ?? (name.includes("/") ? find(name.slice(0, name.lastIndexOf("/"))) : undefined);
  return find;
}
