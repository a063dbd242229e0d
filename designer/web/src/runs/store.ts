// The runs of each tab.

import { create } from "zustand";
import type { Drawing, LogLevel, RunProgress, RunStatus } from "../api/types";
import { activeTab, useTab, useTabs } from "../state/tabs";

/** A run that this page has started or found going on. Its `log` has all lines so far. */
export interface OwnRun extends RunProgress {
  /** Null while the server is starting it. */
  handle: string | null;
  /** What was run. */
  drawing: Drawing;
  /** When the user first pressed Stop, in the run's seconds. */
  stoppedAt?: number;
}

export interface TabRuns {
  latest?: OwnRun;
  /** One of the history, which the panels show in place of the latest. */
  past?: RunProgress;
  /** The last choices that previews have no use for. */
  level?: LogLevel;
  configuration?: string;
}

/** By the id of the tab. */
export const useRuns = create<ReadonlyMap<string, TabRuns>>(() => new Map());

export const runsOf = (tab = activeTab()?.id ?? ""): TabRuns => useRuns.getState().get(tab) ?? {};

export function useTabRuns<T>(pick: (runs: TabRuns) => T): T {
  const tab = useTab(({ id }) => id);
  return useRuns((all) => pick(all.get(tab) ?? {}));
}

export const isOpen = (tab: string): boolean => useTabs.getState().tabs.some(({ id }) => id === tab);

/** It also forgets the runs of tabs that were closed. */
export function updateRuns(tab: string, change: TabRuns): void {
  const all = new Map(useRuns.getState()).set(tab, { ...runsOf(tab), ...change });
  useRuns.setState(new Map([...all].filter(([id]) => isOpen(id))), true);
}

export const goesOn = (status?: RunStatus): boolean => status === "running" || status === "stopping";

export const isRunning = (tab?: string): boolean => goesOn(runsOf(tab).latest?.run.status);
