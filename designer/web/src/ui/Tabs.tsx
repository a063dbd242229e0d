import clsx from "clsx";
import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";
import styles from "./Tabs.module.css";

interface TabsProps<T extends string> {
  label: string;
  tabs: { value: T; title: ReactNode }[];
  value: T | null;
  onChange: (value: T) => void;
  /** What stands at the other end of the bar. */
  actions?: ReactNode;
  className?: string;
  /** The content of the chosen tab, which fills the rest of the height. */
  children?: ReactNode;
}

export function Tabs<T extends string>(props: TabsProps<T>): ReactNode {
  const { label, tabs, value, onChange, actions, className, children } = props;
  return (
    <Radix.Root className={clsx(styles.tabs, className)} value={value ?? ""} onValueChange={(to) => onChange(to as T)}>
      <div className={styles.bar}>
        <Radix.List aria-label={label} className={styles.list}>
          {tabs.map((tab) => (
            <Radix.Trigger key={tab.value} value={tab.value} className={styles.tab}>
              {tab.title}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {actions}
      </div>
      {value !== null && children !== undefined && (
        <Radix.Content value={value} tabIndex={-1} className={styles.content}>
          {children}
        </Radix.Content>
      )}
    </Radix.Root>
  );
}
