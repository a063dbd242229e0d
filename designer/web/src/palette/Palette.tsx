// The types of step or entry, to drag to the canvas or to add with a click.

import { Command as List } from "cmdk";
import { ChevronRight } from "lucide-react";
import { useState, type DragEvent, type ReactNode } from "react";
import type { NodeType } from "../api/types";
import { useGesture } from "../canvas/gesture";
import { addNode } from "../model/edits";
import { pluralOf } from "../model/nodes";
import { useTab } from "../state/tabs";
import { Badge } from "../ui/text";
import { searchTypes, typesOf } from "./search";
import { SideList } from "./SideList";
import styles from "./SideList.module.css";
import { TypeIcon } from "./TypeIcon";

export function Palette(): ReactNode {
  const kind = useTab(({ document }) => document.drawing.kind);
  const [query, setQuery] = useState("");
  const [folded, setFolded] = useState<string[]>([]);
  const types = typesOf(kind);
  const toggle = (category: string): void =>
    setFolded(folded.includes(category) ? folded.filter((other) => other !== category) : [...folded, category]);
  const line = (type: NodeType): ReactNode => <TypeLine key={type.type} type={type} onAdded={() => setQuery("")} />;
  return (
    <SideList label={`Search ${pluralOf(kind)}`} query={query} onQuery={setQuery}>
      {query.trim()
        ? searchTypes(types, query).map(line)
        : [...Map.groupBy(types, ({ category }) => category)].map(([category, members]) => (
            <div key={category} role="group" aria-label={category}>
              <button
                type="button"
                tabIndex={-1}
                className={styles.heading}
                aria-expanded={!folded.includes(category)}
                onClick={() => toggle(category)}
              >
                {category}
                <ChevronRight aria-hidden />
              </button>
              {!folded.includes(category) && members.map(line)}
            </div>
          ))}
    </SideList>
  );
}

function TypeLine({
  type: { kind, type, title, summary, library },
  onAdded,
}: {
  type: NodeType;
  onAdded: () => void;
}): ReactNode {
  const lift = ({ dataTransfer, currentTarget }: DragEvent): void => {
    dataTransfer.effectAllowed = "copy";
    dataTransfer.setData("application/x-samovar-type", type);
    dataTransfer.setDragImage(currentTarget.firstElementChild ?? currentTarget, 11, 11);
    useGesture.setState({ carried: type });
  };
  const add = (): void => {
    addNode(type);
    onAdded();
  };
  return (
    <List.Item
      value={type}
      title={summary.replaceAll("`", "")}
      draggable
      onDragStart={lift}
      onDragEnd={() => useGesture.setState({ carried: null, splitting: null })}
      onSelect={add}
    >
      <TypeIcon kind={kind} type={type} />
      <span>{title}</span>
      {library && <Badge>Plugin</Badge>}
    </List.Item>
  );
}
