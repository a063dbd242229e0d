// Starts and stops the active document's run.

import { call } from "../api/client";
import type { RunOptions } from "../api/types";
import { tabById } from "../shell/documents";
import { saveTab } from "../shell/saving";
import { activeTab, isDirty, updateTab, useTabs, type Tab } from "../state/tabs";
import { showResults } from "../state/view";
import { ask, showDialog } from "../ui/Dialog";
import { follow, newRun } from "./following";
import { OptionsDialog, type Chosen } from "./OptionsDialog";
import { isRunning, runsOf, updateRuns } from "./store";

/** The tabs for which something is being asked before their run. */
const preparing = new Set<string>();

/** Runs with the last choices. The options are shown first if `withOptions`, or if a parameter has no value. */
export async function startRun(withOptions: boolean): Promise<void> {
  const id = activeTab()?.id;
  if (id === undefined || isRunning(id) || preparing.has(id)) return;
  preparing.add(id);
  const ready = prepare(id, withOptions).finally(() => preparing.delete(id));
  const tab = (await ready) ? tabById(id) : undefined;
  if (tab) await start(tab);
}

async function prepare(id: string, withOptions: boolean): Promise<boolean> {
  const tab = tabById(id);
  if (!tab) return false;
  const { document, choices } = tab;
  const options = await call("run-options", { document, environment: choices.environment });
  const { level, configuration } = runsOf(id);
  const last = { ...choices, level, configuration };
  if (withOptions || needsAnswer(options, last)) {
    const chosen = await showDialog<Chosen>((close) => (
      <OptionsDialog document={document} first={options} last={last} close={close} />
    ));
    if (!chosen) return false;
    updateTab(id, () => ({ choices: { params: chosen.params, environment: chosen.environment } }));
    updateRuns(id, { level: chosen.level, configuration: chosen.configuration });
  }
  return settleCalledFiles(tabById(id) ?? tab);
}

function needsAnswer(options: RunOptions, { params, environment, configuration }: Chosen): boolean {
  return (
    options.params.some((param) => param.default === null && !Object.hasOwn(params, param.name)) ||
    (environment !== null && !options.environments.includes(environment)) ||
    (configuration !== undefined && !options.configurations.includes(configuration))
  );
}

/** The files that a document runs are read as they are saved. False if the user would rather not go on. */
async function settleCalledFiles({ id, document, choices }: Tab): Promise<boolean> {
  const edited = useTabs.getState().tabs.filter((tab) => tab.id !== id && isDirty(tab));
  if (edited.length === 0) return true;
  // The run itself says what is wrong with a document that cannot be read.
  const called = await call("called-files", { document, choices }).catch((): string[] => []);
  const unsaved = edited.filter((tab) => called.includes(tab.document.path));
  if (unsaved.length === 0) return true;

  const names = new Intl.ListFormat("en").format(unsaved.map((tab) => tab.document.path));
  const verb = unsaved.length === 1 ? "has" : "have";
  // Saving a Kettle file makes another, which this document does not run.
  const canSave = unsaved.every((tab) => !tab.isKettle);
  const answer = await ask(
    "Unsaved edits",
    `This ${document.drawing.kind} runs ${names}, which ${verb} unsaved edits. A run takes other files as they are saved.`,
    canSave ? ["Run without them", "Save and run"] : ["Run without them"],
  );
  if (answer !== "Save and run") return answer !== undefined;
  for (const tab of unsaved) if (!(await saveTab(tab))) return false;
  return true;
}

async function start(tab: Tab): Promise<void> {
  const { latest, level = null, configuration = null } = runsOf(tab.id);
  updateRuns(tab.id, { latest: newRun(tab, null), past: undefined });
  let handle: string;
  try {
    handle = await call("run", { document: tab.document, choices: tab.choices, level, configuration });
  } catch (error) {
    updateRuns(tab.id, { latest });
    throw error;
  }
  const isStopped = runsOf(tab.id).latest?.stoppedAt !== undefined;
  updateRuns(tab.id, { latest: { ...(runsOf(tab.id).latest ?? newRun(tab, null)), handle } });
  if (activeTab()?.id === tab.id) showResults("metrics");
  await Promise.all([follow(tab.id, handle), isStopped && call("stop-run", { handle })]);
}

/** The first time it interrupts the run, and the second it kills it. */
export async function stopRun(): Promise<void> {
  const [tab, { latest }] = [activeTab(), runsOf()];
  if (!tab || !latest || !isRunning()) return;
  updateRuns(tab.id, { latest: { ...latest, stoppedAt: latest.stoppedAt ?? latest.run.seconds } });
  if (latest.handle !== null) await call("stop-run", { handle: latest.handle });
}
