// Chooses the control of an option, by its shape and its hint.

import { Columns3, Type } from "lucide-react";
import type { ReactNode } from "react";
import { ConditionEditor } from "../conditions/ConditionEditor";
import { RuleEditor } from "../conditions/RuleEditor";
import { ConnectionPicker } from "../databases/ConnectionPicker";
import { CodeEditor } from "../scripts/CodeEditor";
import { IconButton } from "../ui/Button";
import { TextArea } from "../ui/controls";
import { fieldsFor, pathOf, useForm, type Slot } from "./form";
import styles from "./forms.module.css";
import { JsonControl } from "./JsonControl";
import { ListControl } from "./ListControl";
import { MapControl } from "./MapControl";
import { Options } from "./Options";
import { PathButtons } from "./PathButtons";
import { Scalar } from "./Scalar";
import { kindOf, type Shape } from "./shape";
import { isSet, isTable, textOf, valueAt } from "./values";

type ControlProps = Slot & { id: string };

export function Control(props: ControlProps): ReactNode {
  const { text, options = [] } = props.shape;
  const [only] = options;
  if (text && options.length === 1 && only?.key === "field") return <TextOrField {...props} field={only.shape} />;
  return <ByKind {...props} />;
}

/** For an option that is a text, or `{ field = "name" }`. */
function TextOrField({ field, ...props }: ControlProps & { field: Shape }): ReactNode {
  const { path, value, change } = props;
  const isField = isTable(value);
  return (
    <div className={styles.switched}>
      {isField ? (
        <Scalar
          {...props}
          path={pathOf(path, "field")}
          shape={field}
          value={valueAt(value, "field")}
          placeholder="Field"
          change={(update, group) => change((old) => ({ field: update(valueAt(old, "field")) ?? "" }), group)}
        />
      ) : (
        <ByKind {...props} />
      )}
      <IconButton
        icon={isField ? Type : Columns3}
        label={isField ? "Type a text" : "Take from a field"}
        onClick={() => change(() => (isField ? undefined : { field: "" }))}
      />
    </div>
  );
}

function ByKind(props: ControlProps): ReactNode {
  const { id, path, label, shape, value, change } = props;
  const form = useForm();
  const fields = fieldsFor(form.facts, shape);
  switch (kindOf(shape, value)) {
    case "json":
      return <JsonControl {...props} />;
    case "list":
      return <ListControl {...props} />;
    case "map":
      return <MapControl {...props} />;
    case "table":
      if (shape.hint === "rule") {
        return <RuleEditor value={value} fields={fields} onChange={(rule) => change(() => rule ?? undefined, path)} />;
      }
      return (
        <div role="group" aria-label={label} className={styles.nested}>
          <Options path={path} options={shape.options ?? []} value={value} change={change} />
        </div>
      );
  }
  const text = { id, value: textOf(value), onChange: (next?: string) => change(() => next || undefined, path) };
  const code = { ...text, label, fields, problems: form.problems.filter(({ key }) => key === path) };
  const hint = isSet(value) && typeof value !== "string" ? "" : shape.hint;
  switch (hint) {
    case "rhai":
    case "javascript":
    case "java":
    case "sql":
      return <CodeEditor language={hint} {...code} />;
    case "condition":
      return <ConditionEditor {...code} />;
    case "connection":
      return <ConnectionPicker {...text} />;
    case "text":
      return <TextArea {...text} spellCheck={false} onChange={({ target }) => text.onChange(target.value)} />;
    default:
      return (
        <div className={styles.line}>
          <Scalar {...props} />
          <PathButtons {...props} />
        </div>
      );
  }
}
