// What the rest of the page is told of the active tab's last run.

import { create } from "zustand";
import { shallow } from "zustand/shallow";
import type { Drawing, Problem } from "../api/types";
import { sameLogic } from "../model/logic";
import { activeTab, useTabs } from "../state/tabs";
import { marksOf, type NodeRun } from "./marks";
import { runsOf, useRuns, type OwnRun } from "./store";

export type { NodeRun };

interface Marked {
  marks: ReadonlyMap<string, NodeRun>;
  problems: Problem[];
  /** What these were made from. */
  source?: { run: OwnRun; drawing: Drawing };
}

const NONE: Marked = { marks: new Map(), problems: [] };
const useMarked = create<Marked>(() => NONE);

/** A value that has not changed stays the same object, so that only the nodes with news are drawn again. */
function catchUp(): void {
  const [run, drawing, old] = [runsOf().latest, activeTab()?.document.drawing, useMarked.getState()];
  if (!run || !drawing) return useMarked.setState(NONE, true);
  if (old.source?.run === run && sameLogic(old.source.drawing, drawing)) return;
  const { marks, problems } = marksOf(run, drawing);
  for (const [id, known] of old.marks) if (shallow(known, marks.get(id))) marks.set(id, known);
  const source = { run, drawing };
  useMarked.setState({ marks, problems: shallow(problems, old.problems) ? old.problems : problems, source });
}

useRuns.subscribe(catchUp);
useTabs.subscribe(catchUp);

export const useNodeRun = (id: string): NodeRun | undefined => useMarked(({ marks }) => marks.get(id));

export const useRunProblems = (): Problem[] => useMarked(({ problems }) => problems);
