// Brings back the tabs that were open with their unsaved edits, and keeps both from then on.
//
// A page writes drafts only under the ids of its own tabs. A tab that comes back has a new id, and its draft says which
// ones it follows. Those are hidden by it, and go with it, unless their own page has edited them further.

import { call } from "../api/client";
import type { Draft, DraftMark, OpenTabs } from "../api/types";
import { isDirty, newTab, useTabs, type Tab } from "../state/tabs";
import { readTab } from "./documents";
import { covers, hasUnkeptEdits, post, send, sendOnLeaving, takeOver } from "./outbox";

/** The last draft of each tab that has one, by the tab's id. It is an earlier page's until the first edit. */
const drafts = new Map<string, Draft>();
let version = 0;

export async function resumeSession(): Promise<void> {
  // In this order, a draft that another page is sending is seen twice, and never missed.
  const left = takeOver();
  const kept = await call("session", {});
  const { paths, active } = left.tabs ?? kept.tabs;
  const edited = latest([...kept.drafts, ...left.drafts], left.forget).map(resumed);
  const unedited = [...new Set(paths)].filter((path) => edited.every((tab) => tab.document.path !== path));
  // A file that is gone, or that no longer opens, is simply not open.
  const opened = await Promise.all(unedited.map((path) => readTab(path).catch(() => [])));
  const place = (tab: Tab): number => [...paths, tab.document.path].indexOf(tab.document.path);
  const tabs = [...edited, ...opened.flat()].sort((one, other) => place(one) - place(other));
  useTabs.setState({ tabs, active: (tabs.find((tab) => tab.document.path === active) ?? tabs.at(-1))?.id ?? null });
  keepFromNowOn();
  void send();
}

function latest(all: Draft[], forgotten: DraftMark[]): Draft[] {
  const byVersion = all.toSorted((one, other) => one.mark.version - other.mark.version);
  const newest = [...new Map(byVersion.map((draft) => [draft.mark.id, draft])).values()];
  const hidden = [...forgotten, ...newest.flatMap((draft) => draft.follows)];
  return newest.filter((draft) => !hidden.some((mark) => covers(mark, draft)));
}

function resumed(draft: Draft): Tab {
  const tab = newTab(draft.document, { revision: draft.revision, isKettle: draft.isKettle, saved: null });
  drafts.set(tab.id, draft);
  return tab;
}

function openTabs(): OpenTabs {
  const { tabs, active } = useTabs.getState();
  const paths = tabs.filter((tab) => tab.revision !== null || isDirty(tab)).map((tab) => tab.document.path);
  return { paths, active: tabs.find((tab) => tab.id === active)?.document.path ?? null };
}

function keepFromNowOn(): void {
  let listed = JSON.stringify(openTabs());
  useTabs.subscribe(({ tabs }) => {
    tabs.filter(isDirty).forEach(keep);
    for (const [id, draft] of drafts) {
      const tab = tabs.find((open) => open.id === id);
      if (tab && isDirty(tab)) continue;
      drafts.delete(id);
      void forget(id, draft);
    }
    const now = JSON.stringify(openTabs());
    if (now !== listed) post({ tabs: openTabs() });
    listed = now;
  });
  addEventListener("pagehide", sendOnLeaving);
  addEventListener("beforeunload", (event) => hasUnkeptEdits() && event.preventDefault());
}

function keep({ id, document, revision, isKettle }: Tab): void {
  const last = drafts.get(id);
  if (last?.document === document && last.revision === revision) return;
  const follows = !last ? [] : last.mark.id === id ? last.follows : [...last.follows, last.mark];
  const draft = { mark: { id, version: ++version }, follows, document, revision, isKettle };
  // The browser holds the lock for as long as this page lives.
  if (last?.mark.id !== id) void navigator.locks.request(id, { ifAvailable: true }, () => new Promise(() => undefined));
  drafts.set(id, draft);
  post({ draft });
}

/** The ids of the tabs whose edits the user has given up. */
const discarded = new Set<string>();

/** Call it before a tab loses its edits, so that another page in which they are still open keeps them. */
export const noteDiscarded = (tab: Tab): void => void discarded.add(tab.id);

async function forget(id: string, { mark, follows }: Draft): Promise<void> {
  if (mark.id === id) post({ forget: mark });
  const inherited = mark.id === id ? follows : [...follows, mark];
  const held = discarded.delete(id) ? ((await navigator.locks.query()).held ?? []) : [];
  inherited.filter((mark) => held.every((lock) => lock.name !== mark.id)).forEach((mark) => post({ forget: mark }));
}
