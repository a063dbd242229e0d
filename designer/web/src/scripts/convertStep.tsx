import { call } from "../api/client";
import { currentAnalysis, factsOf } from "../state/analysis";
import { typeOf } from "../state/catalog";
import { activeTab, editNode } from "../state/tabs";
import { ask } from "../ui/Dialog";
import styles from "./CodeEditor.module.css";

/** Shows the Rhai that `samovar convert` would write for a step, and offers to put it in the step's place. */
export async function convertStep(id: string): Promise<void> {
  const tab = activeTab();
  const node = tab?.document.drawing.nodes.find((known) => known.id === id);
  if (!node) return;
  const fields = factsOf(currentAnalysis(), id)?.inputs.from ?? [];
  const { type, options } = await call("equivalent", { type: node.type, options: node.options, fields });
  const written = Object.entries(options).filter(
    ([key, text]) => typeof text === "string" && text !== node.options[key],
  );
  const question = (
    <div className={styles.editor}>
      <p>It becomes a {typeOf("transformation", type)?.title ?? type} step that gives the same rows.</p>
      <pre className={styles.result}>{written.map(([, text]) => String(text)).join("\n")}</pre>
    </div>
  );
  const answer = await ask(`Turn ${node.name} into Rhai`, question, ["Turn into Rhai"]);
  if (answer && activeTab()?.id === tab?.id) editNode(id, (step) => Object.assign(step, { type, options }));
}
