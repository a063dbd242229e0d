// What planning says of the active document. It follows each edit that can change it.

import { create } from "zustand";
import { call } from "../api/client";
import type { Analysis, Drawing, NodeFacts, Problem } from "../api/types";
import { sameLogic } from "../model/logic";
import { activeTab, useTab, useTabs, type Tab } from "./tabs";

const EMPTY: Analysis = { nodes: {}, problems: [], connections: [], variables: [] };

/** By the id of the tab. */
const useAnalyses = create<Record<string, Analysis>>(() => ({}));

export function useAnalysis(): Analysis {
  const id = useTab((tab) => tab.id);
  return useAnalyses((all) => all[id] ?? EMPTY);
}

/** The first problem that planning has found in a node. */
export function useNodeProblem(node: string): Problem | undefined {
  const id = useTab((tab) => tab.id);
  return useAnalyses((all) => all[id]?.problems.find((problem) => problem.node === node));
}

export const currentAnalysis = (): Analysis => useAnalyses.getState()[activeTab()?.id ?? ""] ?? EMPTY;

export function factsOf(analysis: Analysis, node: string): NodeFacts | undefined {
  return Object.hasOwn(analysis.nodes, node) ? analysis.nodes[node] : undefined;
}

let latest = 0;

/** Plans the active document again. With `fetch`, which only the user may ask for, that may reach databases. */
export async function analyse(fetch = false): Promise<Analysis> {
  const tab = activeTab();
  if (!tab) return EMPTY;
  const turn = ++latest;
  const analysis = await call("analyse", { document: tab.document, choices: tab.choices, fetch });
  if (turn === latest) useAnalyses.setState({ [tab.id]: analysis });
  // An edit was planned meanwhile, without what this call has fetched.
  else if (fetch) return analyse();
  return analysis;
}

/** Keeps the analysis current from now on, with one call under way at a time. */
export function followEdits(): void {
  let planned: { tab: Tab; drawing: Drawing } | undefined;
  let busy = false;
  const catchUp = async (): Promise<void> => {
    const tab = activeTab();
    if (busy || !tab) return;
    const { drawing, path } = tab.document;
    const same =
      planned?.tab.id === tab.id && planned.tab.choices === tab.choices && planned.tab.document.path === path;
    if (same && planned && sameLogic(planned.drawing, drawing)) return;
    [planned, busy] = [{ tab, drawing }, true];
    await analyse().catch((error: unknown) => {
      useAnalyses.setState({ [tab.id]: { ...EMPTY, problems: [problemOf(error)] } });
    });
    busy = false;
    await catchUp();
  };
  useTabs.subscribe(() => void catchUp());
  // Files may have changed while the user was elsewhere.
  addEventListener("focus", () => {
    planned = undefined;
    void catchUp();
  });
  void catchUp();
}

export function problemOf(error: unknown): Problem {
  const message = error instanceof Error ? error.message : String(error);
  const help = error instanceof Error && "help" in error && typeof error.help === "string" ? error.help : null;
  return {
    node: null,
    message,
    help,
    key: null,
    span: null,
    field: null,
    value: null,
    file: null,
    line: null,
    row: [],
  };
}
