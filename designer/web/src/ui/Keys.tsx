import type { ReactNode } from "react";
import styles from "./text.module.css";

export const IS_MAC = navigator.platform.startsWith("Mac");

export const spokenKeys = (keys: string): string =>
  keys
    .replace("Mod", IS_MAC ? "⌘" : "Ctrl")
    .replace("Arrow", "")
    .replace(/\+(?=.)/g, " ");

/** Shows keys that are spelt as a command's, such as `Shift+Mod+Z`. */
export function Keys({ keys }: { keys: string }): ReactNode {
  return (
    <kbd className={styles.keys} aria-hidden>
      {spokenKeys(keys)}
    </kbd>
  );
}
