import { autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { bracketMatching, indentUnit } from "@codemirror/language";
import { EditorState, Transaction } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Field, Problem } from "../api/types";
import { complete } from "./completion";
import { catchEscape, keys, showText, underline } from "./editing";
import { LANGUAGES, type Language } from "./languages";
import { look } from "./look";

export interface CodeProps {
  id?: string;
  label: string;
  language: Language;
  value: string;
  onChange: (value: string) => void;
  /** Those that come in. */
  fields?: Field[];
  problems?: Problem[];
  readOnly?: boolean;
  /** The text is one expression that gives true or false. */
  isCondition?: boolean;
}

/** A text that has been pasted, and is still as it came. */
export interface Pasted {
  from: number;
  to: number;
  text: string;
}

interface Editor {
  /** The `ref` of the element that is to hold it. */
  mount: (parent: HTMLElement | null) => void;
  view: EditorView | null;
  pasted: Pasted | null;
  forgetPasted: () => void;
}

function afterChange(pasted: Pasted | null, change: Transaction): Pasted | null {
  if (change.isUserEvent("input.paste")) {
    change.changes.iterChanges((_from, _to, from, to, text) => (pasted = { from, to, text: text.toString() }));
    return pasted;
  }
  if (!pasted) return null;
  const [from, to] = [change.changes.mapPos(pasted.from, 1), change.changes.mapPos(pasted.to, -1)];
  return change.newDoc.sliceString(from, to) === pasted.text ? { from, to, text: pasted.text } : null;
}

/** A CodeMirror editor that follows `props`. */
export function useEditor(props: CodeProps, isLarge: boolean): Editor {
  const { id, label, language, value, problems, readOnly = false } = props;
  const [parent, mount] = useState<HTMLElement | null>(null);
  const [view, setView] = useState<EditorView | null>(null);
  const [pasted, setPasted] = useState<Pasted | null>(null);
  const latest = useRef(props);
  useLayoutEffect(() => void (latest.current = props));

  useLayoutEffect(() => {
    if (!parent) return;
    const made = new EditorView({
      parent,
      doc: latest.current.value,
      extensions: [
        LANGUAGES[language],
        look,
        keys(parent.closest("[role=dialog]") !== null),
        isLarge ? lineNumbers() : [],
        language === "text" ? [] : [bracketMatching(), closeBrackets()],
        autocompletion({
          icons: false,
          override: [(context) => complete(context, language, latest.current.fields ?? [])],
        }),
        indentUnit.of("    "),
        EditorView.lineWrapping,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, ...(id && { id }) }),
        EditorView.updateListener.of(({ transactions, state }) => {
          const changes = transactions.filter((change) => change.docChanged);
          changes.forEach((change) => setPasted((before) => afterChange(before, change)));
          if (changes.some((change) => !change.annotation(Transaction.remote))) {
            latest.current.onChange(state.doc.toString());
          }
        }),
      ],
    });
    const ended = new AbortController();
    catchEscape(made, ended.signal);
    setView(made);
    return () => {
      ended.abort();
      made.destroy();
    };
  }, [parent, id, label, language, readOnly, isLarge]);

  useLayoutEffect(() => void (view && showText(view, value)), [view, value]);
  // Callers make a new list on each render.
  const faults = JSON.stringify(problems ?? []);
  useEffect(() => void (view && underline(view, value, latest.current.problems ?? [])), [view, value, faults]);
  return { mount, view, pasted, forgetPasted: () => setPasted(null) };
}
