// The window's own commands, and those of all its parts by group.

import {
  FilePlus2,
  FolderOpen,
  Keyboard,
  Monitor,
  Moon,
  PanelBottom,
  PanelLeft,
  Redo2,
  Save,
  Search,
  Settings2,
  Sun,
  Undo2,
  X,
} from "lucide-react";
import { arrangeCommands, moveCommands, viewCommands } from "../canvas/arranging";
import { drawingCommands } from "../canvas/commands";
import { databaseCommands } from "../databases/commands";
import { documentCommands } from "../documents/commands";
import { KIND_ICONS } from "../files/KindIcon";
import { runCommands } from "../runs/commands";
import type { Command } from "../state/commands";
import { activeTab, redo, select, undo, useTabs, type Tab } from "../state/tabs";
import { showCommandList } from "./CommandList";
import { closeTab, newDocument, stepTab } from "./documents";
import { prefer } from "./preferences";
import { toggleResults } from "./Results";
import { saveTab, saveTabAs } from "./saving";
import { showShortcuts } from "./Shortcuts";
import { showSide, useSide } from "./side";

const hasTab = (): boolean => activeTab() !== undefined;
const hasTabs = (): boolean => useTabs.getState().tabs.length > 1;

function onTab(action: (tab: Tab) => unknown): Pick<Command, "enabled" | "run"> {
  const run = (): unknown => {
    // A field that hands its text over when it is left, such as a step's name, does so now.
    const field = document.activeElement;
    if (field instanceof HTMLInputElement) {
      field.blur();
      field.focus();
    }
    const tab = activeTab();
    return tab && action(tab);
  };
  return { enabled: hasTab, run };
}

export const fileCommands = {
  newTransformation: {
    title: "New transformation",
    icon: KIND_ICONS.transformation,
    keys: ["Alt+N"],
    run: () => newDocument("transformation"),
  },
  newJob: { title: "New job", icon: KIND_ICONS.job, keys: ["Shift+Alt+N"], run: () => newDocument("job") },
  open: { title: "Open…", icon: FolderOpen, keys: ["Mod+O"], whileTyping: true, run: () => showCommandList("files") },
  save: { title: "Save", icon: Save, keys: ["Mod+S"], whileTyping: true, ...onTab((tab) => saveTab(tab)) },
  saveAs: {
    title: "Save as…",
    icon: FilePlus2,
    keys: ["Shift+Mod+S"],
    whileTyping: true,
    ...onTab((tab) => saveTabAs(tab)),
  },
  properties: { title: "Properties", icon: Settings2, enabled: hasTab, run: () => select({}) },
  close: { title: "Close tab", icon: X, keys: ["Alt+W"], ...onTab((tab) => closeTab(tab)) },
} satisfies Record<string, Command>;

export const editCommands = {
  undo: { title: "Undo", icon: Undo2, keys: ["Mod+Z"], enabled: () => !!activeTab()?.past.length, run: undo },
  redo: {
    title: "Redo",
    icon: Redo2,
    keys: ["Shift+Mod+Z", "Mod+Y"],
    enabled: () => !!activeTab()?.future.length,
    run: redo,
  },
} satisfies Record<string, Command>;

export const windowCommands = {
  search: { title: "Search", icon: Search, keys: ["Mod+K"], whileTyping: true, run: () => showCommandList("all") },
  nextTab: { title: "Next tab", keys: ["Alt+PageDown"], whileTyping: true, enabled: hasTabs, run: () => stepTab(1) },
  previousTab: {
    title: "Previous tab",
    keys: ["Alt+PageUp"],
    whileTyping: true,
    enabled: hasTabs,
    run: () => stepTab(-1),
  },
  sidebar: {
    title: "Show or hide the sidebar",
    icon: PanelLeft,
    keys: ["Mod+B"],
    whileTyping: true,
    run: () => useSide.setState(({ isShown }) => ({ isShown: !isShown })),
  },
  results: {
    title: "Show or hide the results",
    icon: PanelBottom,
    keys: ["Mod+J"],
    whileTyping: true,
    enabled: hasTab,
    run: () => toggleResults(),
  },
  outline: { title: "Show the outline", enabled: hasTab, run: () => showSide("outline") },
  shortcuts: { title: "Keyboard shortcuts", icon: Keyboard, keys: ["?"], run: () => showShortcuts() },
} satisfies Record<string, Command>;

export const themeCommands = {
  system: { title: "System theme", icon: Monitor, run: () => prefer({ theme: "system" }) },
  light: { title: "Light theme", icon: Sun, run: () => prefer({ theme: "light" }) },
  dark: { title: "Dark theme", icon: Moon, run: () => prefer({ theme: "dark" }) },
} satisfies Record<string, Command>;

/** The commands of a part that is only there while a document is open. */
function ofDocument(...parts: Record<string, Command>[]): Command[] {
  const guarded = (command: Command): Command => ({
    ...command,
    enabled: () => hasTab() && command.enabled?.() !== false,
  });
  return parts.flatMap((part) => Object.values(part).map(guarded));
}

export function commandGroups(): { title: string; commands: Command[] }[] {
  return [
    { title: "File", commands: [...Object.values(fileCommands), ...ofDocument(documentCommands)] },
    { title: "Run", commands: ofDocument(runCommands, databaseCommands) },
    { title: "Edit", commands: [...Object.values(editCommands), ...ofDocument(drawingCommands)] },
    { title: "Canvas", commands: ofDocument(viewCommands, arrangeCommands, moveCommands) },
    { title: "Window", commands: [...Object.values(windowCommands), ...Object.values(themeCommands)] },
  ];
}

export const allCommands = (): Command[] => commandGroups().flatMap(({ commands }) => commands);
