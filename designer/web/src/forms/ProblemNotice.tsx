import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { Notice, Prose } from "../ui/text";
import styles from "./Inspector.module.css";

/** A problem that belongs to no one control. With `calm`, it is a thing to do rather than a fault. */
export function ProblemNotice({ problem, calm }: { problem: Problem; calm?: boolean }): ReactNode {
  const { message, help, field, value, file, line } = problem;
  const facts = [
    field !== null && !message.includes(field) && `Field ${field}`,
    value !== null && `Value ${JSON.stringify(value)}`,
    file !== null && (line === null ? file : `${file}, line ${line}`),
  ].filter(Boolean);
  return (
    <Notice tone={calm ? "info" : "danger"}>
      <Prose text={message} />
      {facts.length > 0 && <p className={styles.summary}>{facts.join(" · ")}</p>}
      {help && (
        <p className={styles.summary}>
          <Prose text={help} />
        </p>
      )}
    </Notice>
  );
}
