// The functions that scripts can call.

import { call } from "../api/client";
import type { ScriptFunction } from "../api/types";

/** These steer the row and give no value, so the reference of functions leaves them to the manual. */
const STATEMENTS: ScriptFunction[] = [
  ["skip", "`skip()`: drops the row."],
  ["emit", "`emit()`: sends on a row now. A script that has it gives only the rows that it emits."],
  ["print", "`print(value)`: writes a line to the run's log."],
].map(([name = "", about = ""]) => ({ name, about, group: "Rows", forms: [], examples: [], knownAs: [] }));

let loading: Promise<ScriptFunction[]> | undefined;

export function loadFunctions(): Promise<ScriptFunction[]> {
  loading ??= call("functions", {}).then(
    (functions) => [...STATEMENTS, ...functions],
    (error: unknown) => {
      loading = undefined;
      throw error;
    },
  );
  return loading;
}

export const isOperator = ({ name }: ScriptFunction): boolean => !/^\w/.test(name);

/** Its description often starts with a call that names the arguments. Otherwise their types must do. */
export function describe({ name, about, forms }: ScriptFunction): { signature: string; summary: string } {
  const [, signature, summary] = /^`([^`]+)`: (.*)$/s.exec(about) ?? [];
  if (signature && summary) return { signature, summary: summary.charAt(0).toUpperCase() + summary.slice(1) };
  return { signature: name + (forms[0]?.split(" -> ")[0] ?? ""), summary: about };
}

/** The text of a call, and how far before its end the cursor belongs. A method has its first argument already. */
export function callOf(called: ScriptFunction, isMethod: boolean): { text: string; back: number } {
  if (isOperator(called)) return { text: ` ${called.name} `, back: 0 };
  const forms = called.forms.length > 0 ? called.forms : [describe(called).signature];
  const isComplete = forms.every((form) => (isMethod ? !form.includes(",") : form.includes("()")));
  return { text: `${called.name}()`, back: isComplete ? 0 : 1 };
}
