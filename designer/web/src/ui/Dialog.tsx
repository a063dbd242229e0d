// Dialogs. Any code can show one, and await its answer.

import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { Fragment, useState, type ReactNode } from "react";
import { create } from "zustand";
import { Button } from "./Button";
import styles from "./Dialog.module.css";

const useDialogs = create<{ open: { id: string; content: ReactNode; close: () => void }[] }>(() => ({ open: [] }));

export const isDialogOpen = (): boolean => useDialogs.getState().open.length > 0;

/** For when one of them cannot be drawn. They give no answer. */
export const closeDialogs = (): void => useDialogs.getState().open.forEach(({ close }) => close());

/** Shows the `Dialog` that `render` makes, above any others, until it calls `close` with or without an answer. */
export function showDialog<T = never>(render: (close: (answer?: T) => void) => ReactNode): Promise<T | undefined> {
  return new Promise((resolve) => {
    const id = crypto.randomUUID();
    const close = (answer?: T): void => {
      useDialogs.setState(({ open }) => ({ open: open.filter((dialog) => dialog.id !== id) }));
      resolve(answer);
    };
    const content = render(close);
    useDialogs.setState(({ open }) => ({ open: [...open, { id, content, close }] }));
  });
}

export function Dialogs(): ReactNode {
  return useDialogs(({ open }) => open).map(({ id, content }) => <Fragment key={id}>{content}</Fragment>);
}

interface DialogProps {
  title: string;
  width?: number;
  /** A fixed height, for content that scrolls by itself. */
  height?: number;
  /** The buttons at the foot. One with `type="submit"` is what Enter presses. */
  actions?: ReactNode;
  onSubmit?: () => unknown;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ title, width = 480, height, actions, onSubmit, onClose, children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={() => onClose()}>
      <Radix.Portal>
        <Radix.Overlay className={styles.veil} />
        <Radix.Content
          asChild
          aria-describedby={undefined}
          onInteractOutside={(event) => event.preventDefault()}
          onCloseAutoFocus={() => document.activeElement === document.body && (opener as HTMLElement | null)?.focus()}
        >
          <form
            className={styles.dialog}
            style={{ width, height }}
            onSubmit={(event) => {
              event.preventDefault();
              onSubmit?.();
            }}
          >
            <Radix.Title className={styles.title}>{title}</Radix.Title>
            <div className={styles.body}>{children}</div>
            {actions && <footer className={styles.actions}>{actions}</footer>}
            <Button
              look="quiet"
              icon={X}
              aria-label="Close dialog"
              className={styles.close}
              onClick={() => onClose()}
            />
          </form>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Asks a question with the given answers, of which the last is the usual one. Undefined means Cancel. */
export function ask<T extends string>(title: string, question: ReactNode, answers: T[]): Promise<T | undefined> {
  return showDialog<T>((close) => (
    <Dialog
      title={title}
      onClose={close}
      actions={
        <>
          <Button onClick={() => close()}>Cancel</Button>
          {answers.map((answer) => {
            const usual = answer === answers.at(-1);
            return (
              <Button key={answer} look={usual ? "primary" : "plain"} autoFocus={usual} onClick={() => close(answer)}>
                {answer}
              </Button>
            );
          })}
        </>
      }
    >
      <div>{question}</div>
    </Dialog>
  ));
}
