// Short messages in the corner of the window.

import { X } from "lucide-react";
import type { ReactNode } from "react";
import { create } from "zustand";
import { Button } from "./Button";
import { ErrorNotice, Notice, Prose, type Tone } from "./text";
import styles from "./toasts.module.css";

const useToasts = create<{ shown: { id: string; content: ReactNode }[] }>(() => ({ shown: [] }));

const dismiss = (id: string): void =>
  useToasts.setState(({ shown }) => ({ shown: shown.filter((to) => to.id !== id) }));

function show(content: ReactNode, seconds: number): void {
  const id = crypto.randomUUID();
  useToasts.setState(({ shown }) => ({ shown: [...shown.slice(-3), { id, content }] }));
  setTimeout(() => dismiss(id), seconds * 1000);
}

export function toast(text: string, tone: Tone = "info"): void {
  show(
    <Notice tone={tone}>
      <Prose text={text} />
    </Notice>,
    4,
  );
}

/** Does what the user has asked for, and shows what it throws. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    show(<ErrorNotice error={error} />, 12);
  }
}

export function Toasts(): ReactNode {
  return (
    <div className={styles.toasts} aria-live="polite">
      {useToasts(({ shown }) => shown).map(({ id, content }) => (
        <div key={id} className={styles.toast}>
          {content}
          <Button look="quiet" icon={X} aria-label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
