// A list to choose from by typing.

import { Command as List } from "cmdk";
import { Search } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { useState, type ReactNode } from "react";
import { showDialog } from "../ui/Dialog";
import styles from "./Picker.module.css";
import { ranked } from "./ranking";

export interface Choice {
  title: string;
  /** More words that find it. */
  also?: string;
  icon: ReactNode;
  detail?: ReactNode;
  run: () => unknown;
}

export interface Group {
  title: string;
  items: Choice[];
}

/** Shows the picker that `render` makes, and runs what is chosen. */
export async function showPicker(render: (close: (choice?: Choice) => void) => ReactNode): Promise<void> {
  const opener = document.activeElement;
  const choice = await showDialog<Choice>(render);
  // The list gives the keyboard back first, so that the choice can hand it on.
  await new Promise((resolve) => setTimeout(resolve));
  if (opener instanceof HTMLElement) opener.focus();
  await choice?.run();
}

export const pick = (label: string, groups: Group[]): Promise<void> =>
  showPicker((close) => <Picker label={label} groups={groups} onClose={close} />);

export function Picker(props: { label: string; groups: Group[]; onClose: (choice?: Choice) => void }): ReactNode {
  const { label, groups, onClose } = props;
  const [query, setQuery] = useState("");
  const found = groups
    .map(({ title, items }) => ({ title, matches: ranked(items, query).slice(0, 50) }))
    .filter(({ matches }) => matches.length > 0)
    .sort((one, other) => (other.matches[0]?.score ?? 0) - (one.matches[0]?.score ?? 0));
  return (
    <Radix.Root open onOpenChange={() => onClose()}>
      <Radix.Portal>
        <Radix.Overlay className={styles.veil} />
        <Radix.Content
          className={styles.box}
          aria-describedby={undefined}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          <Radix.Title hidden>{label}</Radix.Title>
          <List label={label} shouldFilter={false} vimBindings={false} loop>
            <div className={styles.search}>
              <Search aria-hidden />
              <List.Input placeholder={`${label}…`} value={query} onValueChange={setQuery} />
            </div>
            <List.List className={styles.list}>
              <List.Empty className={styles.empty}>Nothing matches.</List.Empty>
              {found.map(({ title, matches }) => (
                <List.Group key={title} heading={title}>
                  {matches.map(({ item, index }) => (
                    <List.Item key={index} value={`${title} ${index}`} onSelect={() => onClose(item)}>
                      <i>{item.icon}</i>
                      <span>{item.title}</span>
                      <small>{item.detail}</small>
                    </List.Item>
                  ))}
                </List.Group>
              ))}
            </List.List>
          </List>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
