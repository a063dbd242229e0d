import fc from "fast-check";
import { expect, test } from "vitest";
import { isChord } from "./chords";

const NONE = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };
const held = fc.subarray(["Shift", "Alt", "Mod"]);

test("a letter's chord needs just its own modifiers, in any layout", () => {
  const chords = fc.property(held, held, fc.boolean(), fc.constantFrom("z", "Z", "я"), (named, down, isMac, key) => {
    const modifiers = { shiftKey: down.includes("Shift"), altKey: down.includes("Alt") };
    const press = { ...NONE, ...modifiers, [isMac ? "metaKey" : "ctrlKey"]: down.includes("Mod"), key, code: "KeyZ" };
    expect(isChord([...named, "Z"].join("+"), press, isMac)).toBe(named.join() === down.join());
  });
  fc.assert(chords, { seed: 1 });
});

test("a Latin letter or a sign goes by what it types", () => {
  expect(isChord("Mod+Z", { ...NONE, ctrlKey: true, key: "y", code: "KeyZ" }, false)).toBe(false);
  expect(isChord("?", { ...NONE, shiftKey: true, key: "?", code: "Slash" }, false)).toBe(true);
  expect(isChord("Mod++", { ...NONE, ctrlKey: true, key: "+", code: "NumpadAdd" }, false)).toBe(true);
  expect(isChord("F9", { ...NONE, shiftKey: true, key: "F9", code: "F9" }, false)).toBe(false);
});
