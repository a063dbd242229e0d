import {
  Check,
  CircleDashed,
  CircleSlash,
  CircleStop,
  CircleX,
  CircleCheck,
  OctagonX,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { RunStatus } from "../api/types";
import { Spinner } from "../ui/Button";
import type { Outcome } from "./branches";
import styles from "./Status.module.css";

const LOOKS: Record<RunStatus | Outcome, [string, LucideIcon | null]> = {
  waiting: ["Waiting", CircleDashed],
  running: ["Running", null],
  stopping: ["Stopping", null],
  succeeded: ["Succeeded", CircleCheck],
  done: ["Done", Check],
  false: ["False", CircleSlash],
  failed: ["Failed", CircleX],
  stopped: ["Stopped", CircleStop],
  killed: ["Killed", OctagonX],
};

/** How a run or a part of it has fared. */
export function Status({ of }: { of: RunStatus | Outcome }): ReactNode {
  const [word, Icon] = LOOKS[of];
  return (
    <span className={styles.status} data-status={of}>
      {Icon ? <Icon aria-hidden /> : <Spinner />}
      {word}
    </span>
  );
}
