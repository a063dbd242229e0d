// New, open and close. Saving is in `saving.tsx`.

import { call } from "../api/client";
import type { Kind } from "../api/types";
import { usePipelines } from "../files/pipelines";
import { fileName, freePath } from "../files/paths";
import { placed } from "../model/layout";
import { addTab, emptyDrawing, isDirty, newTab, useTabs, type Tab } from "../state/tabs";
import { ask } from "../ui/Dialog";
import { noteRecent } from "./preferences";
import { saveTab } from "./saving";
import { noteDiscarded } from "./session";
import { showSide } from "./side";

export const tabById = (id: string): Tab | undefined => useTabs.getState().tabs.find((tab) => tab.id === id);

export const activate = (id: string): void => useTabs.setState({ active: id });

export function newDocument(kind: Kind): void {
  const open = useTabs.getState().tabs.map((tab) => tab.document.path);
  const path = freePath("untitled.toml", [...open, ...usePipelines.getState().files.map((file) => file.path)]);
  addTab(newTab({ path, base: "", drawing: emptyDrawing(kind) }));
  showSide("steps");
}

/** A tab for what the file holds now. Places that only the layout has given count as no edit. */
export async function readTab(path: string): Promise<Tab> {
  const { document, revision, isKettle, leftOut } = await call("open", { path });
  return newTab({ ...document, drawing: placed(document.drawing) }, { revision, isKettle, leftOut });
}

export async function openFile(path: string): Promise<void> {
  const showing = (wanted: string): Tab | undefined =>
    useTabs.getState().tabs.find((tab) => tab.document.path === wanted && tab.revision !== null);
  const tab = showing(path) ?? (await readTab(path));
  // A second click may have opened it meanwhile.
  const known = showing(tab.document.path);
  if (known) activate(known.id);
  else addTab(tab);
  noteRecent(tab.document.path);
}

export async function closeTab(tab: Tab): Promise<void> {
  if (isDirty(tab)) {
    activate(tab.id);
    const question = "Its edits are lost if you do not.";
    const answer = await ask(`Save ${fileName(tab.document.path)}?`, question, ["Don’t save", "Save"]);
    if (answer === undefined) return;
    if (answer === "Save") {
      const saved = (await saveTab(tab)) ? tabById(tab.id) : undefined;
      // It asks again about edits that were made during the save.
      return saved && closeTab(saved);
    }
    noteDiscarded(tab);
  }
  removeTab(tab.id);
}

export function removeTab(id: string): void {
  useTabs.setState(({ tabs, active }) => {
    const at = tabs.findIndex((tab) => tab.id === id);
    const neighbour = tabs[at + 1] ?? tabs[at - 1];
    return { tabs: tabs.filter((tab) => tab.id !== id), active: active === id ? (neighbour?.id ?? null) : active };
  });
}

/** Goes so many tabs to the right, and round at the ends. */
export function stepTab(by: number): void {
  const { tabs, active } = useTabs.getState();
  const next = tabs.at((tabs.findIndex((tab) => tab.id === active) + by) % tabs.length);
  if (next) activate(next.id);
}
