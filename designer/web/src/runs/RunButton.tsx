import { ChevronDown, OctagonX, Play, Square } from "lucide-react";
import { useEffect, type MouseEvent, type ReactNode } from "react";
import { activeTab, useTab } from "../state/tabs";
import { Button, IconButton, Tip } from "../ui/Button";
import { Keys } from "../ui/Keys";
import { attempt } from "../ui/toasts";
import { clock } from "./figures";
import { findRun } from "./following";
import styles from "./RunButton.module.css";
import { startRun, stopRun } from "./starting";
import { goesOn, useTabRuns, type OwnRun } from "./store";

/** How long a run gets to stop by itself before the button offers to kill it. */
const GRACE_SECONDS = 1.5;

const FACES = {
  run: { label: "Run", icon: Play, tip: "Run with the last options" },
  stop: { label: "Stop", icon: Square, tip: "Stop the run, and undo what it has not committed" },
  stopping: { label: "Stopping", icon: Square, tip: "The run is undoing what it has not committed" },
  kill: { label: "Kill", icon: OctagonX, tip: "The run does not stop. End it at once, with no clearing up" },
};

function faceOf(latest?: OwnRun): keyof typeof FACES {
  if (!latest || !goesOn(latest.run.status)) return "run";
  if (latest.stoppedAt === undefined) return latest.run.status === "stopping" ? "kill" : "stop";
  return latest.run.seconds - latest.stoppedAt < GRACE_SECONDS ? "stopping" : "kill";
}

/** Run and Stop are one button, so that it keeps the keyboard. */
export function RunButton(): ReactNode {
  const tab = useTab(({ id }) => id);
  const face = useTabRuns(({ latest }) => faceOf(latest));
  const elapsed = useTabRuns(({ latest }) => clock(latest?.run.seconds ?? 0));
  useEffect(() => {
    const active = activeTab();
    if (active) void findRun(active);
  }, [tab]);

  const { label, icon, tip } = FACES[face];
  const look = face === "run" ? "primary" : "danger";
  const press = ({ detail }: MouseEvent): void => {
    // The second half of a double click would undo the first.
    if (detail < 2 && face !== "stopping") void attempt(face === "run" ? () => startRun(false) : stopRun);
  };
  return (
    <div className={styles.pair}>
      <Tip
        text={
          <>
            {tip} {face === "run" && <Keys keys="F9" />}
          </>
        }
      >
        <Button look={look} icon={icon} busy={face === "stopping"} onClick={press}>
          {label}
          {face !== "run" && (
            <span aria-hidden className={styles.elapsed}>
              {elapsed}
            </span>
          )}
        </Button>
      </Tip>
      {face === "run" && (
        <IconButton
          look="primary"
          icon={ChevronDown}
          label="Run options"
          keys="Shift+F9"
          onClick={() => void attempt(() => startRun(true))}
        />
      )}
    </div>
  );
}
