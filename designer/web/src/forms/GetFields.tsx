// Fills a list with the fields that come in, or with those of the step's file.

import { ListPlus } from "lucide-react";
import type { ReactNode } from "react";
import type { Field } from "../api/types";
import { getFieldsFromFile } from "../inference/getFields";
import { analyse, currentAnalysis, factsOf } from "../state/analysis";
import { Button } from "../ui/Button";
import { counted } from "../ui/counts";
import { ask } from "../ui/Dialog";
import { attempt, toast } from "../ui/toasts";
import type { Column } from "./columns";
import type { GridProps } from "./EditGrid";
import { fieldsFor, namesField, useForm } from "./form";
import type { Shape } from "./shape";
import { textOf } from "./values";

type Rows = Pick<GridProps, "rows" | "change">;

/** `column` is the first of the grid. */
export function GetFields({ list, column, ...grid }: Rows & { list: Shape; column?: Column }): ReactNode {
  const { node, canInfer } = useForm();
  const button = (action: () => unknown): ReactNode => (
    <Button look="quiet" icon={ListPlus} onClick={() => void attempt(action)}>
      Get fields
    </Button>
  );
  if (node === undefined) return null;
  if (list.hint === "inferred" && canInfer) return button(() => getFieldsFromFile(node));
  return column && namesField(column.shape) ? button(() => fill(node, column, grid)) : null;
}

async function incoming(node: string, shape: Shape): Promise<Field[]> {
  const known = fieldsFor(factsOf(await analyse(), node), shape);
  const waits = known.length === 0 && Object.values(currentAnalysis().nodes).some(({ needsFetch }) => needsFetch);
  return waits ? fieldsFor(factsOf(await analyse(true), node), shape) : known;
}

async function fill(node: string, column: Column, { rows, change }: Rows): Promise<void> {
  const names = (await incoming(node, column.shape)).map(({ name }) => name);
  if (names.length === 0) return toast("No fields come in yet. Draw a hop to this step, and mend the steps before it.");
  // Steps find a field in any letter case.
  const listed = new Map(rows.map((row) => [textOf(column.read(row)).toLowerCase(), row]));
  const fresh = names.filter((name) => !listed.has(name.toLowerCase()));
  const question = `The list has ${counted(rows.length, "row")}. It lacks ${fresh.length} of the ${counted(names.length, "incoming field")}.`;
  const answers = fresh.length > 0 ? ["Replace all", "Add new"] : ["Replace all"];
  const answer = rows.length === 0 ? "Add new" : await ask("Get fields", question, answers);
  const rowOf = (name: string): GridProps["rows"][number] =>
    listed.get(name.toLowerCase()) ?? column.write(undefined, name);
  if (answer === "Add new") change((old) => [...old, ...fresh.map(rowOf)]);
  if (answer === "Replace all") change(() => names.map(rowOf));
}
