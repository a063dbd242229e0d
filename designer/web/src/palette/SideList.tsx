import { Command as List } from "cmdk";
import type { ReactNode } from "react";
import { Input } from "../ui/controls";
import styles from "./SideList.module.css";

interface Props {
  label: string;
  query: string;
  onQuery: (query: string) => void;
  /** The lines that answer to the query. */
  children: ReactNode;
}

/** A search box above a list, whose lines the arrows and Enter choose. */
export function SideList({ label, query, onQuery, children }: Props): ReactNode {
  return (
    <List label={label} className={styles.side} shouldFilter={false} vimBindings={false} disablePointerSelection>
      <List.Input asChild value={query} onValueChange={onQuery}>
        <Input placeholder={label} onKeyDown={({ key }) => key === "Escape" && onQuery("")} />
      </List.Input>
      <List.List className={styles.list}>
        {query && <List.Empty className={styles.none}>Nothing matches.</List.Empty>}
        {children}
      </List.List>
    </List>
  );
}
