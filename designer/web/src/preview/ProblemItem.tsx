// One problem: the step, the cause, what to do, and the row at fault.

import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { useTab } from "../state/tabs";
import { inspect } from "../state/view";
import { Prose } from "../ui/text";
import styles from "./ProblemItem.module.css";
import { Value } from "./RowGrid";

export function ProblemItem({ problem }: { problem: Problem }): ReactNode {
  const { message, help, key, field, value, file, line, row } = problem;
  const node = useTab(({ document }) => document.drawing.nodes.find(({ id }) => id === problem.node));
  const facts = Object.entries({
    Field: field,
    Value: value === null ? null : JSON.stringify(value),
    File: file,
    Line: line,
  }).filter(([, fact]) => fact !== null);
  return (
    <li className={styles.problem}>
      <CircleAlert aria-hidden />
      <div>
        <p className={styles.message}>
          {node && (
            <button type="button" className={styles.step} onClick={() => inspect(node.id, key)}>
              {node.name}
              {key && <span> › {key}</span>}
            </button>
          )}{" "}
          <Prose text={message} />
        </p>
        {help && (
          <p className={styles.help}>
            <Prose text={help} />
          </p>
        )}
        {facts.length > 0 && (
          <dl className={styles.facts}>
            {facts.map(([name, fact]) => (
              <div key={name}>
                <dt>{name}</dt> <dd>{fact}</dd>
              </div>
            ))}
          </dl>
        )}
        {row.length > 0 && (
          <div className={styles.row}>
            <table aria-label="The row at fault">
              <tbody>
                <tr>
                  {row.map(([name], index) => (
                    <th key={index}>{name}</th>
                  ))}
                </tr>
                <tr>
                  {row.map(([name, cell], index) => (
                    <td key={index} className={name === field ? styles.fault : undefined}>
                      <Value value={cell} />
                    </td>
                  ))}
                </tr>
              </tbody>
            </table>
          </div>
        )}
      </div>
    </li>
  );
}
