// Whether a key press is the one that a command names.

export type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

/** `keys` are such as `Shift+Mod+Z`, where `Mod` is ⌘ on a Mac and Ctrl elsewhere. */
export function isChord(keys: string, press: Press, isMac: boolean): boolean {
  const modifiers = keys.split(/\+(?=.)/);
  const key = (modifiers.pop() ?? "").toLowerCase();
  const [mod, other] = isMac ? [press.metaKey, press.ctrlKey] : [press.ctrlKey, press.metaKey];
  // In a layout without Latin letters, and with a Mac's Alt, a letter is known by its place.
  const letter = /^[ -~]$/.test(press.key) ? undefined : /^Key([A-Z])$/.exec(press.code)?.[1];
  // Whether a sign needs Shift depends on the layout.
  const isSign = /^[^a-z]$/.test(key) && !modifiers.includes("Shift");
  return (
    (letter ?? press.key).toLowerCase() === key &&
    !other &&
    mod === modifiers.includes("Mod") &&
    press.altKey === modifiers.includes("Alt") &&
    (isSign || press.shiftKey === modifiers.includes("Shift"))
  );
}
