import { NodeResizeControl, type NodeProps } from "@xyflow/react";
import clsx from "clsx";
import type { CSSProperties, ReactNode } from "react";
import type { Note } from "../api/types";
import { rounded } from "../model/geometry";
import { remove } from "../model/nodes";
import { edit, NOTHING } from "../state/tabs";
import { useGesture } from "./gesture";
import type { NoteItem } from "./items";
import styles from "./NoteCard.module.css";
import { editNote } from "./noteStyles";
import { focusCanvas } from "./viewport";

export function NoteCard({ id, data: { note }, selected }: NodeProps<NoteItem>): ReactNode {
  const isTyping = useGesture(({ typing }) => typing === id);
  const colours = { "--paper": note.background, "--ink": note.color } as CSSProperties;
  const look = [note.bold && styles.bold, note.italic && styles.italic, note.color && styles.inked];
  return (
    <div className={clsx(styles.note, selected && styles.selected, look)} style={colours}>
      <p>{note.text}&#8203;</p>
      {isTyping && <NoteText note={note} />}
      {selected && !isTyping && (
        <NodeResizeControl
          className={styles.grip}
          minWidth={64}
          minHeight={28}
          onResize={(_, { width, height }) => editNote(note.id, { size: rounded([width, height]) }, `size ${note.id}`)}
        />
      )}
    </div>
  );
}

function NoteText({ note }: { note: Note }): ReactNode {
  const group = `note ${note.id}`;
  const finish = (): void => {
    useGesture.setState({ typing: null });
    if (note.text.trim() === "") edit((drawing) => remove(drawing, { ...NOTHING, notes: [note.id] }), group);
  };
  return (
    <textarea
      autoFocus
      aria-label="Text of the note"
      placeholder="Write a note"
      className="nodrag nopan nowheel"
      // The canvas shows an edit a moment later, which would move the caret of a controlled field.
      defaultValue={note.text}
      onFocus={({ target }) => target.select()}
      onChange={({ target }) => editNote(note.id, { text: target.value }, group)}
      onBlur={finish}
      onKeyDown={({ key }) => key === "Escape" && focusCanvas()}
    />
  );
}
