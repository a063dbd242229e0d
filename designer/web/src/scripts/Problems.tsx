import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { Prose } from "../ui/text";
import styles from "./CodeEditor.module.css";

/** What is wrong with a script or a condition, below its editor. */
export function Problems({ problems = [] }: { problems?: Problem[] }): ReactNode {
  if (problems.length === 0) return null;
  return (
    <div role="alert" className={styles.problems}>
      {problems.map(({ message, help, field }, index) => (
        <p key={index}>
          <Prose text={field === null ? message : `field \`${field}\`: ${message}`} />
          {help && (
            <span>
              <Prose text={help} />
            </span>
          )}
        </p>
      ))}
    </div>
  );
}
