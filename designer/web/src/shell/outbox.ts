// Changes to the kept session on their way to the server.
//
// Each is in the browser's storage from the moment that it is made until the server has it, and no longer: a draft may
// hold a password, and the storage belongs to whatever listens on this port next. A page that starts takes over what
// earlier ones have left there for its folder.

import { create } from "zustand";
import { call } from "../api/client";
import type { Draft, DraftMark, KeepSession, OpenTabs } from "../api/types";
import { readStored, store } from "./storage";
import { workspace } from "./workspace";

/** Between one call and the next, so that typing does not keep the disk busy. */
const PAUSE_MS = 200;

export type Change = { draft: Draft } | { forget: DraftMark } | { tabs: OpenTabs };

/** By their keys in the storage. */
const waiting = new Map<string, Change>();
/** The keys of the drafts that the storage had no room for. */
const unstored = new Set<string>();
let isSending = false;

/** Why the server has not taken the last changes, and whether some edits are then in this page alone. */
export const useOutbox = create<{ refusal: unknown; isAtRisk: boolean }>(() => ({ refusal: null, isAtRisk: false }));

const prefix = (): string => `samovar.outbox ${JSON.stringify(workspace().folder)} `;

function keyOf(change: Change): string {
  if ("tabs" in change) return `${prefix()}tabs`;
  return prefix() + ("draft" in change ? `draft ${change.draft.mark.id}` : `forget ${change.forget.id}`);
}

export const covers = (mark: DraftMark, draft: Draft): boolean =>
  mark.id === draft.mark.id && mark.version >= draft.mark.version;

export const hasUnkeptEdits = (): boolean => unstored.size > 0;

export function post(change: Change): void {
  if ("forget" in change) dropDraft(change.forget);
  const key = keyOf(change);
  waiting.set(key, change);
  if (store(key, change)) unstored.delete(key);
  else if ("draft" in change) unstored.add(key);
  queueMicrotask(() => void send());
}

function dropDraft(mark: DraftMark): void {
  const key = `${prefix()}draft ${mark.id}`;
  const isCovered = (change?: Change): boolean => !!change && "draft" in change && covers(mark, change.draft);
  if (isCovered(readStored<Change>(key))) localStorage.removeItem(key);
  if (isCovered(waiting.get(key))) [waiting, unstored].forEach((keys) => keys.delete(key));
}

/** Takes over what earlier pages could not send, and gives it. */
export function takeOver(): KeepSession {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix()))) {
    const change = readStored<Change>(key);
    if (change) waiting.set(key, change);
  }
  return gathered([...waiting.values()]);
}

function gathered(changes: Change[]): KeepSession {
  return {
    tabs: changes.find((change) => "tabs" in change)?.tabs ?? null,
    drafts: changes.filter((change) => "draft" in change).map(({ draft }) => draft),
    forget: changes.filter((change) => "forget" in change).map(({ forget }) => forget),
  };
}

/** The last call of a page that closes, which cannot wait for its turn. What it sends also stays in the storage. */
export function sendOnLeaving(): void {
  if (waiting.size > 0) call("keep", gathered([...waiting.values()])).catch(() => undefined);
}

/** Drops what is waiting now, once `keep` has put it somewhere safe. */
export async function handOn(keep: (changes: Change[]) => Promise<unknown>): Promise<void> {
  const sent = [...waiting];
  await keep([...waiting.values()]);
  for (const [key, change] of sent) {
    const isLatest = waiting.get(key) === change;
    const isStale = isLatest && unstored.delete(key);
    // The page that a change was taken over from may have stored a later one since.
    if (isStale || localStorage.getItem(key) === JSON.stringify(change)) localStorage.removeItem(key);
    if (isLatest) waiting.delete(key);
  }
  useOutbox.setState({ refusal: null, isAtRisk: false });
}

export async function send(): Promise<void> {
  if (isSending) return;
  isSending = true;
  try {
    while (waiting.size > 0) {
      await handOn((changes) => call("keep", gathered(changes)));
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } catch (refusal) {
    const hasDrafts = [...waiting.values()].some((change) => "draft" in change);
    useOutbox.setState({ refusal: hasDrafts ? refusal : null, isAtRisk: hasUnkeptEdits() });
  } finally {
    isSending = false;
  }
}
