// What the sample cannot tell, and what the user should know of it.

import { Info } from "lucide-react";
import { useId, type ReactNode } from "react";
import type { Inferred, OpenQuestion } from "../api/types";
import { Button } from "../ui/Button";
import { Prose } from "../ui/text";
import styles from "./FieldsDialog.module.css";
import { AS_TEXT, questionKey, textOf, type Decisions } from "./proposal";

interface Props {
  questions: OpenQuestion[];
  /** Those that still need an answer. */
  open: OpenQuestion[];
  decisions: Decisions;
  onAnswer: (questions: OpenQuestion[], label: string) => void;
}

/** Questions with the same answers to choose from are of one kind. */
const kindOf = ({ answers }: OpenQuestion): string => answers.map(({ label }) => label).join();

export function Questions({ questions, open, decisions, onAnswer }: Props): ReactNode {
  const id = useId();
  const waiting = new Set(open);
  const byKind = Map.groupBy(open, kindOf);
  return questions.map((question, index) => {
    const isAboutFile = question.column === null;
    const chosen = decisions.answers.get(questionKey(question)) ?? (isAboutFile ? question.answers[0]?.label : null);
    const answers = isAboutFile ? question.answers : [...question.answers, { label: AS_TEXT, example: "" }];
    const alike = (!waiting.has(question) && byKind.get(kindOf(question))) || [];
    return (
      <div
        key={questionKey(question)}
        role="radiogroup"
        aria-labelledby={`${id}-${index}`}
        className={styles.question}
        data-open={waiting.has(question)}
      >
        <p id={`${id}-${index}`}>
          <Prose text={question.text} />
        </p>
        <div className={styles.answers}>
          {answers.map(({ label, example }) => (
            <label key={label}>
              <input
                type="radio"
                name={`${id}-${index}`}
                checked={label === chosen}
                onChange={() => onAnswer([question], label)}
              />
              <span>
                <Prose text={label} />
              </span>
              <span className={styles.faint}>
                <Prose text={example} />
              </span>
            </label>
          ))}
          {chosen && alike.length > 0 && (
            <Button look="quiet" onClick={() => onAnswer(alike, chosen)}>
              Same for {alike.length} more
            </Button>
          )}
        </div>
      </div>
    );
  });
}

export function Remarks({ found: { remarks, columns } }: { found: Inferred }): ReactNode {
  const all = [
    ...remarks.map((remark) => ({ name: undefined, remark })),
    ...columns.flatMap(({ field, remark }) => (remark === null ? [] : [{ name: textOf(field, "name"), remark }])),
  ];
  return (
    all.length > 0 && (
      <ul aria-label="Remarks" className={styles.remarks}>
        {all.map(({ name, remark }, index) => (
          <li key={index}>
            <Info aria-hidden />
            {name !== undefined && <b>{name}</b>}
            <span>
              <Prose text={remark} />
            </span>
          </li>
        ))}
      </ul>
    )
  );
}
