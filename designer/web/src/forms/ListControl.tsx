// A list as a grid, with the buttons that fill it and that give it more room.

import { Maximize2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { cellColumns, onlyColumn, optionColumn, rowTables, type Column } from "./columns";
import { EditGrid, type GridProps } from "./EditGrid";
import { isWithin, namesField, useEverShown, useForm, type Slot } from "./form";
import styles from "./forms.module.css";
import { GetFields } from "./GetFields";
import { JsonControl } from "./JsonControl";
import { Options } from "./Options";
import { Problems } from "./Problems";
import { everydayKeys, isScalar, kindOf, UNKNOWN, withStrays, type Shape } from "./shape";
import { isDateType } from "./suggestions";
import { isSet, isTable, listOf, textOf, unlessEmpty, valueAt } from "./values";

const FEW_COLUMNS = 3;

export function ListControl(slot: Slot & { id: string }): ReactNode {
  const { path, label, shape, value, change, parent } = slot;
  const { items = UNKNOWN } = shape;
  const rows = listOf(value);
  const grid: Rows = {
    path,
    label,
    rows,
    change: (update, group) => change((old) => unlessEmpty(update(listOf(old))), group),
  };
  const allScalar = (values: JsonValue[], of: Shape): boolean =>
    isScalar(of) && values.every((one) => typeof one !== "object");
  if (items.options && rows.every((row) => isTable(row) || (items.text && typeof row === "string"))) {
    return <TableList grid={grid} list={shape} items={items} />;
  }
  if (items.items && rows.every(Array.isArray) && allScalar(rows.flat(), items.items)) {
    return (
      <Framed grid={grid} list={shape} all={cellColumns(items.items, listOf(valueAt(parent, shape.hintOf)), rows)} />
    );
  }
  if (!allScalar(rows, items)) return <JsonControl {...slot} />;
  return <Framed grid={grid} list={shape} all={[onlyColumn(namesField(items) ? "Field" : "Value", items)]} />;
}

type Rows = Omit<GridProps, "columns">;

function TableList({ grid, list, items }: { grid: Rows; list: Shape; items: Shape }): ReactNode {
  const { wanted, problems } = useForm();
  const { open, close } = rowTables(items);
  const tables = grid.rows.map(open);
  const options = withStrays(items.options ?? [], tables);
  const isCell = (key: string, shape: Shape): boolean =>
    kindOf(shape, undefined) === "scalar" && tables.every((table) => kindOf(shape, valueAt(table, key)) === "scalar");
  const cells = options.filter(({ key, shape }) => isCell(key, shape));
  const named = [wanted, ...problems.map(({ key }) => key)].filter((key) => isWithin(key, grid.path));
  const hasDates = tables.some((table) => isDateType(textOf(table.type)));
  const inUse = cells.filter(
    ({ key, shape }) =>
      key === "type" ||
      (shape.hint === "mask" && hasDates) ||
      named.some((to) => to?.endsWith(`].${key}`)) ||
      tables.some((table) => isSet(valueAt(table, key))),
  );
  const shown = useEverShown([...everydayKeys(cells, FEW_COLUMNS), ...inUse.map(({ key }) => key)]);
  const columns = (isShown: boolean): Column[] =>
    cells.filter(({ key }) => shown.has(key) === isShown).map((option) => optionColumn(option, { open, close }));

  const details = (index: number): ReactNode => (
    <Options
      path={`${grid.path}[${index}]`}
      options={options}
      first={options.map(({ key }) => key)}
      value={tables[index]}
      change={(update, group) =>
        grid.change((rows) => rows.map((row, at) => (at === index ? close(update(open(row))) : row)), group)
      }
    />
  );
  const hasMore = (index: number): boolean => Object.keys(tables[index] ?? {}).some((key) => !shown.has(key));
  const hasDetails = options.some(({ key, shape }) => !shown.has(key) || ["rhai", "java", "sql"].includes(shape.hint));
  return (
    <Framed
      grid={{ ...grid, details: hasDetails ? details : undefined, hasMore }}
      list={list}
      few={columns(true)}
      all={[...columns(true), ...columns(false)]}
    />
  );
}

function Framed(props: { grid: Rows; list: Shape; all: Column[]; few?: Column[] }): ReactNode {
  const { grid, list, all, few = all } = props;
  const [isWide, setWide] = useState(false);
  const problems = useForm().problems.filter(({ key }) => isWithin(key, grid.path));
  const getFields = <GetFields list={list} column={all[0]} {...grid} />;
  return (
    <>
      <EditGrid {...grid} columns={few}>
        {getFields}
        <Button look="quiet" icon={Maximize2} aria-label={`Expand ${grid.label}`} onClick={() => setWide(true)}>
          Expand
        </Button>
      </EditGrid>
      {isWide && (
        <Dialog
          title={grid.label}
          width={Math.min(1400, Math.max(640, 160 + all.length * 150))}
          onClose={() => setWide(false)}
          actions={
            <Button look="primary" onClick={() => setWide(false)}>
              Done
            </Button>
          }
        >
          <div className={styles.option}>
            <EditGrid {...grid} columns={all} wide>
              {getFields}
            </EditGrid>
            <Problems problems={problems} path={grid.path} />
          </div>
        </Dialog>
      )}
    </>
  );
}
