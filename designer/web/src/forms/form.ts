// What all the controls of one form know, and how they are addressed.

import { createContext, use, useState } from "react";
import type { Field, NodeFacts, Problem } from "../api/types";
import type { Shape } from "./shape";
import type { Change, Value } from "./values";

export interface Form {
  /** Undefined in the form of the file. */
  node?: string;
  facts?: NodeFacts;
  problems: Problem[];
  variables: string[];
  /** The option that the keyboard is on its way to, which must be shown. */
  wanted?: string;
  /** That of the files that the node names. */
  encoding?: string;
  canInfer?: boolean;
}

export const FormContext = createContext<Form>({ problems: [], variables: [] });
export const useForm = (): Form => use(FormContext);

/** A value, and the way to change it. */
export interface Slot {
  /** As a problem's key spells it, such as `fields[2].mask`. */
  path: string;
  label: string;
  shape: Shape;
  value: Value;
  change: Change;
  /** The list or table that holds it. */
  parent?: Value;
}

export const pathOf = (parent: string, key: string): string => (parent === "" ? key : `${parent}.${key}`);

export const isWithin = (key: string | null | undefined, path: string): boolean =>
  typeof key === "string" && key.startsWith(path) && /^($|[.[])/.test(key.slice(path.length));

/** The row of the list at `path` that `key` leads into. */
export function rowOf(key: string | null | undefined, path: string): number | undefined {
  const row = isWithin(key, path) ? /^\[(\d+)]/.exec(key?.slice(path.length) ?? "")?.[1] : undefined;
  return row === undefined ? undefined : Number(row);
}

export const namesField = (shape: Shape): boolean => shape.hint === "field" || shape.hint === "column";

const NO_FIELDS: Field[] = [];

/** The incoming fields that an option can name. */
export function fieldsFor(facts: NodeFacts | undefined, shape: Shape): Field[] {
  const input = (namesField(shape) && shape.hintOf) || "from";
  return (facts && Object.hasOwn(facts.inputs, input) && facts.inputs[input]) || NO_FIELDS;
}

/** `keys`, and all that it ever was. A control that is being cleared must not vanish under the keyboard. */
export function useEverShown(keys: string[]): Set<string> {
  const [ever, setEver] = useState(new Set(keys));
  if (keys.every((key) => ever.has(key))) return ever;
  const more = new Set([...ever, ...keys]);
  setEver(more);
  return more;
}
