// A file's parameters as the rows of a grid.

import { ownOption } from "./columns";
import type { Spread } from "./MapControl";
import { isSet, isTable, withKey, type Table } from "./values";

const SOURCES = ["default", "env", "file"];

export const PARAMETERS: Spread = {
  options: [
    ownOption("default", "The value when a run gives none. Without any, each run must give one."),
    ownOption("description", "What it is for."),
    ownOption("env", "The environment variable that holds the default, as a secret.", { everyday: false }),
    ownOption("file", "The file that holds the default, as a secret.", { everyday: false, hint: "path" }),
  ],
  toRow: (value) => {
    if (!isTable(value)) return { default: value };
    return isTable(value.default) ? { ...value.default, ...withKey(value, "default", undefined) } : value;
  },
  fromRow: ({ default: plain, env, file, ...rest }) => {
    const secret: Table | undefined = isSet(env) ? { env } : isSet(file) ? { file } : undefined;
    const usual = secret ?? plain;
    if (!isSet(usual)) return rest;
    return Object.keys(rest).length > 0 ? { default: usual, ...rest } : usual;
  },
  refusal: (row) =>
    SOURCES.filter((key) => isSet(row[key])).length > 1
      ? "A row can have only one of Default, Env and File."
      : undefined,
};
