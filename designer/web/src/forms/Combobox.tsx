// A box of one line, with a list of suggestions and of the variables that can follow `${`.

import clsx from "clsx";
import { Popover } from "radix-ui";
import { useId, useRef, useState, type ComponentProps, type KeyboardEvent, type ReactNode } from "react";
import { TypeMark } from "../preview/TypeMark";
import { Input } from "../ui/controls";
import { Prose } from "../ui/text";
import styles from "./Combobox.module.css";
import { spell } from "./spelling";
import { matching, type Suggestion } from "./suggestions";

/** More are reached by typing. */
const MAX_LISTED = 200;

interface ComboboxProps extends Omit<ComponentProps<"input">, "value"> {
  text: string;
  suggestions: Suggestion[];
  variables: string[];
  /** Only a suggestion will do, so Enter and Tab take the best match. */
  closed: boolean;
  /** The arrow keys are a grid's while the list is shut. */
  inGrid?: boolean;
  onType: (text: string) => void;
  onPick: (value: string) => void;
  onLeave: () => void;
}

/** The open list: the text that narrows it, the place of a variable's name in the box, and the marked line. */
interface Search {
  typed: string;
  variable?: [number, number];
  at: number;
}

export function Combobox(props: ComboboxProps): ReactNode {
  const { text, suggestions, variables, closed, inGrid, onType, onPick, onLeave, className, ...rest } = props;
  const list = useId();
  const box = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState<Search>();
  const offered = search?.variable ? variables.map((value) => ({ value })) : suggestions;
  const found = search ? (search.typed ? matching(offered, search.typed) : offered).slice(0, MAX_LISTED) : [];
  const marked = search && found[search.at];
  const isOpen = found.length > 0;

  const openAll = (): void => setSearch({ typed: "", at: suggestions.findIndex((to) => spell(to.value) === text) });

  const typed = ({ value, selectionStart }: HTMLInputElement): void => {
    onType(value);
    const caret = selectionStart ?? value.length;
    const name = /\$\{([^${}]*)$/.exec(value.slice(0, caret))?.[1];
    if (name === undefined) return setSearch({ typed: value, at: closed && value ? 0 : -1 });
    const end = caret + (/^[^${}]*\}/.exec(value.slice(caret))?.[0].length ?? 0);
    setSearch({ typed: name, variable: [caret - name.length, end], at: 0 });
  };

  const pick = ({ value }: Suggestion): void => {
    if (search?.variable && box.current) {
      box.current.setRangeText(`${value}}`, ...search.variable, "end");
      onType(box.current.value);
    } else {
      onPick(value);
    }
    setSearch(undefined);
  };

  const pressed = (event: KeyboardEvent): void => {
    const step = event.altKey ? 0 : Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (event.nativeEvent.isComposing) return;
    if (search && isOpen && step !== 0) {
      setSearch({ ...search, at: (Math.max(search.at, -Math.max(step, 0)) + step + found.length) % found.length });
    } else if (marked && (event.key === "Enter" || event.key === "Tab")) {
      pick(marked);
      if (event.key === "Tab" && !search.variable) return;
    } else if ((event.key === " " && event.ctrlKey) || (step > 0 && !inGrid)) {
      openAll();
    } else {
      if (event.key === "Enter") setSearch(undefined);
      return;
    }
    event.preventDefault();
  };

  const hasList = isOpen || suggestions.length > 0;
  return (
    <>
      <Input
        {...rest}
        ref={box}
        value={text}
        className={clsx(className, suggestions.length > 1 && styles.listed)}
        role={hasList ? "combobox" : undefined}
        aria-expanded={hasList ? isOpen : undefined}
        aria-controls={isOpen ? list : undefined}
        aria-activedescendant={marked && `${list}-${search.at}`}
        onChange={({ target }) => typed(target)}
        onKeyDown={pressed}
        onClick={({ currentTarget }) => {
          if (closed) currentTarget.select();
          if (isOpen) setSearch(undefined);
          else if (suggestions.length > 0) openAll();
        }}
        onBlur={() => {
          setSearch(undefined);
          onLeave();
        }}
      />
      {isOpen && (
        <Popover.Root open>
          <Popover.Anchor virtualRef={box as { current: HTMLInputElement }} />
          <Popover.Portal>
            <Popover.Content
              id={list}
              role="listbox"
              aria-label="Suggestions"
              className={styles.list}
              align="start"
              sideOffset={3}
              collisionPadding={8}
              hideWhenDetached
              onOpenAutoFocus={(event) => event.preventDefault()}
              onCloseAutoFocus={(event) => event.preventDefault()}
              onEscapeKeyDown={() => setSearch(undefined)}
              onMouseDown={(event) => event.preventDefault()}
              // A dialog lets nothing outside it scroll.
              onWheel={(event) => event.stopPropagation()}
            >
              {found.map((one, index) => (
                <Line key={index} id={`${list}-${index}`} marked={one === marked} onClick={() => pick(one)} {...one} />
              ))}
            </Popover.Content>
          </Popover.Portal>
        </Popover.Root>
      )}
    </>
  );
}

const keepInView = (line: HTMLElement | null): void =>
  void (line && requestAnimationFrame(() => line.scrollIntoView({ block: "nearest" })));

function Line(props: Suggestion & { id: string; marked: boolean; onClick: () => void }): ReactNode {
  const { id, marked, onClick, value, title = spell(value), about, type } = props;
  return (
    <div id={id} role="option" aria-selected={marked} ref={marked ? keepInView : null} onClick={onClick}>
      {type && <TypeMark type={type} />}
      <span>{title}</span>
      {about && (
        <small title={about}>
          <Prose text={about} />
        </small>
      )}
    </div>
  );
}
