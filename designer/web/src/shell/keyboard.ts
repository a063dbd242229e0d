// Runs commands by their keys.

import { isOnCanvas } from "../canvas/viewport";
import type { Command } from "../state/commands";
import { isDialogOpen } from "../ui/Dialog";
import { IS_MAC } from "../ui/Keys";
import { attempt } from "../ui/toasts";
import { isChord } from "./chords";
import { allCommands, editCommands } from "./commands";

const NO_TEXT = ["checkbox", "radio", "button", "submit", "color", "range"];

function isTextField(target: EventTarget | null): boolean {
  if (target instanceof HTMLInputElement) return !NO_TEXT.includes(target.type);
  return target instanceof HTMLTextAreaElement || (target instanceof HTMLElement && target.isContentEditable);
}

export function bindKeys(): void {
  let typedIn: EventTarget | null = null;
  addEventListener("input", (event) => (typedIn = event.target), true);
  addEventListener("focusin", () => (typedIn = null));

  const isFor = (command: Command, target: EventTarget | null): boolean => {
    if (command.isNative || (command.onCanvas && !isOnCanvas(target))) return false;
    if (!isTextField(target) || command.whileTyping) return true;
    // Undo is the field's once the user has typed there. Before that, the last thing done was done to the drawing.
    return (command === editCommands.undo || command === editCommands.redo) && target !== typedIn;
  };

  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing) return;
    const command = allCommands().find(({ keys }) => keys?.some((chord) => isChord(chord, event, IS_MAC)));
    if (!command) return;
    if (isDialogOpen() || (event.target instanceof Element && event.target.closest("[role=menu]"))) {
      // The browser's own Save and Open would still be of no use.
      if (command.whileTyping && /^[a-z]$/i.test(event.key)) event.preventDefault();
      return;
    }
    if (!isFor(command, event.target)) return;
    const isEnabled = command.enabled?.() !== false;
    if (isEnabled || event.ctrlKey || event.metaKey) event.preventDefault();
    if (isEnabled && !(event.repeat && command.whileTyping)) void attempt(command.run);
  });
}
