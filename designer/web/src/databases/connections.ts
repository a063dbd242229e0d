// The connections of a drawing, and the options that name them.

import type { Document, Drawing, JsonValue } from "../api/types";
import { isTable, tableOf } from "../forms/values";
import { typeOf } from "../state/catalog";
import { edit } from "../state/tabs";

/** A connection's table. */
export type Connection = Record<string, JsonValue>;

export function connectionsOf({ properties: { connections } }: Drawing): Map<string, Connection> {
  const all = Object.entries(tableOf(connections));
  return new Map(all.map(([name, connection]) => [name, isTable(connection) ? connection : { url: connection }]));
}

/** As in the engine, other letter case will do where nothing has the exact name. */
export function findName(names: Iterable<string>, name: string): string | undefined {
  const all = [...names];
  return all.includes(name) ? name : all.find((known) => known.toLowerCase() === name.toLowerCase());
}

/** The document with one connection alone, as it would be once saved. */
export function withOnly(document: Document, name: string, connection: Connection | undefined): Document {
  const connections = Object.fromEntries(connection ? [[name, connection]] : []);
  return { ...document, drawing: { ...document.drawing, properties: { ...document.drawing.properties, connections } } };
}

function alternatives(schema: JsonValue | undefined): Record<string, JsonValue>[] {
  if (!isTable(schema)) return [];
  return [schema, ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap(alternatives)];
}

/** Changes each text in `holder`, at any depth, that its schema marks as the name of a connection. */
function rename(holder: JsonValue, schemas: Record<string, JsonValue>[], change: (name: string) => string): void {
  if (typeof holder !== "object" || holder === null) return;
  for (const [key, value] of Object.entries(holder)) {
    const own = schemas.flatMap(({ items, properties }) =>
      alternatives(Array.isArray(holder) ? items : isTable(properties) ? properties[key] : undefined),
    );
    if (typeof value !== "string") rename(value, own, change);
    else if (own.some(({ format }) => format === "connection")) Object.assign(holder, { [key]: change(value) });
  }
}

/** Adds a connection, or puts it in place of `old`. Steps and entries follow a new name. */
export function storeConnection(old: string | undefined, name: string, connection: Connection): void {
  edit((drawing) => {
    const before = connectionsOf(drawing);
    const after = [...before].map((entry) => (entry[0] === old ? [name, connection] : entry));
    drawing.properties.connections = Object.fromEntries(old === undefined ? [...after, [name, connection]] : after);
    if (old === undefined || old === name) return;
    for (const { type, options } of drawing.nodes) {
      const schemas = alternatives(typeOf(drawing.kind, type)?.schema);
      rename(options, schemas, (used) => (findName(before.keys(), used) === old ? name : used));
    }
  });
}
