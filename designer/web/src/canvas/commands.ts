// What can be done to a drawing and to what is selected in it.

import * as icon from "lucide-react";
import type { Node } from "../api/types";
import { activeDrawing, portsOf } from "../model/edits";
import { changeHop, detach } from "../model/hops";
import { remove, setFlag } from "../model/nodes";
import type { Command } from "../state/commands";
import { activeTab, edit, NOTHING, select, selectedNode, type Selection } from "../state/tabs";
import { inspect } from "../state/view";
import { toast } from "../ui/toasts";
import { addNote, askAndAdd } from "./adding";
import { copy, duplicate, pasteText } from "./clipboard";
import { useGesture } from "./gesture";
import { keyOf } from "./items";
import { askAndConnect } from "./wiring";

export const selection = (): Selection => activeTab()?.selection ?? NOTHING;

const hasItems = (): boolean => selection().nodes.length + selection().notes.length > 0;
const hasAny = (): boolean => hasItems() || selection().hops.length > 0;

export function loneNode(): Node | undefined {
  const tab = activeTab();
  return tab && selectedNode(tab);
}

function onNode(action: (node: Node) => unknown): Pick<Command, "enabled" | "run"> {
  const run = (): unknown => {
    const node = loneNode();
    return node && action(node);
  };
  return { enabled: () => loneNode() !== undefined, run };
}

/** The key of the one node or note that is selected. */
function loneKey(): string | undefined {
  const { nodes, notes } = selection();
  const keys = [...nodes.map((id) => keyOf("nodes", id)), ...notes.map((id) => keyOf("notes", id))];
  return keys.length === 1 ? keys[0] : undefined;
}

const removeSelected = (): void => edit((drawing) => remove(drawing, selection()));

/** Whether all is disabled that the command would switch: the selected nodes, or else the selected hops. */
export function isSelectionOff(): boolean {
  const [{ nodes, hops }, chosen] = [activeDrawing(), selection()];
  if (chosen.nodes.length) return nodes.every(({ id, options }) => !chosen.nodes.includes(id) || options.disabled);
  return hops.every(({ id, disabled }) => !chosen.hops.includes(id) || disabled);
}

function switchSelected(): void {
  const [{ nodes, hops }, disabled] = [selection(), !isSelectionOff()];
  edit((drawing) => {
    if (nodes.length) return setFlag(drawing, nodes, "disabled", disabled);
    const refusal = hops.map((id) => changeHop(drawing, id, { disabled }, portsOf)).find(Boolean);
    if (refusal) toast(refusal, "warning");
  });
}

/** Commands whose keys mean something else outside the canvas. */
export function onCanvas<Name extends string>(commands: Record<Name, Command>): Record<Name, Command> {
  const entries = Object.entries<Command>(commands).map(([name, command]) => [name, { ...command, onCanvas: true }]);
  return Object.fromEntries(entries) as Record<Name, Command>;
}

export const drawingCommands = onCanvas({
  add: { title: "Add a step or an entry…", icon: icon.Plus, keys: ["A"], run: () => askAndAdd() },
  connect: { title: "Add a hop to…", icon: icon.MoveRight, keys: ["H"], ...onNode(askAndConnect) },
  note: { title: "Add a note", icon: icon.StickyNote, keys: ["N"], run: () => addNote() },
  options: { title: "Edit options", icon: icon.Settings2, keys: ["Enter"], ...onNode(({ id }) => inspect(id)) },
  rename: {
    title: "Rename",
    icon: icon.Pencil,
    keys: ["F2"],
    enabled: () => loneKey() !== undefined,
    run: () => useGesture.setState({ typing: loneKey() ?? null }),
  },
  cut: {
    title: "Cut",
    icon: icon.Scissors,
    keys: ["Mod+X"],
    enabled: hasItems,
    run: () => copy().then(removeSelected),
  },
  copy: { title: "Copy", icon: icon.Copy, keys: ["Mod+C"], enabled: hasItems, run: copy },
  paste: {
    title: "Paste",
    icon: icon.ClipboardPaste,
    keys: ["Mod+V"],
    // A browser asks for leave before it lets a page read the clipboard, but not for its own paste.
    isNative: true,
    run: async () => pasteText(await navigator.clipboard.readText()),
  },
  duplicate: { title: "Duplicate", icon: icon.CopyPlus, keys: ["Mod+D"], enabled: hasItems, run: duplicate },
  disable: {
    title: "Disable or enable",
    icon: icon.Power,
    keys: ["D"],
    enabled: () => selection().nodes.length + selection().hops.length > 0,
    run: switchSelected,
  },
  detach: {
    title: "Detach from its hops",
    icon: icon.Unlink,
    ...onNode(({ id }) => edit((drawing) => detach(drawing, id, portsOf))),
  },
  remove: { title: "Delete", icon: icon.Trash2, keys: ["Delete", "Backspace"], enabled: hasAny, run: removeSelected },
  selectAll: {
    title: "Select all",
    icon: icon.SquareDashedMousePointer,
    keys: ["Mod+A"],
    run: () => {
      const { nodes, notes } = activeDrawing();
      select({ nodes: nodes.map(({ id }) => id), notes: notes.map(({ id }) => id) });
    },
  },
  selectNone: { title: "Select nothing", keys: ["Escape"], enabled: hasAny, run: () => select({}) },
});
