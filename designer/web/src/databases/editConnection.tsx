// The dialog of a connection.

import { useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Databases, SharedConnection } from "../api/types";
import { isTable, withKey } from "../forms/values";
import { currentAnalysis } from "../state/analysis";
import { activeTab } from "../state/tabs";
import { Button } from "../ui/Button";
import { Input, Labelled } from "../ui/controls";
import { Dialog, showDialog } from "../ui/Dialog";
import { Notice, Prose } from "../ui/text";
import { AddressFields, isFile } from "./AddressFields";
import { connectionsOf, findName, storeConnection, type Connection } from "./connections";
import styles from "./databases.module.css";
import { PasswordFields, passwordVariable } from "./PasswordFields";
import { holdsPassword, parseUrl } from "./url";
import { useTest } from "./useTest";

const NEW_URL = "postgres://localhost/";

/** Edits the connection `name`, or makes one. It answers with the name that the connection then has. */
export async function editConnection(name?: string): Promise<string | undefined> {
  const tab = activeTab();
  if (!tab) return undefined;
  const databases = await call("databases", { document: tab.document, choices: tab.choices });
  if (activeTab()?.id !== tab.id) return undefined;
  const own = connectionsOf(tab.document.drawing);
  const old = name === undefined ? undefined : findName(own.keys(), name);
  const elsewhere = [...databases.shared.map((shared) => shared.name), ...currentAnalysis().connections];
  const foreign = name === undefined || old !== undefined ? undefined : findName(elsewhere, name);
  return showDialog<string>((close) =>
    foreign === undefined ? (
      <Own old={old} suggested={name ?? ""} own={own} databases={databases} close={close} />
    ) : (
      <Shared name={foreign} shared={databases.shared.find((shared) => shared.name === foreign)} close={close} />
    ),
  );
}

function TestPassword({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  return (
    <Labelled label="Password for the test" hint="It is used for Test alone, and is not saved.">
      {(id) => (
        <Input
          id={id}
          type="password"
          autoComplete="new-password"
          value={value}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Labelled>
  );
}

/** Why the connection cannot be kept as it is. */
function refusalOf(name: string, connection: Connection, others: string[], isOverridden: boolean): string | null {
  const { url, password } = connection;
  if (name === "") return "Give the connection a name.";
  if (findName(others, name) !== undefined) return `There is a connection \`${name}\` already.`;
  if (url === undefined && !isOverridden) return "Give the URL.";
  if (isFile(connection) && parseUrl(String(url))?.database === "") return "Give the database's file.";
  return isTable(password) && Object.values(password).includes("") ? "Say where the password is." : null;
}

interface OwnProps {
  /** Its name so far, unless it is new. */
  old: string | undefined;
  suggested: string;
  own: Map<string, Connection>;
  databases: Databases;
  close: (name?: string) => void;
}

function Own({ old, suggested, own, databases, close }: OwnProps): ReactNode {
  const before = old === undefined ? undefined : own.get(old);
  const [typedName, setName] = useState(old ?? suggested);
  const [connection, setConnection] = useState<Connection>(
    before ?? { url: NEW_URL, password: { env: passwordVariable(suggested) } },
  );
  const [testPassword, setTestPassword] = useState("");
  const [isSubmitted, setSubmitted] = useState(false);
  const name = typedName === old ? old : typedName.trim();
  const hasLogin = !isFile(connection);
  const asksPassword = hasLogin && isTable(connection.password);
  const test = useTest(name || "new", connection, asksPassword ? testPassword : "");

  const isOverridden =
    findName(
      databases.shared.map((shared) => shared.name),
      name,
    ) !== undefined;
  const refusal = refusalOf(
    name,
    connection,
    [...own.keys()].filter((other) => other !== old),
    isOverridden,
  );
  const unshown = Object.keys(connection).filter((key) => !["url", "user", "password"].includes(key));
  const rename = (to: string): void => {
    const { password } = connection;
    // The variable of a connection that is in use may be set somewhere, so only a new one follows the name.
    if (!before && isTable(password) && password.env === passwordVariable(name)) {
      setConnection({ ...connection, password: { env: passwordVariable(to.trim()) } });
    }
    setName(to);
  };
  const setAddress = (next: Connection): void => {
    const needsLogin = !hasLogin && !isFile(next) && !before;
    const isUnused = isFile(next) && !before;
    const password = needsLogin ? { env: passwordVariable(name) } : isUnused ? undefined : next.password;
    setConnection(withKey(next, "password", password));
  };
  const submit = (): void => {
    if (refusal) return setSubmitted(true);
    if (name !== old || connection !== before) storeConnection(old, name, connection);
    close(name);
  };
  const actions = (
    <>
      {test.button}
      <Button onClick={() => close()}>Cancel</Button>
      <Button look="primary" type="submit">
        {before ? "Apply" : "Add"}
      </Button>
    </>
  );
  return (
    <Dialog
      title={before ? "Edit connection" : "New connection"}
      width={560}
      actions={actions}
      onSubmit={submit}
      onClose={close}
    >
      <Labelled label="Name">
        {(id) => <Input id={id} autoFocus value={typedName} onChange={(event) => rename(event.target.value)} />}
      </Labelled>
      {isOverridden && (
        <Notice tone="info">
          <Prose text="`samovar.toml` has a connection of this name, and what it says wins over these settings." />
        </Notice>
      )}
      <AddressFields connection={connection} schemes={databases.schemes} onChange={setAddress} />
      {typeof connection.url === "string" && holdsPassword(connection.url) && (
        <Notice tone="warning">The URL holds a password, which whoever can read the pipeline's file can read.</Notice>
      )}
      {hasLogin && (
        <PasswordFields
          name={name}
          password={connection.password}
          onChange={(password) => setConnection(withKey(connection, "password", password))}
        />
      )}
      {asksPassword && <TestPassword value={testPassword} onChange={setTestPassword} />}
      {unshown.length > 0 && (
        <p className={styles.hint}>
          <Prose text={`It also keeps \`${unshown.join("`, `")}\`.`} />
        </p>
      )}
      {test.outcome}
      {isSubmitted && refusal && (
        <Notice tone="danger">
          <Prose text={refusal} />
        </Notice>
      )}
    </Dialog>
  );
}

function Shared({ name, shared, close }: { name: string; shared?: SharedConnection; close: () => void }): ReactNode {
  const [password, setPassword] = useState("");
  const test = useTest(name, undefined, password);
  const source = shared ? "the project. Edit it in `samovar.toml`" : "the repository, and is edited there";
  const actions = (
    <>
      {test.button}
      <Button look="primary" onClick={() => close()}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog title={`Connection ${name}`} width={560} actions={actions} onClose={close}>
      <Notice tone="info">
        <Prose text={`This connection belongs to ${source}.`} />
      </Notice>
      {shared?.url && (
        <Labelled label="URL">
          {(id) => <Input id={id} readOnly className={styles.mono} value={shared.url ?? ""} />}
        </Labelled>
      )}
      {!isFile({ url: shared?.url ?? "" }) && <TestPassword value={password} onChange={setPassword} />}
      {test.outcome}
    </Dialog>
  );
}
