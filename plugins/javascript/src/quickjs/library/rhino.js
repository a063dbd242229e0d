// What Rhino gives any script: Java's methods on strings and dates, and what `rhino.rs` rewrites to.
// Each part takes the standard objects out of the globals, where a field of the same name may replace them.
(function (kit) {
  "use strict";
  const { Array, Date, Map, Math, Object, Proxy, RangeError, RegExp, String, Symbol, TypeError } = globalThis;
  const { native } = kit;

  // Adds members that `for (key in object)` does not show.
  const extend = (object, members) => {
    for (const name of Object.keys(members)) {
      Object.defineProperty(object, name, { value: members[name], writable: true, configurable: true });
    }
    return object;
  };

  // A method of Java's that is missing here is refused by name.
  const javaObject = (name, members) =>
    new Proxy(members, {
      get(target, key) {
        if (typeof key === "symbol" || key in target || !/^(get|set|is|add|put|log)[A-Z]?/.test(key))
          return target[key];
        throw new TypeError(`${name}.${key} is not supported`);
      },
    });

  const inRange = (index, size) => {
    if (!(index >= 0 && index < size)) throw new RangeError(`there is no item ${index} among ${size}`);
    return Math.trunc(index);
  };

  const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

  // A Java regular expression, as a function from a text to its matches: the text before each, and its groups.
  const patterns = new Map();
  const matcher = (source, isWhole) => {
    const key = `${+isWhole}${source}`;
    if (patterns.size > 64) patterns.clear();
    if (!patterns.has(key)) patterns.set(key, kit.pattern(String(source), isWhole));
    return patterns.get(key);
  };

  const dateText = native("to_text", "dsss");
  class JavaDate extends Date {
    toString() {
      return dateText(this, "EEE MMM dd HH:mm:ss zzz yyyy");
    }
    clone() {
      return new JavaDate(+this);
    }
  }
  const date = (millis) => (millis == null ? millis : new JavaDate(millis));
  extend(Date.prototype, {
    before(other) {
      return this.getTime() < other.getTime();
    },
    after(other) {
      return this.getTime() > other.getTime();
    },
    equals(other) {
      return other instanceof Date && +this === +other;
    },
    compareTo(other) {
      return order(this.getTime(), other.getTime());
    },
    toString() {
      if (+this !== +this) return "Invalid Date";
      return dateText(this, "EEE MMM dd yyyy HH:mm:ss 'GMT'Z (zzz)").replace("+0000", "-0000");
    },
  });

  const replaceMatches = native("replace_matches", "sss");
  const replaceEach = String.prototype.replaceAll;
  const [compare, encode] = [native("java_compare", "ss"), native("encode_text", "ss")];
  const [sameLetters, replaceLiteral] = [native("java_equals_ignore_case", "ss"), native("java_replace", "sss")];
  extend(String.prototype, {
    equals(other) {
      return (typeof other === "string" || other instanceof String) && String(this) === String(other);
    },
    equalsIgnoreCase(other) {
      return sameLetters(this, other ?? null);
    },
    compareTo(other) {
      return compare(this, other);
    },
    compareToIgnoreCase(other) {
      return compare(this.toLowerCase(), other.toLowerCase());
    },
    isEmpty() {
      return this.length === 0;
    },
    contains: String.prototype.includes,
    matches(source) {
      return matcher(source, true)(this).length > 0;
    },
    replaceAll(source, by) {
      return source instanceof RegExp ? replaceEach.call(this, source, by) : replaceMatches(this, source, by);
    },
    replaceFirst(source, by) {
      return replaceMatches(this, `(?:${source})(?<rest>(?s:.*))`, by + "${rest}");
    },
    getBytes(encoding = "UTF-8") {
      return encode(this, encoding);
    },
    toCharArray() {
      return this.split("");
    },
    hashCode() {
      return this.split("").reduce((hash, unit) => (Math.imul(hash, 31) + unit.charCodeAt(0)) | 0, 0);
    },
    $charAt(index) {
      return this.charCodeAt(inRange(index, this.length));
    },
    $replace(part, by) {
      return replaceLiteral(this, part, by);
    },
    $split(source, limit = 0) {
      const parts = [];
      let taken = 0,
        seen = 0;
      for (const [before, found] of matcher(source, false)(this)) {
        if (limit > 0 && parts.length === limit - 1) break;
        seen += before.length + found.length;
        if (seen === 0) continue;
        parts.push(this.slice(taken, seen - found.length));
        taken = seen;
      }
      parts.push(this.slice(taken));
      while (limit === 0 && taken > 0 && parts.at(-1) === "") parts.pop();
      return parts;
    },
  });
  extend(Number.prototype, {
    intValue() {
      return Math.trunc(this);
    },
    longValue() {
      return Math.trunc(this);
    },
    doubleValue() {
      return +this;
    },
    equals(other) {
      return +this === other;
    },
    compareTo(other) {
      return order(+this, other);
    },
  });
  extend(Boolean.prototype, { booleanValue: Boolean.prototype.valueOf });
  extend(Object.prototype, {
    $length() {
      return typeof this.length === "function" ? this.length() : this.length;
    },
  });

  // `RegExp.$1` and the like. Only a script that asks pays for keeping the last match.
  const keepLastMatch = () => {
    const exec = RegExp.prototype.exec;
    let last = [];
    extend(RegExp.prototype, {
      exec(text) {
        const found = exec.call(this, text);
        last = found ?? last;
        return found;
      },
    });
    ["lastMatch", ..."123456789"].forEach((name, group) => {
      Object.defineProperty(RegExp, group ? `$${name}` : name, { get: () => last[group] ?? "" });
    });
  };

  const $values = (all) => {
    if (all == null) return [];
    if (!Array.isArray(all) && Symbol.iterator in Object(all)) return all;
    return Object.keys(all).map((key) => all[key]);
  };

  // A class of Java's can be called with `new` or without.
  const java = {};
  const addClass = (name, make, statics = {}) => {
    const parts = name.split(".").slice(1),
      last = parts.pop();
    const made = make?.prototype
      ? new Proxy(make, { apply: (_, __, given) => new make(...given) })
      : function (...given) {
          return make(...given);
        };
    parts.reduce((outer, part) => (outer[part] ??= {}), java)[last] = extend(made, statics);
    return made;
  };
  extend(globalThis, { $values, java, Packages: { java } });
  Object.assign(kit, {
    extend,
    javaObject,
    inRange,
    order,
    matcher,
    JavaDate,
    date,
    dateText,
    addClass,
    keepLastMatch,
  });
});
