import type { ReactNode } from "react";
import { Dialog, showDialog } from "../ui/Dialog";
import { spokenKeys } from "../ui/Keys";
import { commandGroups } from "./commands";
import styles from "./Shortcuts.module.css";

export function showShortcuts(): Promise<unknown> {
  return showDialog((close) => (
    <Dialog title="Keyboard shortcuts" width={720} onClose={close}>
      <div className={styles.groups}>
        {commandGroups().map(({ title, commands }) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>{commands.map(({ title, keys }) => keys && <Shortcut key={title} title={title} keys={keys} />)}</dl>
          </section>
        ))}
      </div>
    </Dialog>
  ));
}

function Shortcut({ title, keys }: { title: string; keys: string[] }): ReactNode {
  return (
    <div>
      <dt>{title}</dt>
      {keys.map((chord) => (
        <dd key={chord}>
          <kbd>{spokenKeys(chord)}</kbd>
        </dd>
      ))}
    </div>
  );
}
