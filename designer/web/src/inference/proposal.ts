// From what a reader proposes, and what the user has decided about it, to the step's fields.

import type { Inferred, OfferedAnswer, OpenQuestion, ScannedColumn } from "../api/types";

export type Options = Inferred["options"];

/** The label of the answer that leaves a column as it is. */
export const AS_TEXT = "leave as text";

/** They hold names rather than changes, so that they still mean the same after another scan. */
export interface Decisions {
  /** By a question's key, the label of its answer. */
  answers: ReadonlyMap<string, string>;
  /** By a column's key, its type. */
  types: ReadonlyMap<string, string>;
}

export const UNDECIDED: Decisions = { answers: new Map(), types: new Map() };

export function textOf(options: Options, key: string): string | undefined {
  const value = options[key];
  return typeof value === "string" ? value : undefined;
}

export const typeIn = (field: Options): string => textOf(field, "type") ?? "string";

export const questionKey = ({ column, text }: OpenQuestion): string => `${column ?? ""} ${text}`;

export const columnKey = ({ field }: ScannedColumn, index: number): string => `${index} ${textOf(field, "name") ?? ""}`;

/** A null among `changes` takes its key away. */
export function changed(options: Options, changes: Options): Options {
  return Object.fromEntries(Object.entries({ ...options, ...changes }).filter(([, value]) => value !== null));
}

export function answerTo(question: OpenQuestion, { answers }: Decisions): OfferedAnswer | undefined {
  return question.answers.find(({ label }) => label === answers.get(questionKey(question)));
}

/** The questions about columns that have no answer yet. */
export function unanswered({ questions }: Inferred, decisions: Decisions): OpenQuestion[] {
  const isLeft = (question: OpenQuestion): boolean => decisions.answers.get(questionKey(question)) === AS_TEXT;
  return questions.filter((to) => to.column !== null && !answerTo(to, decisions) && !isLeft(to));
}

/** Each column's entry in `fields`. */
export function fieldsOf({ columns, questions }: Inferred, decisions: Decisions): Options[] {
  const asked = new Map(questions.map((question) => [question.column, question]));
  return columns.map((column, index) => {
    const question = asked.get(index);
    if (question) return changed(column.field, answerTo(question, decisions)?.changes ?? {});
    const type = decisions.types.get(columnKey(column, index));
    if (type === undefined || type === typeIn(column.field)) return column.field;
    // The mask of one type means nothing to another.
    return changed(column.field, column.otherTypes.find((to) => typeIn(to) === type) ?? { type, mask: null });
  });
}
