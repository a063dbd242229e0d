// What a JSON Schema allows, with its references followed and its alternatives merged.

import type { JsonValue } from "../api/types";
import { isSet, isTable, listOf, tableOf, textOf, valueAt, type Table, type Value } from "./values";

export interface Choice {
  value: string;
  about: string;
}

export interface Shape {
  about: string;
  /** The schema's `format`, up to any colon, and what follows that. */
  hint: string;
  hintOf: string;
  default?: JsonValue;
  everyday?: boolean;
  /** It takes any text, beside any `choices`. */
  text: boolean;
  number: boolean;
  flag: boolean;
  choices: Choice[];
  /** Those of a list. */
  items?: Shape;
  /** Those of a table with known keys. */
  options?: Option[];
  /** Those of a table with any keys. */
  values?: Shape;
}

export interface Option {
  key: string;
  shape: Shape;
  required: boolean;
}

/** Of a value that nothing is known about. */
export const UNKNOWN: Shape = { about: "", hint: "", hintOf: "", text: false, number: false, flag: false, choices: [] };
export const TEXT: Shape = { ...UNKNOWN, text: true };

const shapes = new WeakMap<Table, Shape>();

export function shapeOf(schema: JsonValue): Shape {
  const root = tableOf(schema);
  const shape = shapes.get(root) ?? merge(root, [root], []);
  shapes.set(root, shape);
  return shape;
}

/** A schema that a value may meet, and whether it has to. */
interface Part {
  schema: Table;
  binding: boolean;
}

function partsOf(root: Table, schema: Value, binding: boolean, above: Table[]): Part[] {
  // A schema that holds itself is followed once.
  if (!isTable(schema) || above.includes(schema)) return [];
  const within = (inner: Value, binds: boolean): Part[] => partsOf(root, inner, binds, [...above, schema]);
  const [anchor, ...pointer] = textOf(schema.$ref).split("/");
  const branches = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].filter((to) => valueAt(to, "type") !== "null");
  const tables = branches.filter((branch) => valueAt(branch, "properties") ?? valueAt(branch, "$ref"));
  return [
    { schema, binding },
    ...(anchor === "#" ? within(pointer.reduce<Value>(valueAt, root), binding) : []),
    ...listOf(schema.allOf).flatMap((inner) => within(inner, binding)),
    ...branches.flatMap((inner) => within(inner, binding && tables.length < 2)),
  ];
}

function merge(root: Table, schemas: Value[], above: Table[], inherited = ""): Shape {
  const parts = schemas.flatMap((schema) => partsOf(root, schema, schemas.length === 1, above));
  const all = parts.map(({ schema }) => schema);
  const stated = (keyword: string): JsonValue[] => all.map((schema) => schema[keyword]).filter(isSet);
  const inner = (within: Value[], hint?: string): Shape => merge(root, within, [...above, ...all], hint);
  const listed = (schema: Table): JsonValue[] => ("const" in schema ? [schema.const ?? null] : listOf(schema.enum));
  const takes = (type: string): boolean =>
    all.some((schema) => [schema.type].flat().includes(type) && !listed(schema).some((to) => typeof to === "string"));

  const format = stated("format").map(textOf).find(isHint) ?? inherited;
  const [hint = "", ...rest] = format.split(":");
  const everyday = stated("x-everyday")[0];
  const keys = [...new Set(stated("properties").flatMap((properties) => Object.keys(tableOf(properties))))];
  const values = stated("additionalProperties").filter(isTable);
  const option = (key: string): Option => ({
    key,
    shape: inner(stated("properties").flatMap((properties) => valueAt(properties, key) ?? [])),
    required: parts.some(({ schema, binding }) => binding && listOf(schema.required).includes(key)),
  });
  return {
    about: textOf(stated("description")[0]),
    hint,
    hintOf: rest.join(":"),
    default: stated("default")[0],
    everyday: typeof everyday === "boolean" ? everyday : undefined,
    text: takes("string"),
    number: takes("integer") || takes("number"),
    flag: takes("boolean"),
    choices: all.flatMap((schema) =>
      listed(schema)
        .filter((value) => typeof value === "string")
        .map((value) => ({ value, about: "const" in schema ? textOf(schema.description) : "" })),
    ),
    items: stated("items").length > 0 ? inner(stated("items"), format) : undefined,
    options: keys.length > 0 ? keys.map(option) : undefined,
    values: values.length > 0 ? inner(values) : undefined,
  };
}

/** Schemas also use `format` for the width of a number. */
export const isHint = (format: string): boolean => !/^(u?int\d*|float|double)$/.test(format);

export const isScalar = (shape: Shape): boolean => shape.text || shape.number || shape.flag || shape.choices.length > 0;

/** The kind of control that can show all of `value`. */
export function kindOf(shape: Shape, value: Value): "scalar" | "list" | "table" | "map" | "json" {
  if (shape.items && (Array.isArray(value) || !isSet(value))) return "list";
  if (isScalar(shape) && (typeof value !== "object" || value === null)) return "scalar";
  if (isSet(value) && !isTable(value)) return "json";
  return shape.options ? "table" : shape.values ? "map" : "json";
}

/** `options`, and one for each other key that one of `tables` has. */
export function withStrays(options: Option[], tables: Value[]): Option[] {
  const keys = new Set(tables.flatMap((table) => Object.keys(tableOf(table))));
  options.forEach(({ key }) => keys.delete(key));
  return [...options, ...[...keys].map((key) => ({ key, shape: UNKNOWN, required: false }))];
}

/** The keys of the options to show before the user asks for more. Up to `few` are not worth hiding. */
export function everydayKeys(options: Option[], few: number): string[] {
  const marked = options.filter(({ shape, required }) => required || (shape.everyday ?? options.length <= few));
  return (marked.length > 0 ? marked : options.slice(0, 2)).map(({ key }) => key);
}

/** The option with a box of several lines. */
export const asLines = (option: Option): Option => ({ ...option, shape: { ...option.shape, hint: "text" } });
