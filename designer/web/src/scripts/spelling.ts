// How names and texts are written in Rhai. It agrees with toolkit/expr/src/spelling.rs, which writes converted scripts.

export const KEYWORDS = (
  "let const if else switch do while until loop for in continue break return throw try catch fn private this " +
  "import export as"
).split(" ");

/** Words that Rhai keeps for itself, and so takes for no variable. */
const RESERVED = new Set([
  ...KEYWORDS,
  ...(
    "true false var static shared goto exit match case public protected new use with is module package super thread " +
    "spawn go await async sync yield default void null nil eval print debug type_of Fn call curry global " +
    "is_def_var is_def_fn is_shared row"
  ).split(" "),
]);

const ESCAPES = new Map([
  ['"', '"'],
  ["\\", "\\"],
  ["\n", "n"],
  ["\r", "r"],
  ["\t", "t"],
]);

export const isIdentifier = (name: string): boolean => /^_*[A-Za-z]\w*$/.test(name) && !RESERVED.has(name);

/** The literal of a text. */
export function quote(text: string): string {
  const code = (letter: string): string => `u${letter.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return `"${text.replace(/["\\\p{Cc}]/gu, (letter) => `\\${ESCAPES.get(letter) ?? code(letter)}`)}"`;
}

/** Matches the literals that `unquote` reads. */
export const QUOTED = /"(?:[^"\\\n\r]|\\["\\nrt]|\\u(?![dD][89a-fA-F])[0-9A-Fa-f]{4})*"/;

export function unquote(literal: string): string {
  return literal.slice(1, -1).replace(/\\(u.{4}|.)/g, (_, escape: string) => {
    const known = [...ESCAPES].find(([, letter]) => letter === escape);
    return known?.[0] ?? String.fromCharCode(parseInt(escape.slice(1), 16));
  });
}

/** The field `name` in a script: the name itself, or else `row["name"]`. */
export const variable = (name: string): string => (isIdentifier(name) ? name : `row[${quote(name)}]`);
