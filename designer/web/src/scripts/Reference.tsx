// The tree of fields, variables and functions beside the large editor.

import { ChevronDown, ChevronRight } from "lucide-react";
import { useEffect, useId, useState, type KeyboardEvent, type ReactNode } from "react";
import type { Field, ScriptFunction } from "../api/types";
import { useReply } from "../api/useReply";
import { Input } from "../ui/controls";
import { ErrorNotice, Prose } from "../ui/text";
import { variableNames } from "./completion";
import { callOf, describe, loadFunctions } from "./functions";
import type { Language } from "./languages";
import styles from "./Reference.module.css";
import { isIdentifier, quote, variable } from "./spelling";

interface Item {
  group: string;
  name: string;
  detail?: string;
  /** What it inserts, and how far before the end of that the cursor goes. */
  text: string;
  back: number;
  called?: ScriptFunction;
}

/** A group's heading, or one of its items. */
interface Line {
  group: string;
  item?: Item;
}

function itemsOf(language: Language, fields: Field[], functions: ScriptFunction[]): Item[] {
  const isRhai = language === "rhai";
  const isScript = language !== "sql" && language !== "text";
  const reading = (name: string): string =>
    isRhai ? `param(${quote(name)})` : language === "javascript" ? `getVariable(${quote(name)}, "")` : `\${${name}}`;
  const reachable = fields.filter(({ name }) => isRhai || !isScript || isIdentifier(name));
  return [
    ...reachable.map(({ name, type }) => ({
      group: "Fields",
      name,
      detail: type,
      text: isRhai ? variable(name) : name,
      back: 0,
    })),
    ...variableNames().map((name) => ({ group: "Variables", name, text: reading(name), back: 0 })),
    ...functions.map((called) => ({ group: called.group, name: called.name, called, ...callOf(called, false) })),
  ];
}

/** The lower, the better it fits. */
function rank({ name, called }: Item, word: string): number {
  const names = [name, ...(called?.knownAs ?? [])].map((known) => known.toLowerCase());
  const ways = [
    name.toLowerCase() === word,
    names.includes(word),
    names[0]?.includes(word),
    called?.about.toLowerCase().includes(word),
  ];
  return ways.findIndex(Boolean);
}

function linesOf(items: Item[], word: string, open: string[]): Line[] {
  const found = word
    ? items.filter((item) => rank(item, word) >= 0).sort((one, other) => rank(one, word) - rank(other, word))
    : items;
  return [...Map.groupBy(found, ({ group }) => group)].flatMap(([group, members]) => [
    { group },
    ...(word || open.includes(group) ? members.map((item) => ({ group, item })) : []),
  ]);
}

interface Props {
  language: Language;
  fields: Field[];
  onInsert: (text: string, back: number) => void;
}

export function Reference({ language, fields, onInsert }: Props): ReactNode {
  const id = useId();
  const { value: functions = [], error } = useReply(language === "rhai" ? loadFunctions : null);
  const [query, setQuery] = useState("");
  const [open, setOpen] = useState(["Fields"]);
  const [active, setActive] = useState(1);
  const word = query.trim().toLowerCase();
  const lines = linesOf(itemsOf(language, fields, functions), word, open);
  const current = lines[active];
  const isOpen = (group: string): boolean => word !== "" || open.includes(group);
  useEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [id, active]);

  const setGroup = (group: string, opens: boolean): void =>
    setOpen([...open.filter((other) => other !== group), ...(opens ? [group] : [])]);
  const choose = ({ group, item }: Line): void =>
    item ? onInsert(item.text, item.back) : setGroup(group, !open.includes(group));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "ArrowDown") setActive(Math.min(active + 1, lines.length - 1));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && current) choose(current);
    else if (/^Arrow(Left|Right)$/.test(event.key) && current && !word) {
      setGroup(current.group, event.key === "ArrowRight");
      setActive(lines.findIndex(({ group }) => group === current.group));
    } else return;
    event.preventDefault();
  };
  return (
    <div className={styles.reference} onKeyDown={onKeyDown}>
      <Input
        type="search"
        aria-label="Search fields and functions"
        aria-controls={id}
        aria-activedescendant={current && `${id}-${active}`}
        placeholder="Search fields and functions"
        value={query}
        onChange={(event) => {
          setQuery(event.target.value);
          setActive(1);
        }}
      />
      {error !== undefined && <ErrorNotice error={error} />}
      <div
        id={id}
        role="tree"
        tabIndex={0}
        aria-label="Fields and functions"
        aria-activedescendant={current && `${id}-${active}`}
        className={styles.tree}
      >
        {lines.map((line, index) => (
          <div
            key={index}
            id={`${id}-${index}`}
            role="treeitem"
            aria-label={line.item?.name ?? line.group}
            aria-level={line.item ? 2 : 1}
            aria-expanded={line.item ? undefined : isOpen(line.group)}
            aria-selected={index === active}
            onPointerMove={() => setActive(index)}
            onClick={() => choose(line)}
          >
            {!line.item && (isOpen(line.group) ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />)}
            <span>{line.item?.name ?? line.group}</span>
            <small>{line.item?.detail}</small>
          </div>
        ))}
        {lines.length === 0 && <p>Nothing fits.</p>}
      </div>
      <div className={styles.about} role="note" aria-label="Description">
        {current?.item?.called ? <About called={current.item.called} /> : <code>{current?.item?.text}</code>}
      </div>
    </div>
  );
}

function About({ called }: { called: ScriptFunction }): ReactNode {
  const { signature, summary } = describe(called);
  return (
    <>
      <code>{signature}</code>
      <p>
        <Prose text={summary} />
      </p>
      {called.examples.map(([expression, result]) => (
        <pre key={expression}>
          {expression} <span>→ {result}</span>
        </pre>
      ))}
      <small>{called.forms.join("\n").replaceAll("->", "→")}</small>
    </>
  );
}
