// All that the active document holds, as a list.

import { Command as List } from "cmdk";
import { Database, MoveRight, StickyNote } from "lucide-react";
import { useState, type MouseEvent, type ReactNode } from "react";
import type { Drawing } from "../api/types";
import { showMenuOf } from "../canvas/pointer";
import { bringIntoView, focusCanvas } from "../canvas/viewport";
import { labelOf, spoken } from "../canvas/ways";
import { editConnection } from "../databases/editConnection";
import { entriesOf } from "../model/clipping";
import { cornerOf, noteBox, roomAt, type Box } from "../model/geometry";
import { select, useDrawing, useTab, type Selection } from "../state/tabs";
import { attempt } from "../ui/toasts";
import { SideList } from "./SideList";
import styles from "./SideList.module.css";
import { TypeIcon } from "./TypeIcon";

/** More lines than this in a group are left to the search box. */
const MOST_LINES = 500;

interface Line {
  id: string;
  title: string;
  icon: ReactNode;
  isOff?: boolean;
  /** Where it is on the canvas. */
  box?: Box;
}

type Group = [title: string, part: keyof Selection | "connections", lines: Line[]];

function groupsOf({ kind, nodes, hops, notes, properties }: Drawing): Group[] {
  const ofNodes = nodes.map((node) => ({
    id: node.id,
    title: node.name,
    icon: <TypeIcon kind={kind} type={node.type} />,
    isOff: node.options.disabled === true,
    box: roomAt(cornerOf(node)),
  }));
  const byId = new Map(ofNodes.map((line) => [line.id, line]));
  const ofHops = hops.map((hop) => ({
    id: hop.id,
    title: spoken(byId.get(hop.from)?.title, byId.get(hop.to)?.title, labelOf(hop)),
    icon: <MoveRight aria-hidden />,
    isOff: hop.disabled,
    box: byId.get(hop.to)?.box,
  }));
  const ofConnections = entriesOf(properties.connections).map(([id]) => ({
    id,
    title: id,
    icon: <Database aria-hidden />,
  }));
  const ofNotes = notes.map((note) => ({
    id: note.id,
    title: note.text,
    icon: <StickyNote aria-hidden />,
    box: noteBox(note),
  }));
  return [
    [kind === "job" ? "Entries" : "Steps", "nodes", ofNodes],
    ["Hops", "hops", ofHops],
    ["Connections", "connections", ofConnections],
    ["Notes", "notes", ofNotes],
  ];
}

export function Outline(): ReactNode {
  const [drawing, selection] = [useDrawing(), useTab((tab) => tab.selection)];
  const [query, setQuery] = useState("");
  const matches = ({ title }: Line): boolean => title.toLowerCase().includes(query.trim().toLowerCase());
  return (
    <SideList label="Search the outline" query={query} onQuery={setQuery}>
      {groupsOf(drawing).map(([title, part, lines]) => {
        const found = lines.filter(matches);
        const heading = found.length > MOST_LINES ? `${title} (the first ${MOST_LINES} of ${found.length})` : title;
        if (found.length === 0) return null;
        return (
          <List.Group key={part} heading={heading}>
            {found.slice(0, MOST_LINES).map((line) => (
              <OutlineLine
                key={line.id}
                {...line}
                part={part}
                isCurrent={part !== "connections" && selection[part].includes(line.id)}
              />
            ))}
          </List.Group>
        );
      })}
    </SideList>
  );
}

function OutlineLine({
  id,
  title,
  icon,
  isOff,
  box,
  part,
  isCurrent,
}: Line & { part: Group[1]; isCurrent: boolean }): ReactNode {
  const choose = (): void => {
    if (part === "connections") return void attempt(() => editConnection(id));
    select({ [part]: [id] });
    if (box) bringIntoView(box);
    // The canvas knows the keys that act on it.
    focusCanvas();
  };
  const showMenu = (event: MouseEvent): void => {
    if (part === "connections") return;
    event.preventDefault();
    showMenuOf([part, id], { x: event.clientX, y: event.clientY }, false);
  };
  return (
    <List.Item
      value={JSON.stringify([part, id])}
      title={title}
      aria-current={isCurrent}
      onSelect={choose}
      onContextMenu={showMenu}
    >
      {icon}
      <span className={isOff ? styles.off : undefined}>{title}</span>
    </List.Item>
  );
}
