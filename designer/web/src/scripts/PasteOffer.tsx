// Offers Rhai in place of JavaScript or Java that has been pasted.

import type { EditorView } from "@codemirror/view";
import { useCallback, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Field } from "../api/types";
import { useReply } from "../api/useReply";
import { Button } from "../ui/Button";
import { Prose } from "../ui/text";
import styles from "./CodeEditor.module.css";
import { insert } from "./completion";
import type { CodeProps, Pasted } from "./useEditor";

/** Signs of another language. Without one, a text that nothing reads is likelier a piece of Rhai. */
const FOREIGN = /\b(var|function|new|typeof)\s|[=!]==|\bnull\b|\bMath\.|\.(equals|[a-z]+[A-Z]\w*)\(|\s\?\s.*:/;

interface Props {
  code: CodeProps;
  view: EditorView;
  pasted: Pasted;
  onDone: () => void;
}

export function PasteOffer({ code, view, pasted, onDone }: Props): ReactNode {
  const { isCondition = false } = code;
  // Each planning brings a new list of the same fields.
  const fields = JSON.stringify(code.fields ?? []);
  const [chosen, choose] = useState("");
  const { text } = pasted;
  const translate = useCallback(
    (signal: AbortSignal) => call("translate", { text, fields: JSON.parse(fields) as Field[], isCondition }, signal),
    [text, fields, isCondition],
  );
  const { value: readings = [], pending } = useReply(code.language === "rhai" ? translate : null);
  const usable = readings.filter(({ rhai }) => rhai !== null);
  const reading = usable.find(({ language }) => language === chosen) ?? usable[0] ?? readings[0];
  if (pending || !reading || (reading.rhai === null && !FOREIGN.test(text))) return null;

  const { language, rhai, refusal } = reading;
  const other = usable.find((another) => another.rhai !== rhai);
  const close = (replacement?: string): void => {
    // The line breaks around the text are the user's layout.
    if (replacement)
      insert(
        view,
        text.replace(/\S(.*\S)?/s, () => replacement),
        0,
        pasted,
      );
    onDone();
    view.focus();
  };
  return (
    <section aria-label="Pasted code" aria-live="polite" className={styles.offer}>
      <p>
        {rhai === null
          ? "This is not Rhai, and cannot be turned into it: "
          : `This reads as ${language}. In Rhai it is:`}
        {refusal && <Prose text={refusal} />}
      </p>
      {rhai !== null && <pre className={styles.result}>{rhai}</pre>}
      <footer>
        {rhai !== null && (
          <Button look="primary" onClick={() => close(rhai)}>
            Turn into Rhai
          </Button>
        )}
        <Button onClick={() => close()}>Keep as it is</Button>
        {other && (
          <Button look="quiet" onClick={() => choose(other.language)}>
            Read as {other.language}
          </Button>
        )}
      </footer>
    </section>
  );
}
