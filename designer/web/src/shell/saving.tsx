// Saving: in place, under a new name, and over a file that has changed.

import { call, CallError } from "../api/client";
import type { Saved } from "../api/types";
import { afterConversion } from "../documents/saveKettle";
import { fileName, freePath, isStored, twinPath } from "../files/paths";
import { refreshPipelines, usePipelines } from "../files/pipelines";
import { SaveDialog } from "../files/SaveDialog";
import { placed } from "../model/layout";
import { isDirty, NOTHING, updateTab, useTabs, type Tab } from "../state/tabs";
import { ask, showDialog } from "../ui/Dialog";
import { toast } from "../ui/toasts";
import { checkDisk, takeFile } from "./disk";
import { readTab, removeTab, tabById } from "./documents";
import { noteRecent } from "./preferences";
import { noteDiscarded } from "./session";

/** The last save that was asked for, by the id of the tab, until it has ended. */
const saves = new Map<string, Promise<boolean>>();

export const isSaving = (tab: Tab): boolean => saves.has(tab.id);

const isConflict = (error: unknown): boolean => error instanceof CallError && error.reason === "conflict";

/** One save of a tab at a time, since each needs the revision that the one before it has made. */
async function inTurn({ id }: Tab, save: (tab: Tab) => Promise<boolean>): Promise<boolean> {
  const go = async (): Promise<boolean> => {
    const tab = tabById(id);
    return tab !== undefined && save(tab);
  };
  const turn = saves.get(id)?.then(go, go) ?? go();
  saves.set(id, turn);
  try {
    return await turn;
  } finally {
    if (saves.get(id) === turn) saves.delete(id);
  }
}

/** False if the user has thought better of it. */
export const saveTab = (tab: Tab): Promise<boolean> => inTurn(tab, saveInPlace);

export const saveTabAs = (tab: Tab): Promise<boolean> => inTurn(tab, saveUnderName);

/** Asks what is to become of a tab whose file has changed. */
export const settleConflict = (tab: Tab): Promise<boolean> => inTurn(tab, askWhichToKeep);

async function saveInPlace(tab: Tab): Promise<boolean> {
  if (tab.revision === null || tab.isKettle) return saveUnderName(tab);
  if (!isDirty(tab)) return true;
  return writeOrAsk(tab, tab.revision);
}

async function writeOrAsk(tab: Tab, revision: string | null): Promise<boolean> {
  try {
    await write(tab, tab.document.path, revision);
    return true;
  } catch (error) {
    if (!isConflict(error) || revision === null) throw error;
    return askWhichToKeep(tabById(tab.id) ?? tab);
  }
}

async function askWhichToKeep(tab: Tab): Promise<boolean> {
  const { path } = tab.document;
  // Only what is there when the question is asked may be overwritten.
  const revision = await call("revision", { path });
  if (revision === null) return tab.isKettle ? saveUnderName(tab) : writeOrAsk(tab, null);
  const [overwrite, discard, copy] = ["Overwrite", "Discard my edits", "Save mine as…"];
  const answer = await ask(
    `${fileName(path)} has changed ${isStored(path) ? "in the repository" : "on disk"}`,
    "It was changed after you opened it. Keep both by saving yours under another name, or give up one of the two.",
    tab.isKettle ? [discard, copy] : [overwrite, discard, copy],
  );
  const now = tabById(tab.id) ?? tab;
  if (answer === overwrite) return writeOrAsk(now, revision);
  if (answer === copy) return saveUnderName(now);
  if (answer === discard) {
    const fresh = await readTab(path);
    noteDiscarded(tab);
    takeFile(tab.id, fresh);
  } else setTimeout(() => checkDisk([now]));
  return false;
}

async function saveUnderName(tab: Tab): Promise<boolean> {
  const { path } = tab.document;
  const taken = usePipelines.getState().files.map((file) => file.path);
  const suggestion = tab.isKettle
    ? twinPath(path, taken)
    : tab.revision === null
      ? path
      : freePath(path, [path, ...taken]);
  // The dialog stays until the file is written, so no edit can come between a conversion and its result.
  const done = await showDialog<{ target: string; saved: Saved }>((close) => (
    <SaveDialog
      suggestion={suggestion}
      kettleFile={tab.isKettle ? fileName(path) : undefined}
      onClose={() => close()}
      onSave={async (target) => {
        const saved = await writeNew(tabById(tab.id) ?? tab, target);
        if (saved) close({ target, saved });
      }}
    />
  ));
  if (done && tab.isKettle) await afterConversion(path, done.target, done.saved);
  return done !== undefined;
}

async function writeNew(tab: Tab, target: string): Promise<Saved | undefined> {
  const others = useTabs.getState().tabs.filter((other) => other.id !== tab.id && other.document.path === target);
  const replaced = others.filter((other) => other.revision !== null);
  if (replaced.some(isDirty)) throw new Error(`\`${target}\` is open in another tab, with unsaved edits`);
  const revision = await call("revision", { path: target });
  if (revision !== null && (target !== tab.document.path || revision !== tab.revision)) {
    const answer = await ask(`Replace ${fileName(target)}?`, "There is a file of this name already.", ["Replace"]);
    if (answer === undefined) return undefined;
  }
  const saved = await write(tab, target, revision);
  replaced.forEach((other) => removeTab(other.id));
  return saved;
}

async function write({ id, document: sent, isKettle }: Tab, target: string, revision: string | null): Promise<Saved> {
  const saved = await call("save", { document: sent, target, revision });
  updateTab(id, ({ document }) => {
    const file = { revision: saved.revision, isKettle: false, leftOut: [] };
    // Edits that were made meanwhile stay, and are unsaved.
    if (!saved.document || document.drawing !== sent.drawing) {
      return { ...file, document: { ...document, path: target }, saved: sent.drawing };
    }
    const drawing = placed(saved.document.drawing);
    const history = { past: [], future: [], lastEdit: null, selection: NOTHING };
    return { ...file, ...history, document: { ...saved.document, path: target, drawing }, saved: drawing };
  });
  noteRecent(target);
  void refreshPipelines();
  // Those of a conversion are shown with its result.
  if (!isKettle) saved.remarks.forEach((remark) => toast(remark, "warning"));
  return saved;
}
