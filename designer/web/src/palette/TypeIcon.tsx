import type { ReactNode } from "react";
import type { Kind } from "../api/types";
import { lookOf } from "./icons";
import styles from "./TypeIcon.module.css";

/** A type's icon on a tile in the colour of its category. */
export function TypeIcon({ kind, type, size = 22 }: { kind: Kind; type: string; size?: number }): ReactNode {
  const { Icon, tint } = lookOf(kind, type);
  return (
    <span className={styles.tile} style={{ width: size, height: size, color: tint }} aria-hidden>
      <Icon />
    </span>
  );
}
