import type { LucideIcon } from "lucide-react";

/** Something that the user can do. Its key, its menu items and its line in the command list all come from this. */
export interface Command {
  title: string;
  icon?: LucideIcon;
  /** Such as `Mod+S`, `Shift+Mod+Z` or `F2`, where `Mod` is Ctrl or ⌘. The first is the one that is shown. */
  keys?: string[];
  /** Its keys also work while the user types in a text field. */
  whileTyping?: boolean;
  /** Its keys work only while the canvas, or nothing, has the keyboard. */
  onCanvas?: boolean;
  /** Its keys are left to the browser, whose own event does the same. */
  isNative?: boolean;
  enabled?: () => boolean;
  run: () => unknown;
}
