import fc from "fast-check";
import { expect, test } from "vitest";
import { PARAMETERS } from "./parameters";
import { shapeOf, TEXT } from "./shape";
import { pastedRows, read, spell } from "./spelling";

const seeded = { seed: 1 };
const tricky = fc.string({ unit: fc.constantFrom(...'01.-e \t\n\r"a⇥'), minLength: 1, maxLength: 6 });

test("an option that takes text shows just what was typed", () => {
  const setting = shapeOf({ anyOf: [{ type: "integer" }, { type: "string" }] });
  const oneLine = tricky.filter((text) => !/[\t\n\r]/.test(text));
  fc.assert(
    fc.property(oneLine, (typed) => spell(read(typed, setting)) === typed),
    seeded,
  );
  expect(["12", "007", "1.", "9007199254740993"].map((typed) => read(typed, setting))).toEqual([
    12,
    "007",
    "1.",
    "9007199254740993",
  ]);
});

test("tabs and line breaks outlive an edit in a box of one line", () => {
  const texts = tricky.filter((text) => !(text.includes("⇥") && text.includes("\t")));
  fc.assert(
    fc.property(texts, (old) => read(`${spell(old)}x`, TEXT, old) === `${old}x`),
    seeded,
  );
});

test("pasted rows are those that a spreadsheet copied", () => {
  const quoted = (cell: string): string => (/^"|[\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const rows = fc.array(fc.array(fc.oneof(tricky, fc.constant("")), { minLength: 1 }), { minLength: 1 });
  fc.assert(
    fc.property(rows, (copied) => {
      expect(pastedRows(copied.map((cells) => `${cells.map(quoted).join("\t")}\r\n`).join(""))).toEqual(copied);
    }),
    seeded,
  );
});

test("each spelling of a parameter comes back from its row", () => {
  const values = ["a", 1, false, {}, { env: "A" }, { description: "d" }, { default: { file: "f" }, description: "d" }];
  expect(values.map((value) => PARAMETERS.fromRow(PARAMETERS.toRow(value)))).toEqual(values);
});

test("a schema that holds itself has an end, and a key is required only if each alternative requires it", () => {
  const variant = (kind: string) => ({
    properties: { kind: { const: kind }, [kind]: { $ref: "#" } },
    required: [kind],
  });
  const { options = [] } = shapeOf({ oneOf: [variant("a"), variant("b")] });
  expect(options.map(({ key, required }) => `${key} ${required}`)).toEqual(["kind false", "a false", "b false"]);
  expect(options[0]?.shape.choices.map(({ value }) => value)).toEqual(["a", "b"]);
});
