// Problems, shown beside what they are about.

import clsx from "clsx";
import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { Prose } from "../ui/text";
import { rowOf } from "./form";
import styles from "./forms.module.css";

const MAX_SHOWN = 4;

/** Whether it only says that an option has not been filled in yet. */
export const isToDo = ({ message }: Problem): boolean => message.startsWith("missing option");

/** Those of the option at `path`. With `calm`, that has no value yet, so they are things to do. */
export function Problems({ problems, path, calm }: { problems: Problem[]; path: string; calm?: boolean }): ReactNode {
  return problems.slice(0, MAX_SHOWN).map((problem, index) => {
    const row = rowOf(problem.key, path);
    const isCalm = calm === true || isToDo(problem);
    return (
      <p key={index} role={isCalm ? "status" : "alert"} className={clsx(styles.problem, isCalm && styles.calm)}>
        {row !== undefined && `Row ${row + 1}: `}
        <Prose text={problem.message} />
        {problem.help && (
          <span>
            <Prose text={problem.help} />
          </span>
        )}
      </p>
    );
  });
}
