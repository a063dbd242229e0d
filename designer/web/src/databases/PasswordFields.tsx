// Where a connection's password comes from. It goes into the pipeline's file only if the user chooses that.

import type { ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { isTable } from "../forms/values";
import { Input, Labelled, Select } from "../ui/controls";
import { Notice } from "../ui/text";
import styles from "./databases.module.css";
import { isVariable } from "./url";

type Source = "env" | "file" | "text" | "none";

/** A name that a shell takes, as `samovar convert` makes it. */
export const passwordVariable = (connection: string): string =>
  `${
    connection
      .toUpperCase()
      .replace(/[^A-Z\d]/g, "_")
      .replace(/^(?=\d)/, "DB_") || "DB"
  }_PASSWORD`;

function sourceOf(password: JsonValue | undefined): [Source, string] {
  if (isTable(password)) return "file" in password ? ["file", String(password.file)] : ["env", String(password.env)];
  return password === undefined ? ["none", ""] : ["text", String(password)];
}

const LABELS = { env: "Variable", file: "Password file", text: "Password" };

const HINTS = {
  env: "Set it before you start Samovar.",
  file: "It holds just the password.",
  text: undefined,
};

interface Props {
  /** That of the connection. */
  name: string;
  password: JsonValue | undefined;
  onChange: (password: JsonValue | undefined) => void;
}

export function PasswordFields({ name, password, onChange }: Props): ReactNode {
  const [source, text] = sourceOf(password);
  const set = (to: Source, value: string): void =>
    onChange(to === "none" ? undefined : to === "text" ? value : { [to]: value });
  return (
    <>
      <div className={styles.pair}>
        <Labelled label="Password from">
          {(id) => (
            <Select
              id={id}
              value={source}
              onChange={({ target: { value } }) => set(value as Source, value === "env" ? passwordVariable(name) : "")}
            >
              <option value="env">An environment variable</option>
              <option value="file">A file of its own</option>
              <option value="text">This pipeline's file</option>
              <option value="none">No password</option>
            </Select>
          )}
        </Labelled>
        {source !== "none" && (
          <Labelled label={LABELS[source]} hint={HINTS[source]}>
            {(id) => (
              <Input
                id={id}
                type={source === "text" && !isVariable(text) ? "password" : "text"}
                autoComplete="new-password"
                value={text}
                onChange={(event) => set(source, event.target.value)}
              />
            )}
          </Labelled>
        )}
      </div>
      {source === "text" && !isVariable(text) && (
        <Notice tone="warning">Whoever can read the pipeline's file can read this password.</Notice>
      )}
    </>
  );
}
