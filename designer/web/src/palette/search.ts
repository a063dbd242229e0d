import type { Kind, NodeType } from "../api/types";
import { catalog } from "../state/catalog";

/** The categories in the order in which a pipeline tends to need them. The others follow. */
const ORDER = ["General", "Input", "Output", "Transform", "Flow", "Scripting", "Lookup", "Statistics", "Conditions"];

/** The types for a kind of file, by category and title. */
export function typesOf(kind: Kind): NodeType[] {
  const place = ({ category }: NodeType): number => (ORDER.includes(category) ? ORDER.indexOf(category) : ORDER.length);
  return catalog()
    .types.filter((type) => type.kind === kind)
    .sort((a, b) => place(a) - place(b) || a.category.localeCompare(b.category) || a.title.localeCompare(b.title));
}

const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, " ").trim();

/** How well a type answers to a query: 0 is best, and undefined is not at all. */
function rank(type: NodeType, query: string): number | undefined {
  const words = query.split(/\s+/);
  const holds = (texts: string[]): boolean => words.every((word) => texts.some((text) => text.includes(word)));
  const names = [type.title, type.type].map(plain);
  const kettle = type.kettle.map(plain);
  const tests = [
    names.includes(query),
    kettle.includes(query.replaceAll(" ", "")) || kettle.includes(query),
    names.some((name) => name.startsWith(query)),
    holds(names),
    holds([...names, ...kettle]),
    holds([...names, ...kettle, plain(type.category), plain(type.summary)]),
  ];
  return tests.includes(true) ? tests.indexOf(true) : undefined;
}

/** The types that answer to a query by title, type, Kettle's ids, category or summary, the best first. */
export function searchTypes(types: NodeType[], query: string): NodeType[] {
  return types
    .flatMap((type) => {
      const place = rank(type, plain(query));
      return place === undefined ? [] : [{ type, place }];
    })
    .sort((one, other) => one.place - other.place)
    .map(({ type }) => type);
}
