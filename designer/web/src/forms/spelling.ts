// Between the value of an option and the text that is typed or pasted for it.

import type { Shape } from "./shape";
import { isSet, textOf, type Value } from "./values";

/** What a box of one line shows for the characters that it would drop or not show. */
const SIGNS = [
  ["\t", "⇥"],
  ["\n", "↵"],
  ["\r", "␍"],
] as const;

export function spell(value: Value): string {
  if (typeof value !== "string") return isSet(value) ? JSON.stringify(value) : "";
  return SIGNS.reduce((text, [character, sign]) => text.replaceAll(character, sign), value);
}

/** The value of `typed`, in a box that held `old`. What is no value of the shape stays text, for planning to refuse. */
export function read(typed: string, shape: Shape, old?: Value): Value {
  if (typed === "") return undefined;
  if (shape.hint === "separator" && typed === "\\t") return "\t";
  // A literal is read under its field's mask, so `1.234` may not mean what TOML takes it for.
  const isLiteral = shape.text && shape.number && shape.flag;
  if (shape.flag && !isLiteral && (typed === "true" || typed === "false")) return typed === "true";
  const number = Number(typed);
  if (shape.number && /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(typed)) {
    const isExact = Number.isInteger(number) ? Number.isSafeInteger(number) : Number.isFinite(number) && !isLiteral;
    if (isExact && (!shape.text || String(number) === typed)) return number + 0;
  }
  const shown = SIGNS.filter(([character, sign]) => textOf(old).includes(character) && !textOf(old).includes(sign));
  return shown.reduce((text, [character, sign]) => text.replaceAll(sign, character), typed);
}

const bare = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");

/** As `read`, but it also knows a choice or a flag as a spreadsheet or Spoon spells it. */
export function readPasted(cell: string, shape: Shape): Value {
  if (shape.flag && !shape.text && !shape.number) {
    if (/^(y|yes|true|1|x)$/i.test(cell)) return true;
    if (/^(n|no|false|0)$/i.test(cell)) return shape.default === false ? undefined : false;
  }
  const choice = shape.text ? undefined : shape.choices.find(({ value }) => bare(value) === bare(cell));
  return choice?.value ?? read(cell, shape);
}

/** The rows that a spreadsheet puts on the clipboard: tabs between cells, and quotes around one that holds either. */
export function pastedRows(text: string): string[][] {
  const rows: string[][] = [[]];
  const cells = /(?:"((?:[^"]|"")*)"|([^\t\r\n]*))(\t|\r\n|\r|\n|$)/g;
  for (const [, quoted, plain = "", end] of text.replace(/(\r\n|\r|\n)$/, "").matchAll(cells)) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === "") break;
    if (end !== "\t") rows.push([]);
  }
  return rows;
}
