// The control of a value that no other can show in full.

import { useState, type ReactNode } from "react";
import type { JsonValue } from "../api/types";
import { TextArea } from "../ui/controls";
import type { Slot } from "./form";
import styles from "./forms.module.css";
import { isSet, same, type Value } from "./values";

export function JsonControl({ id, path, label, value, change }: Slot & { id: string }): ReactNode {
  const [draft, setDraft] = useState<{ text: string; value: Value; broken?: boolean }>();
  const shown = draft && same(draft.value, value) ? draft : undefined;
  const typed = (text: string): void => {
    try {
      const next = text.trim() === "" ? undefined : (JSON.parse(text) as JsonValue);
      setDraft({ text, value: next });
      change(() => next, path);
    } catch {
      setDraft({ text, value, broken: true });
    }
  };
  return (
    <>
      <TextArea
        id={id}
        aria-label={`${label}, as JSON`}
        aria-invalid={shown?.broken}
        className={styles.json}
        spellCheck={false}
        placeholder="JSON"
        value={shown?.text ?? (isSet(value) ? JSON.stringify(value, null, 2) : "")}
        onChange={({ target }) => typed(target.value)}
      />
      {shown?.broken && <p className={styles.problem}>This is not JSON yet, so the option keeps its last value.</p>}
    </>
  );
}
