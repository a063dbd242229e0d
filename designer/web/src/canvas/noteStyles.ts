// How a note can look.

import { Bold, Italic } from "lucide-react";
import type { Note } from "../api/types";
import { edit } from "../state/tabs";
import type { MenuItem } from "../ui/Menu";

/** Files hold plain colours. The canvas adapts them to its theme. */
const COLOURS = Object.entries({
  Default: null,
  Red: "#e5484d",
  Orange: "#f76b15",
  Green: "#30a46c",
  Blue: "#0090ff",
  Violet: "#8e4ec6",
  Grey: "#8b8d98",
});

export function editNote(id: string, change: Partial<Note>, group?: string): void {
  edit(({ notes }) => notes.filter((note) => note.id === id).forEach((note) => Object.assign(note, change)), group);
}

export function noteStyles(note: Note): MenuItem[] {
  const colours = (key: "color" | "background"): MenuItem[] =>
    COLOURS.map(([title, colour]) => ({
      title,
      checked: note[key] === colour,
      run: () => editNote(note.id, { [key]: colour }),
    }));
  return [
    { title: "Bold", icon: Bold, checked: note.bold, run: () => editNote(note.id, { bold: !note.bold }) },
    { title: "Italic", icon: Italic, checked: note.italic, run: () => editNote(note.id, { italic: !note.italic }) },
    { title: "Background", items: colours("background") },
    { title: "Text colour", items: colours("color") },
  ];
}
