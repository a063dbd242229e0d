// The languages that the editor highlights.

import { javascriptLanguage } from "@codemirror/lang-javascript";
import { StandardSQL } from "@codemirror/lang-sql";
import { StreamLanguage, type StringStream } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { KEYWORDS } from "./spelling";

export type Language = "rhai" | "javascript" | "java" | "sql" | "text";

interface State {
  /** What ends the comment or the text that goes on in the next line. */
  open: "*/" | "`" | null;
}

function untilClosed(stream: StringStream, state: State): string {
  const style = state.open === "`" ? "string" : "comment";
  if (state.open && stream.skipTo(state.open)) {
    stream.match(state.open);
    state.open = null;
  } else stream.skipToEnd();
  return style;
}

/** A language with the comments, texts and numbers of C. */
function likeC(name: string, keywords: string[]): Extension {
  return StreamLanguage.define<State>({
    name,
    startState: () => ({ open: null }),
    languageData: { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{", '"', "`"] } },
    token(stream, state) {
      if (!state.open && stream.match("/*")) state.open = "*/";
      if (!state.open && stream.match("`")) state.open = "`";
      if (state.open) return untilClosed(stream, state);
      if (stream.eatSpace()) return null;
      if (stream.match(/^\/\/.*/)) return "comment";
      if (stream.match(/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/)) return "string";
      if (stream.match(/^\d\w*(\.\d\w*)?/)) return "number";
      if (stream.match(/^[\p{L}_$][\p{L}\w$]*/u)) {
        if (keywords.includes(stream.current())) return "keyword";
        if (["true", "false", "null"].includes(stream.current())) return "atom";
        return stream.peek() === "(" ? "variableName.function" : "variableName";
      }
      stream.next();
      return "operator";
    },
  });
}

export const LANGUAGES: Record<Language, Extension> = {
  rhai: likeC("rhai", KEYWORDS),
  java: likeC("java", "new instanceof int long double float boolean char".split(" ")),
  javascript: javascriptLanguage,
  sql: StandardSQL.language,
  text: [],
};
