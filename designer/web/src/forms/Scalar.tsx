// The control of a text, a number, a flag or a choice, in a form or in a cell.

import clsx from "clsx";
import { useState, type ReactNode } from "react";
import { TypeMark } from "../preview/TypeMark";
import { activeTab } from "../state/tabs";
import { Checkbox } from "../ui/controls";
import { Combobox } from "./Combobox";
import { fieldsFor, isWithin, namesField, useForm, type Slot } from "./form";
import styles from "./forms.module.css";
import { isToDo } from "./Problems";
import type { Shape } from "./shape";
import { read, spell } from "./spelling";
import { suggestions } from "./suggestions";
import { isSet, type Value } from "./values";

interface ScalarProps extends Slot {
  id?: string;
  inGrid?: boolean;
  placeholder?: string;
}

export const isCheckbox = ({ flag, text, number, choices }: Shape, value?: Value): boolean =>
  flag && !text && !number && choices.length === 0 && (!isSet(value) || typeof value === "boolean");

export function Scalar(props: ScalarProps): ReactNode {
  const { id, label, shape, value, change } = props;
  if (!isCheckbox(shape, value)) return <Box {...props} />;
  return (
    <Checkbox
      id={id}
      aria-label={label}
      checked={(value ?? shape.default) === true}
      onChange={({ target: { checked } }) => change(() => (checked === shape.default ? undefined : checked))}
    />
  );
}

function Box(props: ScalarProps): ReactNode {
  const { id, path, label, shape, value, change, inGrid, placeholder } = props;
  const form = useForm();
  // What was typed stays as it is for as long as it stands for the value, so that `1.` can become `1.5`.
  const [draft, setDraft] = useState<{ text: string; value: Value }>();
  const closed = shape.choices.length > 0 && !shape.text && !shape.number;
  const set = (next: Value): void => void (next !== value && change(() => next, path));

  const typed = (text: string): void => {
    const isHalfAChoice = closed && text !== "" && !shape.choices.some((choice) => choice.value === text);
    const next = isHalfAChoice ? value : read(text, shape, value);
    setDraft({ text, value: next });
    set(next);
  };

  const problem = form.problems.find(
    (to) => !isToDo(to) && isSet(value) && (to.key === path || blames(to.key, to.field, props)),
  );
  const type = namesField(shape)
    ? fieldsFor(form.facts, shape).find(({ name }) => name === value)?.type
    : shape.choices.some((choice) => choice.value === "big-number") && spell(value);
  const isDrafted = draft && (draft.value ?? "") === (value ?? "");
  return (
    <span className={clsx(styles.box, type && styles.typed)}>
      {type && <TypeMark type={type} />}
      <Combobox
        id={id}
        aria-label={label}
        aria-invalid={problem !== undefined}
        title={inGrid ? (problem?.message ?? spell(value)) : undefined}
        type={shape.hint === "password" ? "password" : "text"}
        text={isDrafted ? draft.text : spell(value)}
        placeholder={placeholder ?? (value === "" && !inGrid ? "Empty" : spell(shape.default))}
        suggestions={suggestions(props, form, activeTab()?.document.drawing)}
        variables={shape.text ? form.variables : []}
        closed={closed}
        inGrid={inGrid}
        onType={typed}
        onPick={(picked) => {
          setDraft(undefined);
          set(shape.flag ? read(picked, shape) : picked);
        }}
        onLeave={() => setDraft(undefined)}
      />
    </span>
  );
}

/** A problem may name only a field, or a whole list or row. It is then about the boxes there that name that field. */
function blames(key: string | null, field: string | null, { path, shape, value }: Slot): boolean {
  return field === value && shape.hint === "field" && (key === null || isWithin(path, key));
}
