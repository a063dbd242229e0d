// Keeps a tab's run up to date until it ends.

import { call, CallError } from "../api/client";
import type { LogLine, RunProgress } from "../api/types";
import { analyse, problemOf } from "../state/analysis";
import { activeTab, type Tab } from "../state/tabs";
import { showResults, useView } from "../state/view";
import { goesOn, isOpen, isRunning, runsOf, updateRuns, type OwnRun } from "./store";

const PAUSE_MS = 100;
/** How many calls in a row may go unanswered. A server that has ended has stopped its runs. */
const TRIES = 20;
/** How many lines are kept of the start of a log, and of its end. */
const [HEAD, TAIL] = [1000, 49_000];

export function newRun({ document }: Tab, handle: string | null): OwnRun {
  const run = { id: "", started: Date.now(), seconds: 0, environment: null, params: [], error: null };
  const progress = { phases: [], phasesLeftOut: 0, log: [], problems: [] };
  return { ...progress, run: { ...run, status: "running" }, handle, drawing: document.drawing };
}

function joined(known: LogLine[], more: LogLine[]): LogLine[] {
  if (more.length === 0) return known;
  const all = known.concat(more);
  return all.length > HEAD + TAIL ? all.slice(0, HEAD).concat(all.slice(-TAIL)) : all;
}

function lost(known: OwnRun, error: unknown): RunProgress {
  const problem = problemOf(error);
  const message = `the run is lost: ${problem.message}`;
  const run = { ...known.run, status: "killed" as const, error: message };
  return { ...known, run, log: [], problems: [{ ...problem, message }] };
}

export async function follow(tab: string, handle: string): Promise<void> {
  let misses = 0;
  for (let known = runsOf(tab).latest; known && goesOn(known.run.status); known = runsOf(tab).latest) {
    const [before, after] = [known, known.log.at(-1)?.number ?? 0];
    const news = await call("run-progress", { handle, after }).catch((error: unknown) => {
      const mayPass = error instanceof CallError && error.reason === "unreachable";
      return mayPass && ++misses < TRIES ? undefined : lost(before, error);
    });
    if (!isOpen(tab)) return;
    if (news) {
      misses = 0;
      updateRuns(tab, { latest: { ...(runsOf(tab).latest ?? before), ...news, log: joined(before.log, news.log) } });
      if (!goesOn(news.run.status)) return conclude(tab, news);
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

function conclude(tab: string, { run, problems }: RunProgress): void {
  const isWatched = activeTab()?.id === tab && !runsOf(tab).past;
  // Whoever reads the log has the error there.
  if (isWatched && run.status !== "succeeded" && problems.length > 0 && useView.getState().results !== "log") {
    showResults("problems");
  }
  // The run may have made the files that steps read. What keeps planning from that is told after the next edit.
  analyse().catch(() => undefined);
}

/** Follows the run of the tab's file, if that was started before the page was loaded or the tab opened. */
export async function findRun(tab: Tab): Promise<void> {
  if (isRunning(tab.id)) return;
  const before = runsOf(tab.id).latest;
  const handle = await call("find-run", { path: tab.document.path }).catch(() => null);
  if (handle === null || runsOf(tab.id).latest !== before) return;
  updateRuns(tab.id, { latest: newRun(tab, handle) });
  if (activeTab()?.id === tab.id) showResults("metrics");
  await follow(tab.id, handle);
}
