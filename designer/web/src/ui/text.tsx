// Pieces that only show text.

import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { problemOf } from "../state/analysis";
import styles from "./text.module.css";

export type Tone = "info" | "success" | "warning" | "danger";

const ICONS: Record<Tone, LucideIcon> = {
  info: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

/** A text of the engine's, in which what stands between backticks is code. Its first letter becomes a capital. */
export function Prose({ text }: { text: string }): ReactNode {
  const parts = (text.charAt(0).toUpperCase() + text.slice(1)).split(/`([^`]+)`/);
  return parts.map((part, index) =>
    index % 2 ? (
      <code key={index} className={styles.code}>
        {part}
      </code>
    ) : (
      part
    ),
  );
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={clsx(styles.badge, tone && styles[tone])}>{children}</span>;
}

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div role={tone === "danger" ? "alert" : "status"} className={clsx(styles.notice, styles[tone])}>
      <Icon aria-hidden />
      <div>{children}</div>
      {action}
    </div>
  );
}

/** What a call or a command has thrown. */
export function ErrorNotice({ error }: { error: unknown }): ReactNode {
  const { message, help } = problemOf(error);
  return (
    <Notice tone="danger">
      <Prose text={message} />
      {help && (
        <p className={styles.help}>
          <Prose text={help} />
        </p>
      )}
    </Notice>
  );
}

/** Fills a place that has nothing to show, and says what would fill it. */
export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className={styles.empty}>
      <props.icon aria-hidden />
      <h3>{props.title}</h3>
      {props.children}
    </div>
  );
}
