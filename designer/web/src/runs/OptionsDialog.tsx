// Asks for a run's parameters, environment, run configuration and log level.

import { Play, Plus, X } from "lucide-react";
import { Fragment, useCallback, useId, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Choices, Document, LogLevel, RunOptions, RunParam } from "../api/types";
import { useReply } from "../api/useReply";
import { Button, IconButton } from "../ui/Button";
import { Input, Labelled, Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/text";
import { LEVELS } from "./logRows";
import styles from "./OptionsDialog.module.css";

export interface Chosen extends Choices {
  level?: LogLevel;
  configuration?: string;
}

interface Variable {
  key: string;
  name: string;
  value: string;
}

interface OptionsProps {
  document: Document;
  /** The options in the environment of `last`. */
  first: RunOptions;
  last: Chosen;
  close: (chosen?: Chosen) => void;
}

const variable = (name: string, value: string): Variable => ({ key: crypto.randomUUID(), name, value });

export function OptionsDialog({ document, first, last, close }: OptionsProps): ReactNode {
  const [environment, setEnvironment] = useState(first.environments.find((name) => name === last.environment));
  const [configuration, setConfiguration] = useState(first.configurations.find((name) => name === last.configuration));
  const [level, setLevel] = useState(last.level);
  const isDeclared = (name: string): boolean => first.params.some((param) => param.name === name);
  const given = Object.entries(last.params);
  const [values, setValues] = useState(new Map(given.filter(([name]) => isDeclared(name))));
  const [variables, setVariables] = useState(
    given.filter(([name]) => !isDeclared(name)).map(([name, value]) => variable(name, value)),
  );
  // An environment has defaults of its own.
  const { value: options = first, error } = useReply(
    useCallback(
      (signal: AbortSignal) => call("run-options", { document, environment: environment ?? null }, signal),
      [document, environment],
    ),
  );

  const submit = (): void => {
    const more = variables.map(({ name, value }): [string, string] => [name.trim(), value]);
    const all = [...[...values].filter(([, value]) => value !== ""), ...more.filter(([name]) => name !== "")];
    close({ params: Object.fromEntries(all), environment: environment ?? null, level, configuration });
  };
  const lacking = first.params.find((param) => param.default === null && !Object.hasOwn(last.params, param.name));
  return (
    <Dialog
      title="Run options"
      width={580}
      onClose={close}
      onSubmit={submit}
      actions={
        <>
          <Button onClick={() => close()}>Cancel</Button>
          <Button type="submit" look="primary" icon={Play}>
            Run
          </Button>
        </>
      }
    >
      {error !== undefined && <ErrorNotice error={error} />}
      <div className={styles.choices}>
        <Choice
          label="Environment"
          names={options.environments}
          usual={options.defaultEnvironment}
          value={environment}
          onChange={setEnvironment}
        />
        <Choice
          label="Run configuration"
          names={options.configurations}
          usual={options.defaultConfiguration}
          value={configuration}
          onChange={setConfiguration}
        />
        <Choice label="Log level" names={LEVELS} usual={options.defaultLevel} value={level} onChange={setLevel} />
      </div>
      {options.environments.length + options.configurations.length === 0 && (
        <p className={styles.hint}>Environments and run configurations come from the project's samovar.toml.</p>
      )}
      <h3 className={styles.heading}>Parameters and variables</h3>
      {options.params.length + variables.length > 0 && (
        <div className={styles.values}>
          {options.params.map((param) => (
            <Param
              key={param.name}
              param={param}
              isFirst={param.name === (lacking ?? first.params[0])?.name}
              value={values.get(param.name) ?? ""}
              onChange={(value) => setValues(new Map(values).set(param.name, value))}
            />
          ))}
          <Variables variables={variables} onChange={setVariables} />
        </div>
      )}
      <div>
        <Button look="quiet" icon={Plus} onClick={() => setVariables([...variables, variable("", "")])}>
          Add a variable
        </Button>
      </div>
    </Dialog>
  );
}

interface ChoiceProps<T> {
  label: string;
  names: readonly T[];
  usual: T | null;
  value?: T;
  onChange: (value?: T) => void;
}

function Choice<T extends string>({ label, names, usual, value, onChange }: ChoiceProps<T>): ReactNode {
  return (
    <Labelled label={label}>
      {(id) => (
        <Select
          id={id}
          value={value ?? ""}
          disabled={names.length === 0}
          onChange={({ target }) => onChange(names.find((name) => name === target.value))}
        >
          <option value="">{usual === null ? "None" : `Default (${usual})`}</option>
          {names.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
      )}
    </Labelled>
  );
}

interface ParamProps {
  param: RunParam;
  isFirst: boolean;
  value: string;
  onChange: (value: string) => void;
}

function Param({ param, isFirst, value, onChange }: ParamProps): ReactNode {
  const id = useId();
  return (
    <>
      <label htmlFor={id} title={param.name}>
        {param.name}
      </label>
      <div className={styles.value}>
        <Input
          id={id}
          type={param.isSecret ? "password" : "text"}
          autoComplete={param.isSecret ? "new-password" : "off"}
          autoFocus={isFirst}
          aria-describedby={`${id}-hint`}
          placeholder={param.default ?? "Needs a value"}
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
        {param.description && (
          <p id={`${id}-hint`} className={styles.hint}>
            {param.description}
          </p>
        )}
      </div>
    </>
  );
}

function Variables({ variables, onChange }: { variables: Variable[]; onChange: (all: Variable[]) => void }): ReactNode {
  return variables.map(({ key, name, value }, index) => (
    <Fragment key={key}>
      <Input
        aria-label={`Name of variable ${index + 1}`}
        placeholder="Name"
        autoFocus={name === ""}
        required={value !== ""}
        value={name}
        onChange={({ target }) => onChange(variables.with(index, { key, name: target.value, value }))}
      />
      <Input
        aria-label={`Value of variable ${index + 1}`}
        placeholder="Value"
        value={value}
        onChange={({ target }) => onChange(variables.with(index, { key, name, value: target.value }))}
      />
      <IconButton
        icon={X}
        label={`Remove variable ${index + 1}`}
        onClick={() => onChange(variables.toSpliced(index, 1))}
      />
    </Fragment>
  ));
}
