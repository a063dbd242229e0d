// Java's collections, regular expressions and Base64.
(function (kit) {
  "use strict";
  const { Array, Map, Math, Object, RangeError, String, Symbol } = globalThis;
  const { native, addClass, inRange, order } = kit;

  // A string that `new` has made is an object, and would equal no other.
  const key = (value) => (value instanceof String ? String(value) : value);

  class Collection {
    size() {
      return this.toArray().length;
    }
    isEmpty() {
      return this.size() === 0;
    }
    addAll(more) {
      for (const item of more) this.add(item);
    }
    iterator() {
      const items = this.toArray();
      let next = 0;
      return { hasNext: () => next < items.length, next: () => items[inRange(next++, items.length)] };
    }
    [Symbol.iterator]() {
      return this.toArray().values();
    }
    toString() {
      return `[${this.toArray().map(String).join(", ")}]`;
    }
  }

  class List extends Collection {
    constructor(start) {
      super().items = typeof start === "object" ? [...start].map(key) : [];
    }
    size() {
      return this.items.length;
    }
    toArray() {
      return [...this.items];
    }
    add(...given) {
      return !!this.items.splice(given.length > 1 ? given[0] : this.size(), 0, key(given.at(-1)));
    }
    get(index) {
      return this.items[inRange(index, this.size())];
    }
    set(index, item) {
      return this.items.splice(inRange(index, this.size()), 1, key(item))[0];
    }
    indexOf(item) {
      return this.items.indexOf(key(item));
    }
    contains(item) {
      return this.indexOf(item) >= 0;
    }
    remove(which) {
      if (typeof which === "number") return this.items.splice(inRange(which, this.size()), 1)[0];
      return this.contains(which) && !!this.items.splice(this.indexOf(which), 1);
    }
    clear() {
      this.items = [];
    }
  }
  for (const name of ["ArrayList", "LinkedList", "Vector"]) addClass(`java.util.${name}`, List);
  kit.List = List;
  addClass("java.util.Arrays", null, {
    asList: (...items) => new List(items.flat()),
    toString: (items) => `${new List(items)}`,
  });
  addClass("java.util.Collections", null, { sort: (list) => void list.items.sort(order) });

  // `arrange` puts the keys in order. Those of a hash table stay in the order in which they came.
  const addTables = (names, arrange) => {
    class Table {
      entries = new Map();
      size() {
        return this.entries.size;
      }
      isEmpty() {
        return this.size() === 0;
      }
      containsKey(name) {
        return this.entries.has(key(name));
      }
      get(name) {
        return this.entries.get(key(name)) ?? null;
      }
      getOrDefault(name, otherwise) {
        return this.containsKey(name) ? this.get(name) : otherwise;
      }
      put(name, value) {
        const old = this.get(name);
        this.entries.set(key(name), value);
        return old;
      }
      remove(name) {
        const old = this.get(name);
        this.entries.delete(key(name));
        return old;
      }
      clear() {
        this.entries.clear();
      }
      keySet() {
        return new List(arrange([...this.entries.keys()]));
      }
      values() {
        return new List(this.keySet().items.map((name) => this.get(name)));
      }
      entrySet() {
        return new List(this.keySet().items.map((name) => ({ getKey: () => name, getValue: () => this.get(name) })));
      }
      toString() {
        return `{${this.keySet()
          .items.map((name) => `${name}=${this.get(name)}`)
          .join(", ")}}`;
      }
    }
    class Set extends Collection {
      table = new Table();
      constructor(start) {
        super().addAll(typeof start === "object" ? start : []);
      }
      size() {
        return this.table.size();
      }
      toArray() {
        return this.table.keySet().items;
      }
      add(item) {
        return !this.table.put(item, true);
      }
      contains(item) {
        return this.table.containsKey(item);
      }
      remove(item) {
        return !!this.table.remove(item);
      }
      clear() {
        this.table.clear();
      }
    }
    for (const name of names) addClass(`java.util.${name}`, name.endsWith("Set") ? Set : Table);
  };
  addTables(["HashMap", "LinkedHashMap", "Hashtable", "HashSet", "LinkedHashSet"], (keys) => keys);
  addTables(["TreeMap", "TreeSet"], (keys) => keys.sort(order));

  const flags = { CASE_INSENSITIVE: 2, COMMENTS: 4, MULTILINE: 8, DOTALL: 32, UNICODE_CASE: 64 };
  const letters = (set) =>
    Object.values(flags)
      .map((bit, at) => (set & bit ? "ixmsu"[at] : ""))
      .join("");
  const matcher = (source, text) => {
    let found,
      later,
      end = 0;
    const groups = () => {
      if (!found) throw new RangeError("there is no match");
      return found.slice(1);
    };
    const take = (next) => ((found = next), (end += next ? next[0].length + next[1].length : 0), !!next);
    return {
      matches: () => ((end = 0), take(kit.matcher(source, true)(text)[0])),
      find: () => take((later ??= kit.matcher(source, false)(text).reverse()).pop()),
      group: (number = 0) => groups()[inRange(number, groups().length)] ?? null,
      groupCount: () => groups().length - 1,
      start: () => end - groups()[0].length,
      end: () => end,
      replaceAll: (by) => text.replaceAll(source, by),
      replaceFirst: (by) => text.replaceFirst(source, by),
    };
  };
  addClass("java.util.regex.Pattern", null, {
    ...flags,
    quote: native("escape_regex", "s"),
    matches: (source, text) => String(text).matches(source),
    compile(source, set) {
      source = set ? `(?${letters(set)})${source}` : String(source);
      return { matcher: (text) => matcher(source, String(text)), split: (text) => String(text).$split(source) };
    },
  });

  const uuid = native("uuid", "");
  addClass("java.util.UUID", null, { randomUUID: () => uuid() });
  const random = { nextDouble: Math.random, nextInt: (bound) => Math.floor(Math.random() * bound) };
  addClass("java.util.Random", (seed) => {
    if (seed !== undefined) throw new RangeError("a Random with a seed is not supported");
    return { ...random };
  });

  const [toBase64, fromBase64] = [native("to_base64", "b"), native("from_base64", "s")];
  const decode = (coded) => fromBase64(Array.isArray(coded) ? kit.decode(coded, "US-ASCII") : coded);
  const encoder = (write) => ({
    encodeToString: write,
    encode: (bytes) => write(bytes).getBytes(),
    withoutPadding: () => encoder((bytes) => write(bytes).replace(/=+$/, "")),
  });
  const [standard, getDecoder] = [encoder(toBase64), () => ({ decode })];
  addClass("java.util.Base64", null, {
    getEncoder: () => encoder(toBase64),
    getUrlEncoder: () => encoder((bytes) => toBase64(bytes).replace(/\+/g, "-").replace(/\//g, "_")),
    getDecoder,
    getUrlDecoder: getDecoder,
    getMimeDecoder: getDecoder,
  });

  // Kettle comes with Apache's codecs.
  const hex = (name) => {
    const digest = native(name, "b");
    return (value) => digest(Array.isArray(value) ? value : String(value).getBytes());
  };
  const Base64 = { encodeBase64: standard.encode, encodeBase64String: toBase64, decodeBase64: decode };
  const DigestUtils = {
    md5Hex: hex("md5"),
    shaHex: hex("sha1"),
    sha1Hex: hex("sha1"),
    sha256Hex: hex("sha256"),
    sha512Hex: hex("sha512"),
  };
  const codec = { binary: { Base64, Hex: { encodeHexString: hex("to_hex") } }, digest: { DigestUtils } };
  kit.extend(globalThis, { org: (Packages.org = { apache: { commons: { codec } } }) });
});
