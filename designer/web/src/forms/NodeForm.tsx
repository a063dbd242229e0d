// The form of a step or an entry: what is wrong with it, the options of its type, and those that all have.

import { useRef, type ReactNode } from "react";
import type { Node } from "../api/types";
import { useRunProblems } from "../runs/state";
import { factsOf, useAnalysis } from "../state/analysis";
import { catalog, typeOf } from "../state/catalog";
import { activeTab, editNode, useTab } from "../state/tabs";
import { Prose } from "../ui/text";
import { FormContext, isWithin, type Form } from "./form";
import styles from "./Inspector.module.css";
import { NodeHeader } from "./NodeHeader";
import { Options } from "./Options";
import { ProblemNotice } from "./ProblemNotice";
import { isToDo } from "./Problems";
import { asLines, shapeOf } from "./shape";
import { useFocusRequest } from "./useFocusRequest";
import { isSet, tableOf, textOf, valueAt, withKey, type Change } from "./values";

/** The shared keys that the canvas edits. */
const DRAWN = ["type", "from", "disabled-from", "after", "on-success", "on-failure", "always", "disabled-hops"];
const SHARED_FIRST = ["description", "disabled"];

export function NodeForm({ tab, node }: { tab: string; node: Node }): ReactNode {
  const kind = useTab(({ document }) => document.drawing.kind);
  const analysis = useAnalysis();
  const failures = useRunProblems().filter((problem) => problem.node === node.id);
  const body = useRef<HTMLDivElement>(null);
  const wanted = useFocusRequest(node.id, body);

  const type = typeOf(kind, node.type);
  const own = shapeOf(type?.schema ?? null).options ?? [];
  const { options: ofAll = [] } = shapeOf(kind === "job" ? catalog().entrySchema : catalog().stepSchema);
  const shared = ofAll
    .filter(({ key }) => !DRAWN.includes(key))
    .map((to) => (to.key === "description" ? asLines(to) : to));
  const sharedKeys = shared.map(({ key }) => key);
  const ownKeys = [...own.map(({ key }) => key), ...Object.keys(node.options)].filter((to) => !sharedKeys.includes(to));

  const problems = analysis.problems.filter((problem) => problem.node === node.id);
  const isUnfinished = own.some(({ key, required }) => required && !isSet(valueAt(node.options, key)));
  const unplaced = problems.filter(
    (problem) =>
      ![...ownKeys, ...sharedKeys].some((key) => isWithin(problem.key, key)) && !(isUnfinished && isToDo(problem)),
  );
  const facts = factsOf(analysis, node.id);
  const form: Form = {
    node: node.id,
    facts,
    problems: problems.filter((problem) => !(isUnfinished && isToDo(problem) && ownKeys.includes(problem.key ?? ""))),
    variables: analysis.variables,
    wanted,
    encoding: textOf(valueAt(node.options, own.find(({ shape }) => shape.hint === "encoding")?.key ?? "")) || undefined,
    canInfer: type?.infers,
  };

  const change: Change = (update, group) => {
    const open = activeTab();
    const now = open?.id === tab ? open.document.drawing.nodes.find(({ id }) => id === node.id) : undefined;
    if (!now) return;
    const options = tableOf(update(now.options));
    editNode(node.id, (edited) => void (edited.options = options), group && `${node.id} ${group}`);
  };
  // The order in which rows are dealt out is the canvas's to show.
  const sharedValue = Array.isArray(node.options.distribute) ? withKey(node.options, "distribute", true) : node.options;
  const isFresh = type !== undefined && Object.keys(node.options).length === 0;

  return (
    <div className={styles.inspector}>
      <NodeHeader tab={tab} kind={kind} node={node} type={type} />
      <FormContext value={form}>
        <div ref={body} className={styles.body}>
          <div className={styles.section}>
            {type?.summary && (
              <p className={styles.summary}>
                <Prose text={type.summary} />
              </p>
            )}
            {failures.map((problem, index) => (
              <ProblemNotice key={index} problem={problem} />
            ))}
            {ownKeys.length > 0 && (
              <Options path="" options={own} value={node.options} change={change} except={sharedKeys} />
            )}
            {facts?.remarks.map((remark, index) => (
              <p key={index} className={styles.summary}>
                <Prose text={remark} />
              </p>
            ))}
          </div>
          <div role="group" aria-label={kind === "job" ? "Entry settings" : "Step settings"} className={styles.section}>
            <Options
              path=""
              options={shared}
              value={sharedValue}
              change={change}
              except={ownKeys}
              first={SHARED_FIRST}
              more="More settings"
            />
          </div>
        </div>
      </FormContext>
      {unplaced.length > 0 && (
        <div className={styles.problems}>
          {unplaced.map((problem, index) => (
            <ProblemNotice key={index} problem={problem} calm={isFresh || isUnfinished} />
          ))}
        </div>
      )}
    </div>
  );
}
