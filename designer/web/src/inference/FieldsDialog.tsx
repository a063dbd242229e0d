import { useCallback, useMemo, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Inferred, Node, OfferedAnswer, OpenQuestion } from "../api/types";
import { useReply } from "../api/useReply";
import type { Tab } from "../state/tabs";
import { Button, Spinner } from "../ui/Button";
import { Checkbox, Input } from "../ui/controls";
import { counted } from "../ui/counts";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/text";
import { Columns } from "./Columns";
import styles from "./FieldsDialog.module.css";
import { changed, fieldsOf, questionKey, textOf, unanswered, UNDECIDED } from "./proposal";
import { Questions, Remarks } from "./Questions";

const SAMPLE_ROWS = 10_000;
const MOST_ROWS = 1_000_000_000;
const TYPING_MS = 250;

export type Proposal = Pick<Node, "type" | "options">;

/** An answer about the file. Its question is kept, since the reader does not ask it again. */
interface Settled {
  question: OpenQuestion;
  answer: OfferedAnswer;
}

interface Props {
  tab: Tab;
  node: Node;
  close: (proposal?: Proposal) => void;
}

export function FieldsDialog({ tab: { document, choices }, node, close }: Props): ReactNode {
  const own = Array.isArray(node.options.fields) ? node.options.fields.length : 0;
  const [size, setSize] = useState(String(SAMPLE_ROWS));
  const [isAll, setAll] = useState(false);
  const [keeps, setKeeps] = useState(own > 0);
  const [settled, setSettled] = useState<Settled[]>([]);
  const [decisions, decide] = useState(UNDECIDED);

  const rows = isAll ? null : Number(size);
  const isValid = rows === null || (/^\d+$/.test(size) && rows <= MOST_ROWS);
  const scan = useCallback(
    (signal: AbortSignal): Promise<Inferred> => {
      const given = changed(node.options, keeps ? {} : { fields: null });
      const options = settled.reduce((before, { answer }) => changed(before, answer.changes), given);
      return call("infer", { document, choices, type: node.type, options, rows }, signal);
    },
    [document, choices, node, keeps, settled, rows],
  );
  const reply = useReply(isValid ? scan : null, size === String(SAMPLE_ROWS) ? 0 : TYPING_MS);
  const { value: found, error, pending } = reply;
  const fields = useMemo(() => (found ? fieldsOf(found, decisions) : []), [found, decisions]);
  const open = found ? unanswered(found, decisions) : [];
  const isReady = found !== undefined && !pending && open.length === 0;

  const earlier = settled.map(({ question }) => question);
  const isNew = (question: OpenQuestion): boolean => !earlier.some((to) => questionKey(to) === questionKey(question));
  const answer = (questions: OpenQuestion[], label: string): void => {
    const answers = new Map([...decisions.answers, ...questions.map((to) => [questionKey(to), label] as const)]);
    decide({ ...decisions, answers });
    const question = questions.find(({ column }) => column === null);
    const chosen = question?.answers.find((offered) => offered.label === label);
    if (!question || !chosen) return;
    // Later answers were given about a file that was read in another way.
    const kept = earlier.includes(question) ? settled.slice(0, earlier.indexOf(question)) : settled;
    setSettled([...kept, { question, answer: chosen }]);
  };
  const questions = [...earlier, ...(found?.questions.filter(isNew) ?? [])];

  return (
    <Dialog
      title={`Get fields from ${textOf(node.options, "path") || "the file"}`}
      width={1040}
      height={720}
      onClose={() => close()}
      onSubmit={() => isReady && close({ type: found.type, options: { ...found.options, fields } })}
      actions={
        <>
          <div className={styles.aside}>
            {own > 0 && (
              <Checkbox
                label={`Keep the ${counted(own, "field")} that the step has`}
                checked={keeps}
                onChange={(event) => setKeeps(event.target.checked)}
              />
            )}
          </div>
          {open.length > 0 && <span className={styles.faint}>{counted(open.length, "question")} to answer</span>}
          <Button onClick={() => close()}>Cancel</Button>
          <Button type="submit" look="primary" disabled={!isReady}>
            Apply
          </Button>
        </>
      }
    >
      <div className={styles.bar}>
        <label className={styles.size}>
          Sample size
          <Input
            inputMode="numeric"
            value={size}
            disabled={isAll}
            aria-invalid={!isValid}
            onChange={(event) => setSize(event.target.value.trim())}
          />
        </label>
        <Checkbox label="Whole file" checked={isAll} onChange={(event) => setAll(event.target.checked)} />
        <span role="status" className={styles.progress}>
          {pending && <Spinner />}
          {!isValid ? "Write a count of rows" : pending ? "Scanning…" : found && scanned(found)}
        </span>
        <dl className={styles.findings}>
          {found?.findings.map(([label, text]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      </div>
      {error !== undefined && !pending && <ErrorNotice error={error} />}
      <div className={styles.notes}>
        <Questions questions={questions} open={open} decisions={decisions} onAnswer={answer} />
        {found && <Remarks found={found} />}
      </div>
      {found && (
        <div className={styles.columns} aria-busy={pending}>
          <Columns
            found={found}
            fields={fields}
            onType={(key, type) => decide({ ...decisions, types: new Map([...decisions.types, [key, type]]) })}
          />
        </div>
      )}
    </Dialog>
  );
}

function scanned({ rows, isWhole, columns }: Inferred): string {
  return `${counted(columns.length, "field")} in ${isWhole ? "the file's" : "the first"} ${counted(rows, "row")}`;
}
