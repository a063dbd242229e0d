// What a box offers for each hint of a schema.

import type { Drawing } from "../api/types";
import { currentAnalysis } from "../state/analysis";
import { fieldsFor, namesField, type Form, type Slot } from "./form";
import { textOf, valueAt } from "./values";

export interface Suggestion {
  value: string;
  /** What the list shows, if not the value. */
  title?: string;
  about?: string;
  /** That of a field. */
  type?: string;
}

const described = (pairs: string[][]): Suggestion[] => pairs.map(([value = "", about]) => ({ value, about }));

const DATE_MASKS = described([
  ["yyyy-MM-dd", "2024-12-31"],
  ["yyyy-MM-dd HH:mm:ss", "2024-12-31 23:59:00"],
  ["yyyy-MM-dd'T'HH:mm:ssXXX", "2024-12-31T23:59:00+01:00"],
  ["yyyy/MM/dd HH:mm:ss.SSS", "2024/12/31 23:59:00.000"],
  ["MM/dd/yyyy", "12/31/2024"],
  ["dd/MM/yyyy", "31/12/2024"],
  ["dd.MM.yyyy", "31.12.2024"],
  ["d MMM yyyy", "31 Dec 2024"],
  ["yyyyMMdd", "20241231"],
  ["HH:mm:ss", "23:59:00"],
]);

const NUMBER_MASKS = described([
  ["#", "1234"],
  ["0.00", "1234.50"],
  ["#.##", "1234.5"],
  ["#,##0", "1,234"],
  ["#,##0.00", "1,234.50"],
  ["¤#,##0.00", "$1,234.50"],
  ["00000", "01234"],
  ["0.0%", "12.5%"],
]);

const SEPARATORS = described([
  [",", "Comma"],
  [";", "Semicolon"],
  ["\t", "Tab"],
  ["|", "Bar"],
  [" ", "Space"],
]);

const ENCODINGS = ["UTF-8", "windows-1252", "ISO-8859-1", "ISO-8859-15", "windows-1250", "windows-1251", "UTF-16"];

const plain = (values: string[]): Suggestion[] => values.map((value) => ({ value }));

export const isDateType = (type: string): boolean => type === "date" || type === "timestamp";

function masks({ parent }: Slot, { facts }: Form): Suggestion[] {
  const incoming = facts?.inputs.from?.find(({ name }) => name === valueAt(parent, "name"));
  const types = [textOf(valueAt(parent, "type")), incoming?.type ?? ""].filter((type) => type && type !== "string");
  if (types.length === 0) return [...DATE_MASKS, ...NUMBER_MASKS];
  return types.some(isDateType) ? DATE_MASKS : NUMBER_MASKS;
}

function hinted(slot: Slot, form: Form, drawing?: Drawing): Suggestion[] {
  if (namesField(slot.shape)) return fieldsFor(form.facts, slot.shape).map(({ name, type }) => ({ value: name, type }));
  switch (slot.shape.hint) {
    case "mask":
      return masks(slot, form);
    case "separator":
      return SEPARATORS;
    case "encoding":
      return plain(ENCODINGS);
    case "time-zone":
      return plain([...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])]);
    case "connection":
      return plain(currentAnalysis().connections);
    case "step":
      return plain(drawing?.nodes.filter(({ id }) => id !== form.node).map(({ name }) => name) ?? []);
    default:
      return [];
  }
}

export function suggestions(slot: Slot, form: Form, drawing?: Drawing): Suggestion[] {
  const { choices, flag, number, text, default: usual } = slot.shape;
  // Clearing a box brings its default back, so the empty text needs a way of its own.
  const canBeEmptied = text && !number && textOf(usual) !== "" && slot.shape.hint !== "encoding";
  return [
    ...choices,
    ...(flag && !number ? plain(["true", "false"]) : []),
    ...hinted(slot, form, drawing),
    ...(canBeEmptied ? [{ value: "", title: "Empty", about: "No text at all" }] : []),
  ];
}

/** Those that hold `typed`: first one that is it, then those that start with it. */
export function matching(all: Suggestion[], typed: string): Suggestion[] {
  const sought = typed.toLowerCase();
  const rank = ({ value, title = value, about = "" }: Suggestion): number => {
    const name = title.toLowerCase();
    const tests = [name === sought, name.startsWith(sought), name.includes(sought)];
    return [...tests, sought.length > 2 && about.toLowerCase().includes(sought)].indexOf(true);
  };
  return all.filter((one) => rank(one) >= 0).sort((one, other) => rank(one) - rank(other));
}
