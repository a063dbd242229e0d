// Menus of commands, under a button or at the pointer.

import { Check, ChevronRight } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ReactNode } from "react";
import type { Command } from "../state/commands";
import { showDialog } from "./Dialog";
import { Keys } from "./Keys";
import styles from "./Menu.module.css";
import { attempt } from "./toasts";

export type MenuItem = (Command & { checked?: boolean }) | { title: string; items: MenuItem[] } | "separator";

function Items({ items }: { items: MenuItem[] }): ReactNode {
  return items.map((item, index) => {
    if (item === "separator") return <Radix.Separator key={index} className={styles.separator} />;
    if ("items" in item) {
      return (
        <Radix.Sub key={index}>
          <Radix.SubTrigger className={styles.item}>
            <i />
            <span>{item.title}</span>
            <ChevronRight aria-hidden />
          </Radix.SubTrigger>
          <Radix.Portal>
            <Radix.SubContent className={styles.menu} collisionPadding={8}>
              <Items items={item.items} />
            </Radix.SubContent>
          </Radix.Portal>
        </Radix.Sub>
      );
    }
    const Icon = item.checked ? Check : item.icon;
    const choice = item.checked === undefined ? {} : { role: "menuitemradio", "aria-checked": item.checked };
    // The menu gives the keyboard back first, so that the command can hand it on.
    const run = (): void => void setTimeout(() => void attempt(item.run));
    return (
      <Radix.Item key={index} className={styles.item} disabled={item.enabled?.() === false} onSelect={run} {...choice}>
        {Icon ? <Icon aria-hidden /> : <i />}
        <span>{item.title}</span>
        {item.keys?.[0] && <Keys keys={item.keys[0]} />}
      </Radix.Item>
    );
  });
}

function Content({ items, onClosed }: { items: MenuItem[]; onClosed?: (event: Event) => void }): ReactNode {
  const keepFocus = (event: Event): void => {
    if (document.activeElement !== document.body) event.preventDefault();
    else onClosed?.(event);
  };
  return (
    <Radix.Portal>
      <Radix.Content
        className={styles.menu}
        align="start"
        sideOffset={4}
        collisionPadding={8}
        onCloseAutoFocus={keepFocus}
      >
        <Items items={items} />
      </Radix.Content>
    </Radix.Portal>
  );
}

/** A menu under the button that is its child. */
export function Menu({ items, children }: { items: MenuItem[]; children: ReactNode }): ReactNode {
  return (
    <Radix.Root>
      <Radix.Trigger asChild>{children}</Radix.Trigger>
      <Content items={items} />
    </Radix.Root>
  );
}

/** Shows a menu at a point of the window, until it closes. */
export async function showMenu(at: { x: number; y: number }, items: MenuItem[]): Promise<void> {
  const opener = document.activeElement as HTMLElement | null;
  const giveBack = (event: Event): void => {
    event.preventDefault();
    opener?.focus();
  };
  await showDialog((close) => (
    <Radix.Root open onOpenChange={() => close()}>
      <Radix.Trigger asChild>
        <span style={{ position: "fixed", left: at.x, top: at.y }} />
      </Radix.Trigger>
      <Content items={items} onClosed={giveBack} />
    </Radix.Root>
  ));
}
