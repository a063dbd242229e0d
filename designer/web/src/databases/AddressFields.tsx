// Where a database is: in parts, or as the text of its URL.

import { FolderOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { pickPath } from "../files/pickPath";
import { isTable, textOf, withKey } from "../forms/values";
import { Button } from "../ui/Button";
import { Checkbox, Input, Labelled, Select } from "../ui/controls";
import { attempt } from "../ui/toasts";
import type { Connection } from "./connections";
import styles from "./databases.module.css";
import { kindOf, kindsOf } from "./kinds";
import { escapePart, formatUrl, parseUrl, unescapePart, type UrlParts } from "./url";

interface Props {
  connection: Connection;
  schemes: string[];
  onChange: (connection: Connection) => void;
}

/** Says where a value comes from that is `{ env = … }` or `{ file = … }`. */
function outside(value: JsonValue | undefined): string | undefined {
  if (!isTable(value)) return undefined;
  return "env" in value ? `From the environment variable ${String(value.env)}` : `From the file ${String(value.file)}`;
}

export function isFile(connection: Connection): boolean {
  return kindOf(parseUrl(textOf(connection.url))?.scheme ?? "").place === "File";
}

export function AddressFields({ connection, schemes, onChange }: Props): ReactNode {
  const url = textOf(connection.url);
  const parsed = parseUrl(url);
  const [wantsText, showText] = useState(parsed === null);
  const parts = wantsText ? null : parsed;
  const setParts = (changes: Partial<UrlParts>): void => {
    if (parts) onChange({ ...connection, url: formatUrl({ ...parts, ...changes }) });
  };
  const setKind = (scheme: string): void => {
    if (!parts) return;
    const { place } = kindOf(scheme);
    // Options are each driver's own, and a file has no login.
    const port = parts.port === String(kindOf(parts.scheme).port) ? "" : parts.port;
    const next = { ...parts, scheme, isServer: !place, host: parts.host || "localhost", port, options: "" };
    const login =
      place === "File" ? withKey(withKey(connection, "user", undefined), "password", undefined) : connection;
    onChange({ ...login, url: formatUrl(next) });
  };
  // The user is edited where it stands.
  const isUserInUrl = parts?.user && connection.user === undefined;
  return (
    <>
      {parts ? (
        <Parts parts={parts} schemes={schemes} onChange={setParts} onKind={setKind} />
      ) : (
        <Labelled label="URL" hint="Such as postgres://host:5432/shop, sqlite:shop.db, a jdbc: URL or ${VARIABLE}">
          {(id) => (
            <Input
              id={id}
              className={styles.mono}
              value={url}
              placeholder={outside(connection.url)}
              onChange={(event) => onChange(withKey(connection, "url", event.target.value || undefined))}
            />
          )}
        </Labelled>
      )}
      <Checkbox
        label="Edit the URL as text"
        checked={!parts}
        disabled={!parsed}
        onChange={() => showText(parts !== null)}
      />
      {!isFile(connection) && (
        <Labelled label="User">
          {(id) => (
            <Input
              id={id}
              value={isUserInUrl ? unescapePart(parts.user) : textOf(connection.user)}
              placeholder={outside(connection.user) ?? unescapePart(parsed?.user ?? "")}
              onChange={({ target: { value } }) =>
                isUserInUrl
                  ? setParts({ user: escapePart(value, "user") })
                  : onChange(withKey(connection, "user", value || undefined))
              }
            />
          )}
        </Labelled>
      )}
    </>
  );
}

interface PartsProps {
  parts: UrlParts;
  schemes: string[];
  onChange: (changes: Partial<UrlParts>) => void;
  onKind: (scheme: string) => void;
}

function Parts({ parts, schemes, onChange, onKind }: PartsProps): ReactNode {
  const kind = kindOf(parts.scheme);
  const input = (id: string, part: "host" | "port" | "database", placeholder?: string): ReactNode => (
    <Input
      id={id}
      value={unescapePart(parts[part])}
      placeholder={placeholder}
      onChange={(event) => onChange({ [part]: escapePart(event.target.value, part) })}
    />
  );
  const browse = async (): Promise<void> => {
    const path = await pickPath({ mode: "save", value: unescapePart(parts.database) });
    if (path !== undefined) onChange({ database: escapePart(path, "database") });
  };
  const hasDriver = schemes.length === 0 || kind.schemes.some((scheme) => schemes.includes(scheme));
  return (
    <>
      <Labelled label="Kind" hint={!hasDriver && parts.scheme !== "jndi" && "No driver for this kind is installed."}>
        {(id) => (
          <Select id={id} value={kind.schemes[0]} onChange={(event) => onKind(event.target.value)}>
            {kindsOf([...schemes, kind.schemes[0]]).map(({ schemes: [scheme], title }) => (
              <option key={scheme} value={scheme}>
                {title}
              </option>
            ))}
          </Select>
        )}
      </Labelled>
      {parts.isServer && (
        <div className={styles.server}>
          <Labelled label="Host">{(id) => input(id, "host")}</Labelled>
          <Labelled label="Port">{(id) => input(id, "port", kind.port?.toString())}</Labelled>
        </div>
      )}
      <div className={styles.pair}>
        <Labelled label={(!parts.isServer && kind.place) || "Database"}>
          {(id) => (
            <div className={styles.line}>
              {input(id, "database", kind.place === "File" ? "sales.db" : undefined)}
              {kind.place === "File" && (
                <Button icon={FolderOpen} onClick={() => void attempt(browse)}>
                  Browse
                </Button>
              )}
            </div>
          )}
        </Labelled>
        <Labelled label="Options">
          {(id) => (
            <Input
              id={id}
              value={parts.options}
              placeholder="name=value&name=value"
              onChange={(event) => onChange({ options: event.target.value })}
            />
          )}
        </Labelled>
      </div>
    </>
  );
}
