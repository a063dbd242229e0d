// What the canvas shows of a run, for as long as edits leave that true.

import type { Drawing, Problem } from "../api/types";
import { sameLogic } from "../model/logic";
import { branches, finder, type Outcome } from "./branches";
import { goesOn, type OwnRun } from "./store";

export interface NodeRun {
  state: "running" | "done" | "failed";
  rows?: number;
  rejected?: number;
  problem?: Problem;
}

const STATES: Partial<Record<Outcome, NodeRun["state"]>> = {
  waiting: "running",
  running: "running",
  done: "done",
  false: "done",
  failed: "failed",
};

/** For each node, a text that stands for the hops that reach it. */
function waysIn({ hops }: Drawing): Map<string, string> {
  const ways = new Map<string, string>();
  for (const { from, output, to, input, disabled } of hops) {
    if (!disabled) ways.set(to, (ways.get(to) ?? "") + JSON.stringify([from, output, input]));
  }
  return ways;
}

/** The ids of the nodes that might fare otherwise in `now` than they did in `ran`: edited ones, and all after them. */
export function outdated(ran: Drawing, now: Drawing): Set<string> {
  const before = new Map(ran.nodes.map((node) => [node.id, node]));
  const [then, since] = [waysIn(ran), waysIn(now)];
  const isAll = ["params", "connections", "start"].some((key) => ran.properties[key] !== now.properties[key]);
  const edited = now.nodes.filter(({ id, type, options }) => {
    const old = before.get(id);
    return isAll || old?.type !== type || old.options !== options || then.get(id) !== since.get(id);
  });
  const ids = new Set(edited.map(({ id }) => id));
  for (const id of ids) for (const hop of now.hops) if (hop.from === id && !hop.disabled) ids.add(hop.to);
  return ids;
}

export function marksOf(run: OwnRun, drawing: Drawing): { marks: Map<string, NodeRun>; problems: Problem[] } {
  const stale = goesOn(run.run.status) ? new Set<string>() : outdated(run.drawing, drawing);
  const present = new Set(drawing.nodes.map(({ id }) => id));
  const holds = (id: string): boolean => present.has(id) && !stale.has(id);
  const [marks, find] = [new Map<string, NodeRun>(), finder(run.drawing)];
  for (const { phase, depth, outcome } of branches(run)) {
    const node = depth === 1 && (phase.kind === "step" || phase.kind === "entry") ? find(phase.name) : undefined;
    if (!node || !holds(node.id)) continue;
    // The last turn of an entry counts, and the last step of a mapping unless another has failed.
    if (phase.kind === "step" && marks.get(node.id)?.state === "failed") continue;
    const state = STATES[outcome];
    if (state) marks.set(node.id, { state, rows: phase.rows?.written, rejected: phase.rows?.rejected });
    else marks.delete(node.id);
  }
  const problems = run.problems.filter(({ node }) => (node === null ? sameLogic(run.drawing, drawing) : holds(node)));
  for (const problem of problems.toReversed()) {
    if (problem.node !== null) marks.set(problem.node, { ...marks.get(problem.node), state: "failed", problem });
  }
  return { marks, problems };
}
