import { Popover as Radix } from "radix-ui";
import type { ReactNode } from "react";
import styles from "./Popover.module.css";

/** Shows `content` beside the button that is its child. The content exists only while it is open. */
export function Popover(props: { label: string; content: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Radix.Root>
      <Radix.Trigger asChild>{props.children}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          aria-label={props.label}
          className={styles.popover}
          align="start"
          sideOffset={4}
          collisionPadding={8}
        >
          {props.content}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
