// Reads the Rhai that the builder can show. All else is refused, comments too, since the builder would lose it.

import { isIdentifier, QUOTED, unquote } from "../scripts/spelling";
import { asGroup, BLANK, EMPTY, isValid, MAX_DEPTH, negated, NO_FIELD, NO_VALUE, splitList, TEXT_TESTS } from "./tree";
import type { Condition, Group, Test, ValueType } from "./tree";
import { MAKERS, SIGNS } from "./writeRhai";

const TOKEN = new RegExp(`${QUOTED.source}|-?\\d[\\w.]*|\\w+|&&|\\|\\||[=!<>]=|\\(\\)|\\S`, "g");

class Unreadable extends Error {}

function refuse(): never {
  throw new Unreadable();
}

type Operand = Pick<Test, "other" | "values" | "type">;

class Reader {
  private at = 0;

  constructor(private readonly tokens: string[]) {}

  whole(): Condition {
    const condition = this.any(0);
    return this.at === this.tokens.length ? condition : refuse();
  }

  private get next(): string {
    return this.tokens[this.at] ?? "";
  }

  private take(token = this.next): string | undefined {
    return this.next === token ? this.tokens[this.at++] : undefined;
  }

  private between<T>(open: string, inner: () => T, close: string): T {
    if (!this.take(open)) refuse();
    const found = inner();
    return this.take(close) ? found : refuse();
  }

  private list<T>(item: () => T, separator: string): [T, ...T[]] {
    const items: [T, ...T[]] = [item()];
    while (this.take(separator)) items.push(item());
    return items;
  }

  private any(depth: number): Condition {
    if (depth > MAX_DEPTH) refuse();
    const joined = (join: "and" | "or", items: [Condition, ...Condition[]]): Condition =>
      items.length === 1 ? items[0] : { join, not: false, items };
    const all = (): Condition =>
      joined(
        "and",
        this.list(() => this.single(depth), "&&"),
      );
    return joined("or", this.list(all, "||"));
  }

  private single(depth: number): Condition {
    const not = this.take("!") !== undefined;
    if (this.next === "(")
      return negated(
        this.between("(", () => this.any(depth + 1), ")"),
        not,
      );
    if (this.next === "true" || this.next === "false") {
      return negated({ ...BLANK, test: "always", not: this.take() === "false" }, not);
    }
    const field = this.field();
    if (this.take(".")) return { ...this.method(), field, not };
    // `!a == b` turns around `a` alone.
    return not ? refuse() : { ...this.comparison(), field };
  }

  private method(): Test {
    const name = this.take();
    if (name === "in_list") {
      const values = splitList(this.between("(", () => this.text(), ")"));
      return values.some((item) => item === "" || item.includes("\\"))
        ? refuse()
        : { ...BLANK, test: "in-list", values };
    }
    const test = TEXT_TESTS.find((known) => known.replace("-", "_") === name) ?? refuse();
    return { ...BLANK, test, ...this.between("(", () => this.operand(), ")") };
  }

  private comparison(): Test {
    const sign = this.take();
    if (sign === "in" || (sign === "!" && this.take("in"))) {
      const items = this.between("[", () => this.list(() => this.operand(), ","), "]");
      const [{ type }] = items;
      const isLike = (item: Operand): boolean => item.other === null && item.type === type;
      if (!items.every(isLike) || (items.length > 1 && items.some(({ values }) => values.length === 0))) refuse();
      return { ...BLANK, test: "in-list", not: sign === "!", type, values: items.flatMap(({ values }) => values) };
    }
    if (sign === "==" || sign === "!=") {
      // A comparison takes an empty text for null.
      const isNull = this.take("()") ?? this.take('""');
      return { ...BLANK, not: sign === "!=", ...(isNull ? { test: "null" } : this.operand()) };
    }
    const [test] = [...SIGNS].find(([, known]) => known === sign) ?? refuse();
    return { ...BLANK, test, ...this.operand() };
  }

  private operand(): Operand {
    const value = (text: string, type: ValueType): Operand =>
      isValid(text, type) && (type === "string" || text === text.trim())
        ? { other: null, values: [text], type }
        : refuse();
    const [type] = [...MAKERS].find(([, maker]) => maker === this.next && this.tokens[this.at + 1] === "(") ?? [];
    if (type && this.take())
      return value(
        this.between("(", () => this.text(), ")"),
        type,
      );
    if (this.next.startsWith('"')) return value(this.text(), "string");
    if (/^-?\d/.test(this.next)) return value(this.take() ?? "", "number");
    if (this.next === "true" || this.next === "false") return value(this.take() ?? "", "boolean");
    const other = this.field();
    return { other: other === NO_VALUE ? null : other, values: [], type: "string" };
  }

  private field(): string {
    const name = this.take() ?? "";
    if (name !== "row") return isIdentifier(name) ? name : refuse();
    const quoted = this.between("[", () => this.text(), "]") || refuse();
    return quoted === NO_FIELD ? "" : quoted;
  }

  private text(): string {
    const literal = this.take() ?? "";
    return literal.length > 1 && literal.startsWith('"') ? unquote(literal) : refuse();
  }
}

/** Null if the builder cannot show it. */
export function readRhai(text: string): Group | null {
  const tokens = text.match(TOKEN);
  try {
    return tokens ? asGroup(new Reader(tokens).whole()) : EMPTY;
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
}
