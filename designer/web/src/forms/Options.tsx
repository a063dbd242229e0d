// The options of one table: the everyday ones, and the rest on request.

import { ChevronRight, Eraser } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { Button, IconButton, Tip } from "../ui/Button";
import { Input } from "../ui/controls";
import { Badge, Prose } from "../ui/text";
import { Control } from "./Control";
import { isWithin, pathOf, useEverShown, useForm, type Slot } from "./form";
import styles from "./forms.module.css";
import { Problems } from "./Problems";
import { isCheckbox, Scalar } from "./Scalar";
import { everydayKeys, kindOf, UNKNOWN, withStrays, type Option } from "./shape";
import { changeOfKey, followColumns, isSet, listOf, unlessEmpty, valueAt, withKey } from "./values";
import type { Change, Value } from "./values";
import { inWords, unwrapped } from "./words";

const FEW = 5;
const WORTH_A_SEARCH = 8;
/** The hints whose editors show their problems themselves. */
const EDITED = ["rhai", "javascript", "java", "sql", "condition"];

interface OptionsProps {
  path: string;
  options: Option[];
  value: Value;
  change: Change;
  /** Keys of `value` that are shown elsewhere. */
  except?: string[];
  /** The keys that come first, if not those that the schema marks. */
  first?: string[];
  /** The words on the button for the rest. */
  more?: string;
}

export function Options({
  path,
  value,
  change,
  except = [],
  more = "More options",
  ...props
}: OptionsProps): ReactNode {
  const { problems, wanted } = useForm();
  const has = (key: string): boolean => isSet(valueAt(value, key));
  // A Kettle rule stands in place of a condition, and both have the same builder, so only one is shown.
  const hasRule = props.options.some(({ key, shape }) => shape.hint === "rule" && has(key));
  const isSpare = ({ key, shape }: Option): boolean => shape.hint === (hasRule ? "condition" : "rule") && !has(key);
  const options = withStrays(props.options, [value]).filter((it) => !except.includes(it.key) && !isSpare(it));
  // An option that is set later stays where it is, and so keeps the keyboard.
  const [first] = useState(
    () => new Set([...(props.first ?? everydayKeys(options, FEW)), ...options.map(({ key }) => key).filter(has)]),
  );
  const [isOpen, setOpen] = useState(false);
  const [search, setSearch] = useState("");
  const named = [wanted, ...problems.map(({ key }) => key)];
  const rest = options.filter(({ key }) => !first.has(key));
  const pinned = useEverShown(
    rest.map(({ key }) => key).filter((key) => has(key) || named.some((to) => isWithin(to, pathOf(path, key)))),
  );
  const matches = ({ key, shape }: Option): boolean =>
    `${key} ${inWords(key)} ${unwrapped(shape.about)}`.toLowerCase().includes(search.trim().toLowerCase());
  const shown = rest.filter((option) => (isOpen ? matches(option) : pinned.has(option.key)));

  const row = ({ key, shape, required }: Option): ReactNode => (
    <OptionRow
      key={key}
      path={pathOf(path, key)}
      label={shape === UNKNOWN ? key : inWords(key)}
      shape={shape}
      value={valueAt(value, key)}
      parent={value}
      change={changeOfOption(change, key, options)}
      required={required && (path === "" || isSet(value))}
    />
  );
  return (
    <div className={styles.options}>
      {options.filter(({ key }) => first.has(key)).map(row)}
      {rest.length > 0 && (
        <div className={styles.more}>
          <Button look="quiet" icon={ChevronRight} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {more}
            <small aria-hidden>{rest.length}</small>
          </Button>
          {isOpen && rest.length >= WORTH_A_SEARCH && (
            <Input
              type="search"
              aria-label="Find an option"
              placeholder="Find an option"
              value={search}
              onChange={({ target }) => setSearch(target.value)}
            />
          )}
        </div>
      )}
      {shown.map(row)}
      {isOpen && shown.length === 0 && <p className={styles.faint}>No other option matches.</p>}
    </div>
  );
}

/** Where another option holds a cell for each item of this one, the cells follow their items. */
function changeOfOption(change: Change, key: string, options: Option[]): Change {
  const rows = options.find(({ shape }) => shape.hint === "rows" && shape.hintOf === key)?.key;
  if (rows === undefined) return changeOfKey(change, key);
  return (update, group) =>
    change((table) => {
      const before = valueAt(table, key);
      const after = update(before);
      const cells = followColumns(listOf(valueAt(table, rows)), listOf(before), listOf(after));
      return withKey(withKey(table, key, after), rows, unlessEmpty(cells));
    }, group);
}

/** An option's label, hint, control and problems. */
export function OptionRow(props: Slot & { required?: boolean; control?: (id: string) => ReactNode }): ReactNode {
  const { required, control, ...slot } = props;
  const { path, label, shape, value, change } = slot;
  const id = useId();
  const kind = kindOf(shape, value);
  const hasRows = kind === "table" && shape.hint !== "rule";
  const { problems: all } = useForm();
  const isInEditor = kind === "scalar" && typeof (value ?? "") === "string" && EDITED.includes(shape.hint);
  const problems = isInEditor ? [] : all.filter(({ key }) => (hasRows ? key === path : isWithin(key, path)));
  const about = unwrapped(shape.about);
  const isFlag = isCheckbox(shape, value);
  return (
    <div className={styles.option} data-key={path}>
      <div className={styles.label}>
        {isFlag && <Scalar id={id} {...slot} />}
        <label htmlFor={id}>{label}</label>
        {required && !isSet(value) && <Badge tone="warning">Needed</Badge>}
        {about && (
          <Tip text={<Prose text={about} />}>
            <p>
              <Prose text={about} />
            </p>
          </Tip>
        )}
        {isSet(value) && !required && !isFlag && (
          <IconButton icon={Eraser} label={`Clear ${label}`} tabIndex={-1} onClick={() => change(() => undefined)} />
        )}
      </div>
      {control ? control(id) : !isFlag && <Control id={id} {...slot} />}
      <Problems problems={problems} path={path} calm={!isSet(value)} />
    </div>
  );
}
