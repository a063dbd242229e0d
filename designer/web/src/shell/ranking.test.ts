import fc from "fast-check";
import { expect, test } from "vitest";
import { ranked } from "./ranking";

test("a title that is typed whole comes first, in any letter case", () => {
  const titles = fc.uniqueArray(fc.stringMatching(/^[ab(]{1,2}( [ab]{1,2})?$/), { minLength: 1 });
  const isFirst = fc.property(titles, fc.nat(), (all, chosen) => {
    const title = all[chosen % all.length] ?? "";
    const items = all.map((other) => ({ title: other, also: title }));
    expect(ranked(items, ` ${title.toUpperCase()}`)[0]?.item.title).toBe(title);
  });
  fc.assert(isFirst, { seed: 1 });
});
