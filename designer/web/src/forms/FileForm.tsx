// The form of a file's own keys: its name, its parameters, its connections and the rest.

import { ListChecks, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { useAnalysis } from "../state/analysis";
import { catalog } from "../state/catalog";
import { activeTab, edit, useDrawing, useTab } from "../state/tabs";
import { Select } from "../ui/controls";
import { Connections } from "./Connections";
import { FormContext, isWithin, type Slot } from "./form";
import styles from "./Inspector.module.css";
import { MapControl } from "./MapControl";
import { OptionRow, Options } from "./Options";
import { PARAMETERS } from "./parameters";
import { ProblemNotice } from "./ProblemNotice";
import { asLines, shapeOf, UNKNOWN } from "./shape";
import { changeOfKey, tableOf, textOf, valueAt, type Change } from "./values";

/** What the canvas shows, and what only saving sets. */
const DRAWN = ["steps", "entries", "canvas", "notes", "format"];
const HEADING = ["name", "description", "extended-description"];
const OWN_CONTROLS = ["params", "connections", "start"];

export function FileForm({ tab }: { tab: string }): ReactNode {
  const { kind, properties, nodes } = useDrawing();
  const file = useTab(({ document }) => document.path.split("/").at(-1));
  const analysis = useAnalysis();
  const isJob = kind === "job";
  const { options = [] } = shapeOf(isJob ? catalog().jobSchema : catalog().transformationSchema);
  const problems = analysis.problems.filter(({ node }) => node === null);
  const keys = [...options.map(({ key }) => key), ...Object.keys(properties)].filter((key) => !DRAWN.includes(key));
  const unplaced = problems.filter((problem) => !keys.some((key) => isWithin(problem.key, key)));

  const change: Change = (update, group) => {
    const open = activeTab();
    if (open?.id !== tab) return;
    const changed = tableOf(update(open.document.drawing.properties));
    edit((drawing) => void (drawing.properties = changed), group);
  };
  const slot = (key: string, label: string): Slot => ({
    path: key,
    label,
    shape: options.find((option) => option.key === key)?.shape ?? UNKNOWN,
    value: valueAt(properties, key),
    change: changeOfKey(change, key),
  });
  const [params, connections] = [slot("params", "Parameters"), slot("connections", "Connections")];
  const start = slot("start", "Start");
  const heading = options
    .filter(({ key }) => HEADING.includes(key))
    .map((to) => (to.key === "name" ? to : asLines(to)));
  const table = { path: "", value: properties, change };

  return (
    <div className={styles.inspector}>
      <header className={styles.header}>
        {isJob ? <ListChecks aria-hidden /> : <Workflow aria-hidden />}
        <div className={styles.names}>
          <h2>{textOf(properties.name) || file}</h2>
          <p>{isJob ? "Job properties" : "Transformation properties"}</p>
        </div>
      </header>
      <FormContext value={{ problems, variables: analysis.variables }}>
        <div className={styles.body}>
          <div className={styles.section}>
            <Options
              {...table}
              options={heading}
              except={Object.keys(properties).filter((to) => !HEADING.includes(to))}
            />
          </div>
          <div className={styles.section}>
            <OptionRow {...params} control={(id) => <MapControl id={id} {...params} spread={PARAMETERS} />} />
            <OptionRow {...connections} control={() => <Connections {...connections} />} />
          </div>
          <div className={styles.section}>
            {isJob && (
              <OptionRow
                {...start}
                control={(id) => (
                  <Select
                    id={id}
                    value={textOf(start.value)}
                    onChange={({ target }) => start.change(() => target.value || undefined)}
                  >
                    <option value="">The first entry</option>
                    {nodes.map((node) => (
                      <option key={node.id} value={node.id}>
                        {node.name}
                      </option>
                    ))}
                  </Select>
                )}
              />
            )}
            <Options
              {...table}
              options={options}
              except={[...DRAWN, ...HEADING, ...OWN_CONTROLS]}
              first={["schedule"]}
            />
          </div>
        </div>
      </FormContext>
      {unplaced.length > 0 && (
        <div className={styles.problems}>
          {unplaced.map((problem, index) => (
            <ProblemNotice key={index} problem={problem} calm={nodes.length === 0} />
          ))}
        </div>
      )}
    </div>
  );
}
