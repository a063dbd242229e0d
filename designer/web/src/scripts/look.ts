// The editor in the page's colours and type.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--violet)" },
  { tag: [tags.string, tags.special(tags.string), tags.regexp], color: "var(--green)" },
  { tag: [tags.number, tags.atom, tags.bool, tags.null], color: "var(--orange)" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--blue)" },
  { tag: tags.typeName, color: "var(--teal)" },
  { tag: tags.operator, color: "var(--text-soft)" },
  { tag: tags.comment, color: "var(--text-faint)", fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": { flex: 1, minWidth: 0, maxHeight: "inherit", fontSize: "12px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "19px", overflow: "auto" },
  ".cm-content": { padding: "5px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 8px" },
  ".cm-placeholder": { color: "var(--text-faint)" },
  ".cm-gutters": { border: "none", background: "none", color: "var(--text-faint)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "30px", padding: "0 4px 0 8px" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--accent-wash)" },
  "&.cm-focused .cm-nonmatchingBracket": { background: "var(--danger-wash)" },
  ".cm-lintRange-error": {
    background: "none",
    textDecoration: "underline wavy var(--danger) 1px",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "3px",
  },
  ".cm-lintPoint:after": { borderBottomColor: "var(--danger)" },
  ".cm-tooltip": {
    border: "1px solid var(--line)",
    borderRadius: "8px",
    background: "var(--raised)",
    boxShadow: "var(--shadow-high)",
    color: "var(--text)",
  },
  ".cm-diagnostic.cm-diagnostic-error": { maxWidth: "340px", padding: "5px 8px", border: "none" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    minWidth: "220px",
    maxWidth: "340px",
    maxHeight: "200px",
    padding: "4px",
    fontFamily: "var(--mono)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": {
    display: "flex",
    gap: "16px",
    padding: "0 8px",
    borderRadius: "5px",
    lineHeight: "24px",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: "var(--accent-wash)",
    color: "inherit",
  },
  ".cm-completionMatchedText": { color: "var(--accent)", textDecoration: "none" },
  ".cm-completionDetail": {
    marginLeft: "auto",
    overflow: "hidden",
    color: "var(--text-faint)",
    font: "11px / 24px var(--sans)",
    textOverflow: "ellipsis",
  },
  ".cm-tooltip.cm-completionInfo": { maxWidth: "300px", padding: "7px 10px", whiteSpace: "pre-line" },
});

export const look: Extension = [theme, syntaxHighlighting(highlighting)];
