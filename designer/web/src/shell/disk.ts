// Notices files that have changed under their tabs. A tab without edits follows its file.

import { create } from "zustand";
import { call } from "../api/client";
import { refreshPipelines } from "../files/pipelines";
import { activeTab, isDirty, NOTHING, updateTab, useTabs, type Tab } from "../state/tabs";
import { readTab, tabById } from "./documents";
import { isSaving } from "./saving";

interface Difference {
  /** The tab's revision when this was found. It is past once the tab has another. */
  from: string;
  what: "changed" | "gone";
}

/** By the id of the tab. */
const useDifferences = create<Record<string, Difference | undefined>>(() => ({}));

export function useDifference(id: string, revision: string | null): Difference["what"] | undefined {
  return useDifferences((all) => (all[id]?.from === revision ? all[id].what : undefined));
}

/** Puts what the file holds in place of the tab's drawing. What could be undone belongs to the old text, and goes. */
export function takeFile(id: string, { document, saved, revision, leftOut }: Tab): void {
  updateTab(id, ({ selection }) => {
    const nodes = selection.nodes.filter((selected) => document.drawing.nodes.some((node) => node.id === selected));
    const history = { past: [], future: [], lastEdit: null };
    return { document, saved, revision, leftOut, ...history, selection: { ...NOTHING, nodes } };
  });
}

async function compare({ id, revision: from, document: { path } }: Tab): Promise<void> {
  if (from === null) return;
  const now = await call("revision", { path });
  const fresh = now === from || now === null ? undefined : await readTab(path).catch(() => undefined);
  const tab = tabById(id);
  if (tab?.revision !== from || isSaving(tab)) return;
  if (fresh && !isDirty(tab)) return takeFile(id, fresh);
  // The tab now holds the only copy.
  if (now === null) updateTab(id, () => ({ saved: null }));
  useDifferences.setState({ [id]: now === from ? undefined : { from, what: now === null ? "gone" : "changed" } });
}

/** A server that does not answer has a banner of its own. */
export function checkDisk(tabs = useTabs.getState().tabs): void {
  tabs.forEach((tab) => void compare(tab).catch(() => undefined));
}

export function followDisk(): void {
  const check = (): void => {
    checkDisk();
    void refreshPipelines();
  };
  addEventListener("focus", check);
  useTabs.subscribe(({ active }, before) => {
    const tab = activeTab();
    if (tab && active !== before.active && before.tabs.includes(tab)) checkDisk([tab]);
  });
  check();
}
