// What the editor offers as the user types.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";
import type { Field, ScriptFunction } from "../api/types";
import { currentAnalysis } from "../state/analysis";
import { activeTab } from "../state/tabs";
import { callOf, describe, isOperator, loadFunctions } from "./functions";
import type { Language } from "./languages";
import { isIdentifier, KEYWORDS, quote, variable } from "./spelling";

export function variableNames(): string[] {
  const params = activeTab()?.document.drawing.properties.params ?? {};
  return [...new Set([...Object.keys(params), ...currentAnalysis().variables])];
}

/** Puts `text` in place of a range, and the cursor `back` letters before its end. */
export function insert(view: EditorView, text: string, back: number, range: { from: number; to: number }): void {
  const changes = { from: range.from, to: range.to, insert: text };
  const selection = { anchor: range.from + view.state.toText(text).length - back };
  view.dispatch({ changes, selection, scrollIntoView: true, userEvent: "input.complete" });
}

function ofFunction(called: ScriptFunction, isMethod: boolean): Completion {
  const { signature, summary } = describe(called);
  return {
    label: called.name,
    detail: signature.slice(signature.indexOf("(")),
    info: `${signature}\n${summary.replaceAll("`", "")}`,
    boost: /^(js|java|kettle)_/.test(called.name) ? -50 : 0,
    apply(view, _, from, to) {
      const { text, back } = callOf(called, isMethod);
      const hasBracket = view.state.sliceDoc(to, to + 1) === "(";
      insert(view, hasBracket ? called.name : text, hasBracket ? 0 : back, { from, to });
    },
  };
}

/** The names that can stand in `row["…"]` or `param("…")`. */
function inQuotes(context: CompletionContext, fields: Field[]): CompletionResult | null {
  const typed = context.matchBefore(/\b(row\[|param\()"[^"]*/);
  if (!typed) return null;
  const options = typed.text.startsWith("row")
    ? fields.map(({ name, type }) => ({ label: name, detail: type }))
    : variableNames().map((label) => ({ label, boost: label.startsWith("Internal.") ? -1 : 0 }));
  return {
    from: typed.from + typed.text.indexOf('"') + 1,
    options: options.map((option) => ({ ...option, apply: quote(option.label).slice(1, -1) })),
  };
}

function inBraces(context: CompletionContext): CompletionResult | null {
  const typed = context.matchBefore(/\$\{[\w.]*/);
  return typed && { from: typed.from + 2, options: variableNames().map((label) => ({ label })) };
}

function locals(context: CompletionContext, before: number, fields: Field[]): Completion[] {
  const declared = context.state.sliceDoc(0, before).matchAll(/\b(?:let|const|var|for|fn)\s+(\w+)/g);
  const names = new Set([...declared].map(([, name = ""]) => name));
  fields.forEach(({ name }) => names.delete(name));
  return [...names].map((label) => ({ label, detail: "variable", boost: 20 }));
}

export async function complete(
  context: CompletionContext,
  language: Language,
  fields: Field[],
): Promise<CompletionResult | null> {
  if (language === "sql" || language === "text") return inBraces(context);
  const isRhai = language === "rhai";
  const quoted = isRhai && inQuotes(context, fields);
  if (quoted) return quoted;
  if (/string|comment/i.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;

  const from = context.matchBefore(/[\p{L}\w]*/u)?.from ?? context.pos;
  const before = context.state.sliceDoc(Math.max(0, from - 24), from);
  const isMethod = /[^.]\.$/.test(before);
  const isNewName = /\b(let|const|var|for|fn)\s+$/.test(before);
  const isNumber = /(^|\W)\d+\.?\w*$/.test(before + context.state.sliceDoc(from, context.pos));
  if (isNewName || isNumber || (from === context.pos && !isMethod && !context.explicit)) return null;

  const functions = isRhai ? await loadFunctions().catch(() => []) : [];
  const options = functions
    .filter((called) => !isOperator(called) && (!isMethod || called.forms.some((form) => !form.startsWith("()"))))
    .map((called) => ofFunction(called, isMethod));
  if (!isMethod) {
    const reachable = fields.filter(({ name }) => isRhai || isIdentifier(name));
    options.push(
      ...reachable.map(({ name, type }) => ({ label: name, detail: type, apply: variable(name), boost: 30 })),
      ...locals(context, from, fields),
      ...(isRhai ? [...KEYWORDS, "true", "false"] : []).map((label) => ({ label })),
    );
  }
  return { from, options, validFor: /^[\p{L}\w]*$/u };
}
