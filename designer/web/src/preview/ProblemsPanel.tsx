// What stopped the last run, and what planning finds.

import { CircleCheck, DatabaseZap } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Problem } from "../api/types";
import { useRunProblems } from "../runs/state";
import { analyse, useAnalysis } from "../state/analysis";
import { Button } from "../ui/Button";
import { counted } from "../ui/counts";
import { Empty } from "../ui/text";
import { attempt } from "../ui/toasts";
import { ProblemItem } from "./ProblemItem";
import styles from "./ProblemsPanel.module.css";

/** A run that fails in planning has met the same problems, which are listed once. */
function useProblems(): { ofRun: Problem[]; ofPlan: Problem[] } {
  const [ran, { problems: ofPlan }] = [useRunProblems(), useAnalysis()];
  return useMemo(() => {
    const isPlanned = (one: Problem): boolean =>
      ofPlan.some((to) => to.node === one.node && to.message === one.message);
    return { ofRun: ran.filter((problem) => !isPlanned(problem)), ofPlan };
  }, [ran, ofPlan]);
}

export function useProblemCount(): number {
  const { ofRun, ofPlan } = useProblems();
  return ofRun.length + ofPlan.length;
}

export function ProblemsPanel(): ReactNode {
  const { ofRun, ofPlan } = useProblems();
  const waiting = Object.values(useAnalysis().nodes).filter((facts) => facts.needsFetch).length;
  if (ofRun.length + ofPlan.length > 0) {
    return (
      <div className={styles.panel}>
        <Group title="In the last run" problems={ofRun} />
        <Group title="Before any row flows" problems={ofPlan} />
      </div>
    );
  }
  if (waiting === 0) return <Empty icon={CircleCheck} title="No problems" />;
  return (
    <Empty icon={DatabaseZap} title="No problems so far">
      <p>{counted(waiting, "step")} cannot be checked without a database, or a file outside the folder.</p>
      <FetchFields />
    </Empty>
  );
}

/** The button with which the user lets planning reach databases. */
export function FetchFields(): ReactNode {
  const [busy, setBusy] = useState(false);
  const fetchFields = async (): Promise<void> => {
    setBusy(true);
    await attempt(() => analyse(true));
    setBusy(false);
  };
  return (
    <Button busy={busy} onClick={() => void fetchFields()}>
      Fetch fields
    </Button>
  );
}

function Group({ title, problems }: { title: string; problems: Problem[] }): ReactNode {
  return (
    problems.length > 0 && (
      <>
        <h3>{title}</h3>
        <ul aria-label={title}>
          {problems.map((problem, index) => (
            <ProblemItem key={index} problem={problem} />
          ))}
        </ul>
      </>
    )
  );
}
