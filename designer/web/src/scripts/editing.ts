// How the editor takes keys, and texts and problems from outside.

import { acceptCompletion, closeBracketsKeymap, closeCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Transaction, type Extension } from "@codemirror/state";
import { keymap, type EditorView } from "@codemirror/view";
import type { Problem } from "../api/types";
import { isChord } from "../shell/chords";
import { redo, undo } from "../state/tabs";
import { IS_MAC } from "../ui/Keys";

/** For so long after Escape, Tab leaves the editor. Any other key ends that sooner. */
const LEAVING_MS = 60_000;

function undoInDocument(_: EditorView, event: KeyboardEvent): boolean {
  const is = (chord: string): boolean => isChord(chord, event, IS_MAC);
  const travel = is("Mod+Z") ? undo : is("Shift+Mod+Z") || is("Mod+Y") ? redo : undefined;
  travel?.();
  return travel !== undefined;
}

/** In the window, typing is undone with all other edits of the document. A dialog has a history of its own. */
export function keys(isInDialog: boolean): Extension {
  const undoing = isInDialog ? historyKeymap : [{ any: undoInDocument }];
  // Mod+Enter runs the document.
  const usual = defaultKeymap.filter(({ key }) => key !== "Mod-Enter");
  return [
    isInDialog ? history() : [],
    keymap.of([...undoing, ...closeBracketsKeymap, ...usual, { key: "Tab", run: acceptCompletion }, indentWithTab]),
  ];
}

/**
 * Escape closes the completions, or lets Tab leave; only a second one is left to a dialog, which would close. Dialogs
 * listen on the document, so this must listen above it.
 */
export function catchEscape(view: EditorView, signal: AbortSignal): void {
  let isLeaving = false;
  const onKey = (event: KeyboardEvent): void => {
    const wasLeaving = isLeaving;
    isLeaving = false;
    if (event.key !== "Escape" || event.target !== view.contentDOM || wasLeaving) return;
    event.preventDefault();
    event.stopPropagation();
    closeCompletion(view);
    view.setTabFocusMode(LEAVING_MS);
    isLeaving = true;
  };
  addEventListener("keydown", onKey, { capture: true, signal });
}

/** The editor has one kind of line break. */
const plain = (text: string): string => text.replace(/\r\n?/g, "\n");

/** Changes only what differs, so that the cursor keeps its place. */
export function showText(view: EditorView, value: string): void {
  const [old, text] = [view.state.doc.toString(), plain(value)];
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (end < most - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  view.dispatch({
    changes: { from: start, to: old.length - end, insert: text.slice(start, text.length - end) },
    annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
  });
}

/** A problem may be of the text before the last key, and so reach past its end. */
export function underline(view: EditorView, value: string, problems: Problem[]): void {
  const place = (offset: number): number => Math.min(plain(value.slice(0, offset)).length, view.state.doc.length);
  const diagnostics = problems.flatMap(({ span, message }) =>
    span ? [{ from: place(span[0]), to: place(span[1]), severity: "error" as const, message }] : [],
  );
  view.dispatch(setDiagnostics(view.state, diagnostics));
}
