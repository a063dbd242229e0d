// The browser's own controls, in the page's look.

import clsx from "clsx";
import { useId, type ComponentProps, type ReactNode } from "react";
import styles from "./controls.module.css";

export function Input({ className, ...rest }: ComponentProps<"input">): ReactNode {
  return <input autoComplete="off" spellCheck={false} className={clsx(styles.control, className)} {...rest} />;
}

export function TextArea({ className, ...rest }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={clsx(styles.control, styles.area, className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<"select">): ReactNode {
  return <select className={clsx(styles.control, styles.select, className)} {...rest} />;
}

export function Checkbox({ label, ...rest }: ComponentProps<"input"> & { label?: ReactNode }): ReactNode {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

/** A label above the control that `children` makes with the given id, and a hint below it. */
export function Labelled(props: { label: string; hint?: ReactNode; children: (id: string) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className={styles.labelled}>
      <label htmlFor={id}>{props.label}</label>
      {props.children(id)}
      {props.hint && <p>{props.hint}</p>}
    </div>
  );
}
