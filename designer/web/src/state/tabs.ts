// The open documents, with their edits, what can be undone, and what is selected.

import { produce } from "immer";
import { create } from "zustand";
import type { Choices, Document, Drawing, Node } from "../api/types";

const UNDO_LIMIT = 500;
/** Edits of one group that follow each other within this time are undone together. */
const GROUP_MS = 1200;

/** Ids of what is selected. */
export interface Selection {
  nodes: string[];
  hops: string[];
  notes: string[];
}

export const NOTHING: Selection = { nodes: [], hops: [], notes: [] };

export interface Tab {
  id: string;
  /** It is a new object after each edit, and only then. */
  document: Document;
  /** That of the file when it was opened or last saved. Null if there is no file yet. */
  revision: string | null;
  isKettle: boolean;
  /** What the file holds that the drawing does not. */
  leftOut?: string[];
  /** The drawing that the file holds. The tab has unsaved edits if its own is another object. */
  saved: Drawing | null;
  past: Drawing[];
  future: Drawing[];
  lastEdit: { group: string; at: number } | null;
  selection: Selection;
  choices: Choices;
}

interface Tabs {
  tabs: Tab[];
  active: string | null;
}

export const useTabs = create<Tabs>(() => ({ tabs: [], active: null }));

const activeOf = ({ tabs, active }: Tabs): Tab | undefined => tabs.find((tab) => tab.id === active);

export const activeTab = (): Tab | undefined => activeOf(useTabs.getState());

/** A part of the active tab, for components that are only shown while there is one. */
export function useTab<T>(pick: (tab: Tab) => T): T {
  return useTabs((tabs) => pick(activeOf(tabs) ?? CLOSED));
}

export const useDrawing = (): Drawing => useTab((tab) => tab.document.drawing);

/** The selected node, if it is the only one. */
export function selectedNode({ selection, document }: Tab): Node | undefined {
  const [id, another] = selection.nodes;
  return another === undefined ? document.drawing.nodes.find((node) => node.id === id) : undefined;
}

export const isDirty = (tab: Tab): boolean => tab.document.drawing !== tab.saved;

export function emptyDrawing(kind: Drawing["kind"]): Drawing {
  return { kind, properties: {}, nodes: [], hops: [], notes: [] };
}

export function newTab(document: Document, rest: Partial<Tab> = {}): Tab {
  return {
    id: crypto.randomUUID(),
    document,
    revision: null,
    isKettle: false,
    saved: document.drawing,
    past: [],
    future: [],
    lastEdit: null,
    selection: NOTHING,
    choices: { params: {}, environment: null },
    ...rest,
  };
}

/** What components see in the moment between the closing of the last tab and their own removal. */
const CLOSED = newTab({ path: "", base: "", drawing: emptyDrawing("transformation") });

export function addTab(tab: Tab): void {
  useTabs.setState(({ tabs }) => ({ tabs: [...tabs, tab], active: tab.id }));
}

export function updateTab(id: string | null, change: (tab: Tab) => Partial<Tab>): void {
  useTabs.setState(({ tabs }) => ({ tabs: tabs.map((tab) => (tab.id === id ? { ...tab, ...change(tab) } : tab)) }));
}

const updateActive = (change: (tab: Tab) => Partial<Tab>): void => updateTab(useTabs.getState().active, change);

function showing(tab: Tab, drawing: Drawing): Partial<Tab> {
  const left = (selected: string[], all: { id: string }[]): string[] => {
    const ids = new Set(all.map(({ id }) => id));
    return selected.every((id) => ids.has(id)) ? selected : selected.filter((id) => ids.has(id));
  };
  const { nodes, hops, notes } = tab.selection;
  return {
    document: { ...tab.document, drawing },
    selection: { nodes: left(nodes, drawing.nodes), hops: left(hops, drawing.hops), notes: left(notes, drawing.notes) },
  };
}

/** The one way to change the active drawing. Give typing a `group`, so that it is not undone letter by letter. */
export function edit(change: (drawing: Drawing) => void, group?: string): void {
  updateActive((tab) => {
    const before = tab.document.drawing;
    const after = produce<Drawing, Drawing>(before, (draft) => void change(draft));
    if (after === before) return {};
    const at = Date.now();
    const goesOn = tab.lastEdit !== null && tab.lastEdit.group === group && at - tab.lastEdit.at < GROUP_MS;
    const past = goesOn && before !== tab.saved ? tab.past : [...tab.past, before].slice(-UNDO_LIMIT);
    return { ...showing(tab, after), past, future: [], lastEdit: group === undefined ? null : { group, at } };
  });
}

export function editNode(id: string, change: (node: Node) => void, group?: string): void {
  edit((drawing) => drawing.nodes.filter((node) => node.id === id).forEach(change), group);
}

function travel(from: "past" | "future", to: "past" | "future"): void {
  updateActive((tab) => {
    const drawing = tab[from].at(-1);
    if (!drawing) return {};
    const stacks = { [from]: tab[from].slice(0, -1), [to]: [...tab[to], tab.document.drawing] };
    return { ...showing(tab, drawing), ...stacks, lastEdit: null };
  });
}

export const undo = (): void => travel("past", "future");
export const redo = (): void => travel("future", "past");

export function select(selection: Partial<Selection>): void {
  updateActive(() => ({ selection: { ...NOTHING, ...selection } }));
}
