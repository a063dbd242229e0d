// The fields that enter and leave a step.

import { CircleAlert, DatabaseZap } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Field } from "../api/types";
import { factsOf, useAnalysis } from "../state/analysis";
import { useDrawing } from "../state/tabs";
import { Dialog, showDialog } from "../ui/Dialog";
import { Grid, type GridColumn } from "../ui/Grid";
import { Tabs } from "../ui/Tabs";
import { Badge, Empty } from "../ui/text";
import { ChangeMark } from "./ChangeMark";
import { Lineage } from "./Lineage";
import { FetchFields } from "./ProblemsPanel";
import styles from "./showFields.module.css";
import { TypeMark, typeTitle } from "./TypeMark";

const COLUMNS: GridColumn[] = [
  { key: "name", header: "Name", width: 240 },
  { key: "type", header: "Type", width: 120 },
  { key: "format", header: "Format", width: 230 },
];

export async function showFields(node: string): Promise<void> {
  await showDialog((close) => <FieldsDialog node={node} close={close} />);
}

function FieldsDialog({ node, close }: { node: string; close: () => void }): ReactNode {
  const facts = factsOf(useAnalysis(), node);
  const name = useDrawing().nodes.find(({ id }) => id === node)?.name;
  const inputs = Object.entries(facts?.inputs ?? {}).map(([key, fields]) => {
    return { title: key === "from" ? "Input" : `Input ${key}`, fields, output: undefined };
  });
  const outputs = (facts?.outputs ?? []).map(({ name: output, fields }) => {
    return { title: output === null ? "Output" : `Output ${output}`, fields, output };
  });
  const streams = [...inputs, ...outputs];
  const [chosen, choose] = useState<string>();
  const stream = streams.find(({ title }) => title === chosen) ?? outputs[0] ?? inputs[0];
  const tabs = streams.map(({ title, fields }) => ({
    value: title,
    title: (
      <>
        {title} <Badge>{fields.length}</Badge>
      </>
    ),
  }));
  return (
    <Dialog title={`Fields of ${name ?? ""}`} width={960} height={540} onClose={close}>
      {stream && (
        <Tabs label="Inputs and outputs" className={styles.frame} tabs={tabs} value={stream.title} onChange={choose}>
          <FieldList key={stream.title} node={node} fields={stream.fields} output={stream.output} />
        </Tabs>
      )}
      {!stream && facts?.needsFetch && (
        <Empty icon={DatabaseZap} title="The fields come from outside the folder">
          <FetchFields />
        </Empty>
      )}
      {!stream && !facts?.needsFetch && (
        <Empty icon={CircleAlert} title="The fields are not known">
          This step, or one before it, has a problem.
        </Empty>
      )}
    </Dialog>
  );
}

/** `output` is undefined for an input, whose fields are traced from the step before. */
function FieldList({ node, fields, output }: { node: string; fields: Field[]; output?: string | null }): ReactNode {
  const [picked, pick] = useState(0);
  const cell = (row: number, column: number): ReactNode => {
    const field = fields[row];
    if (!field) return null;
    if (column === 2) {
      return Object.entries(field.format)
        .map(([key, value]) => (key === "mask" ? String(value) : `${key} ${String(value)}`))
        .join(", ");
    }
    return (
      <span className={styles.line}>
        {column === 1 && <TypeMark type={field.type} />}
        {column === 1 ? typeTitle(field.type) : field.name}
        {column === 0 && output !== undefined && <ChangeMark change={field.change} />}
      </span>
    );
  };
  const traced = output === undefined ? undefined : fields[picked];
  return (
    <div className={styles.list}>
      <Grid
        label="Fields"
        numbered
        columns={COLUMNS}
        rows={fields.length}
        cell={cell}
        onPick={traced && pick}
        rowClass={(row) => (traced && row === picked ? styles.picked : undefined)}
      />
      {traced && (
        <aside>
          <h3>Where {traced.name} comes from</h3>
          <Lineage node={node} output={output ?? null} field={traced.name} />
        </aside>
      )}
    </div>
  );
}
