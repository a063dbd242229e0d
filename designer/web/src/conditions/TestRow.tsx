// One test of the builder: a field, an operator, and what the field is held against.

import { Columns3, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Field } from "../api/types";
import { IconButton } from "../ui/Button";
import { Input, Select } from "../ui/controls";
import styles from "./Builder.module.css";
import { areComparable, operatorOf, operatorsFor, takesField, typeFor, type Operator } from "./operators";
import { isValid, takesValue, type Test, type TestName, type ValueType } from "./tree";

const TYPE_HINTS: Record<ValueType, string> = {
  string: "Text",
  number: "Number",
  "big-number": "Number",
  boolean: "",
  date: "yyyy-mm-dd",
  timestamp: "yyyy-mm-dd hh:mm:ss",
};

const TEST_HINTS: Partial<Record<TestName, string>> = {
  matches: "Regular expression for the whole text",
  like: "% is any text, ? is one character",
};

interface Props {
  id?: string;
  label: string;
  row: Test;
  fields: Field[];
  isRule: boolean;
  onChange: (row: Test) => void;
  onRemove: () => void;
}

export function TestRow({ id, label, row, fields, isRule, onChange, onRemove }: Props): ReactNode {
  // A rule finds its fields in any letter case.
  const find = (name: string): Field | undefined =>
    fields.find((known) => known.name === name) ??
    fields.find((known) => isRule && known.name.toLowerCase() === name.toLowerCase());
  const field = find(row.field);
  const current = operatorOf(row.test, row.not);
  const offered = operatorsFor(field, isRule);
  const isCurrent = (operator: Operator): boolean => operator.label === current.label;

  const change = (changes: Partial<Test>): void => {
    const next = { ...row, spelt: undefined, ...changes };
    const values = next.test === "in-list" ? next.values : next.values.slice(0, 1);
    onChange({ ...next, values, type: typeFor(next, find(next.field), isRule) });
  };
  const setField = (name: string): void => {
    const fitting = operatorsFor(find(name), isRule);
    const { test, not } = fitting.find(isCurrent) ?? fitting[0] ?? current;
    change({ field: name, test, not });
  };
  const setOperator = (chosen: string): void => {
    const { test, not } = offered.find((operator) => operator.label === chosen) ?? current;
    const other = takesField(test) ? row.other : null;
    // A rule's own spelling of its value, with its mask, holds for all tests of one value.
    const keepsValue = row.spelt !== undefined && takesField(test) && takesField(row.test);
    if (keepsValue) onChange({ ...row, test, not });
    else change({ test, not, other });
  };
  const others = fields.filter((other) => !field || (other !== field && areComparable(field, other)));
  return (
    <div role="group" aria-label={label} className={styles.test}>
      <FieldSelect id={id} label="Field" value={row.field} fields={fields} onChange={setField} />
      <Select aria-label="Operator" value={current.label} onChange={(event) => setOperator(event.target.value)}>
        {(offered.some(isCurrent) ? offered : [current, ...offered]).map((operator) => (
          <option key={operator.label}>{operator.label}</option>
        ))}
      </Select>
      {takesValue(row.test) && (
        <div className={styles.operand}>
          {row.other === null ? (
            <Values row={row} type={typeFor(row, field, isRule)} onChange={(values) => change({ values })} />
          ) : (
            <FieldSelect
              label="Other field"
              value={row.other}
              fields={others}
              onChange={(other) => change({ other })}
            />
          )}
          {takesField(row.test) && (
            <IconButton
              icon={Columns3}
              label="Compare with a field"
              aria-pressed={row.other !== null}
              onClick={() => change({ other: row.other === null ? "" : null })}
            />
          )}
        </div>
      )}
      <IconButton icon={X} label="Remove test" className={styles.remove} onClick={onRemove} />
    </div>
  );
}

interface FieldProps {
  id?: string;
  label: string;
  value: string;
  fields: Field[];
  onChange: (name: string) => void;
}

function FieldSelect({ id, label, value, fields, onChange }: FieldProps): ReactNode {
  const names = new Set(fields.map(({ name }) => name));
  return (
    <Select
      id={id}
      aria-label={label}
      value={value}
      data-empty={!value}
      onChange={(event) => onChange(event.target.value)}
    >
      {!names.has(value) && (
        <option value={value} disabled={value === ""}>
          {value || "Choose a field"}
        </option>
      )}
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </Select>
  );
}

/** A list has a box for each item and an empty one after them, so that an item can hold any sign. */
function Values({
  row,
  type,
  onChange,
}: {
  row: Test;
  type: ValueType;
  onChange: (values: string[]) => void;
}): ReactNode {
  const isList = row.test === "in-list";
  const filled = row.values.slice(0, row.values.findLastIndex((text) => text !== "") + 1);
  const boxes = isList ? [...filled, ""] : [row.values[0] ?? ""];
  if (type === "boolean" && !isList) {
    const value = isValid(boxes[0] ?? "", type) ? boxes[0] : "";
    return (
      <Select aria-label="Value" value={value} data-empty={!value} onChange={(event) => onChange([event.target.value])}>
        {!value && <option value="">Choose</option>}
        <option>true</option>
        <option>false</option>
      </Select>
    );
  }
  return (
    <div className={styles.values}>
      {boxes.map((text, index) => (
        <Input
          key={index}
          aria-label={isList ? `Value ${index + 1}` : "Value"}
          aria-invalid={text !== "" && !row.spelt && !isValid(text, type)}
          placeholder={row.spelt && !isList ? "null" : index > 0 ? "Add" : (TEST_HINTS[row.test] ?? TYPE_HINTS[type])}
          value={text}
          onChange={(event) => onChange(boxes.with(index, event.target.value))}
        />
      ))}
    </div>
  );
}
