// Edits a condition as groups of tests.

import { Plus, X } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import type { Field } from "../api/types";
import { Button, IconButton } from "../ui/Button";
import { Checkbox, Select } from "../ui/controls";
import styles from "./Builder.module.css";
import { TestRow } from "./TestRow";
import { BLANK, EMPTY, isComplete, isGroup, isUntouched, type Condition, type Group, type Join } from "./tree";

/** Deeper groups would leave no room in a form. Those that a file has are still shown. */
const MAX_NEW_DEPTH = 4;

/**
 * The tree of `stored`. It holds more than what is written from it, such as a number that is half typed, so it is read
 * anew only when that has changed in another way, as by undo.
 */
export function useTree<Stored, Tree extends Group | null>(
  stored: Stored,
  read: (stored: Stored) => Tree,
  write: (tree: Group) => Stored,
  onChange: (stored: Stored) => void,
): [Group | Tree, (tree: Group) => void] {
  const [draft, setDraft] = useState<{ written: string; tree: Group } | null>(null);
  const setTree = (tree: Group): void => {
    const written = write(tree);
    setDraft({ written: JSON.stringify(written), tree });
    onChange(written);
  };
  return [draft?.written === JSON.stringify(stored) ? draft.tree : read(stored), setTree];
}

interface Props {
  id?: string;
  label: string;
  group: Group;
  fields: Field[];
  isRule: boolean;
  onChange: (group: Group) => void;
  /** It stands at the end of the line of buttons. */
  action?: ReactNode;
}

export function Builder(props: Props): ReactNode {
  const { group, fields, onChange } = props;
  return (
    <div className={styles.builder}>
      <Tests {...props} depth={0} onChange={(next) => onChange(next.items.length > 0 ? next : EMPTY)} />
      {fields.length === 0 && <p className={styles.hint}>No fields come in yet. Join a step to this one.</p>}
      {!isUntouched(group) && !isComplete(group) && (
        <p role="status" className={styles.unfinished}>
          Fill in or remove each test. Until then the step cannot run.
        </p>
      )}
    </div>
  );
}

function Tests(props: Props & { depth: number }): ReactNode {
  const { id, label, group, fields, isRule, onChange, action, depth } = props;
  const list = useRef<HTMLDivElement>(null);
  const setItems = (items: Condition[]): void => onChange({ ...group, items });
  const setItem = (index: number, item: Condition): void =>
    setItems(
      isGroup(item) && item.items.length === 0 ? group.items.toSpliced(index, 1) : group.items.with(index, item),
    );
  /** The keyboard goes to the item at `index`, as the button that had it may be gone. */
  const setAndFocus = (items: Condition[], index: number): void => {
    flushSync(() => setItems(items));
    list.current?.children[Math.max(index, 0)]?.querySelector<HTMLElement>("[aria-label=Field]")?.focus();
  };
  const add = (item: Condition): void => setAndFocus([...group.items, item], group.items.length);
  return (
    <div role="group" aria-label={label} className={depth > 0 ? styles.inner : styles.builder}>
      {(depth > 0 || group.items.length > 1 || group.not) && (
        <div className={styles.line}>
          <Select
            aria-label="Join"
            className={styles.join}
            value={group.join}
            onChange={(event) => onChange({ ...group, join: event.target.value as Join })}
          >
            <option value="and">All of these (AND)</option>
            <option value="or">Any of these (OR)</option>
            {isRule && <option value="xor">An odd number (XOR)</option>}
          </Select>
          <Checkbox label="NOT" checked={group.not} onChange={() => onChange({ ...group, not: !group.not })} />
          {depth > 0 && (
            <IconButton icon={X} label="Remove group" className={styles.end} onClick={() => setItems([])} />
          )}
        </div>
      )}
      <div ref={list} className={styles.items}>
        {group.items.map((item, index) => {
          const shared = { fields, isRule, onChange: (next: Condition) => setItem(index, next) };
          return isGroup(item) ? (
            <Tests key={index} label={`Group ${index + 1}`} group={item} depth={depth + 1} {...shared} />
          ) : (
            <TestRow
              key={index}
              id={index === 0 ? id : undefined}
              label={`Test ${index + 1}`}
              row={item}
              onRemove={() => setAndFocus(group.items.toSpliced(index, 1), index - 1)}
              {...shared}
            />
          );
        })}
      </div>
      <div className={styles.buttons}>
        <Button look="quiet" icon={Plus} onClick={() => add(BLANK)}>
          Add test
        </Button>
        {depth < MAX_NEW_DEPTH && (
          <Button look="quiet" icon={Plus} onClick={() => add({ ...EMPTY, join: group.join === "and" ? "or" : "and" })}>
            Add group
          </Button>
        )}
        {action}
      </div>
    </div>
  );
}
