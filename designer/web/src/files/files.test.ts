import fc from "fast-check";
import { expect, test } from "vitest";
import { folderOf, freePath, savedPath } from "./paths";
import { fileSize } from "./size";
import { rowsOf, treeOf } from "./tree";

fc.configureGlobal({ seed: 1 });

const folders = fc.array(fc.constantFrom("a", "b", "__proto__", "1", "a.b"), { maxLength: 3 });
const path = fc
  .tuple(folders, fc.constantFrom("x", "y", "x-2"))
  .map(([above, name]) => [...above, `${name}.toml`].join("/"));

test("an open tree has each file once, after its folder", () => {
  fc.assert(
    fc.property(fc.uniqueArray(path), (paths) => {
      const rows = rowsOf(treeOf(paths.map((path) => ({ path, kind: "job" }))), () => true);
      expect(rows.flatMap((row) => (row.kind ? row.path : [])).sort()).toEqual(paths.toSorted());
      rows.forEach((row, index) => {
        const above = rows.slice(0, index).findLast(({ level }) => level < row.level);
        expect(above?.path ?? "").toBe(folderOf(row.path));
      });
    }),
  );
});

test("a free path is not taken, and stays in its folder", () => {
  fc.assert(
    fc.property(path, fc.array(path), (wanted, taken) => {
      const free = freePath(wanted, [...taken, wanted]);
      expect([...taken, wanted]).not.toContain(free);
      expect(folderOf(free)).toBe(folderOf(wanted));
    }),
  );
});

test("a typed name is refused, or names a visible TOML file below the top", () => {
  const typed = fc.string({ unit: fc.constantFrom("a", ".", "/", "\\", " ", ".toml", ".ktr", "repo:") });
  fc.assert(
    fc.property(typed, (name) => {
      let saved: string;
      try {
        saved = savedPath(name, false);
      } catch {
        return fc.pre(false);
      }
      expect(saved).toMatch(/^([^./][^/]*\/)*[^./][^/]*\.toml$/);
    }),
  );
});

test("a size is right to three digits", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e14 }), (bytes) => {
      const [number, unit = ""] = fileSize(bytes).split(" ");
      expect(Number(number)).toBeLessThan(1000);
      expect((Number(number) * 1000 ** ["B", "kB", "MB", "GB", "TB"].indexOf(unit)) / bytes).toBeCloseTo(1, 1.9);
    }),
  );
});
