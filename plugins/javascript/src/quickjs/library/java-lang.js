// The classes of `java.lang`, `java.math`, `java.net` and `java.security` that scripts use.
// A Java string or a boxed number is a plain one here.
(function (kit) {
  "use strict";
  const { Array, Date, Error, Math, Number, Object, RangeError, String } = globalThis;
  const { native, addClass, kettle } = kit;

  const javaText = native("java_string", "n");
  const plain = (value) => (typeof value === "number" ? javaText(value) : String(value));
  const format = (template, ...values) => {
    values = values.length === 1 && Array.isArray(values[0]) ? [...values[0]] : values;
    return template.replace(/%([-0,+]*)(\d*)(?:\.(\d+))?(.)/g, (whole, flags, width, places, kind) => {
      if (kind === "%" || kind === "n") return kind === "%" ? "%" : "\n";
      const value = values.shift(),
        digits = flags.includes(",") ? "#,##0" : "0";
      const fixed = (count) =>
        kettle.num2str(round(String(value), count, "half-up"), count ? `${digits}.${"0".repeat(count)}` : digits);
      const text = {
        s: () => String(value).slice(0, places),
        d: () => fixed(0),
        f: () => fixed(+(places ?? 6)),
        x: () => (value >>> 0).toString(16),
      }[kind];
      if (!text) throw new RangeError(`the format \`${whole}\` is not supported`);
      const [, sign, size] = /^(-?)(.*)$/s.exec(text()),
        shown = sign || (flags.includes("+") ? "+" : "");
      if (flags.includes("0")) return shown + size.padStart(width - shown.length, "0");
      return flags.includes("-") ? (shown + size).padEnd(width) : (shown + size).padStart(width);
    });
  };
  // What `new` gives must be an object.
  const boxed = (name, read, statics) =>
    addClass(name, (...given) => Object(read(...given)), { valueOf: read, ...statics });
  const text = (value = "", encoding = "UTF-8") => (Array.isArray(value) ? kit.decode(value, encoding) : String(value));
  boxed("java.lang.String", text, { valueOf: plain, format, join: (between, ...parts) => parts.flat().join(between) });

  const [parseLong, parseDouble] = [native("java_parse_long", "s"), native("java_parse_double", "s")];
  const parseRadix = native("parse_radix", "si");
  const whole = (value, radix) =>
    typeof value === "number" ? Math.trunc(value) : radix ? parseRadix(value, radix) : parseLong(String(value));
  const wholes = {
    toString: (value, radix = 10) => Math.trunc(value).toString(radix),
    toHexString: (value) => (value < 0 ? value >>> 0 : value).toString(16),
  };
  boxed("java.lang.Integer", whole, { ...wholes, parseInt: whole, MAX_VALUE: 2 ** 31 - 1, MIN_VALUE: -(2 ** 31) });
  boxed("java.lang.Long", whole, { ...wholes, parseLong: whole });
  const double = (value) => (typeof value === "number" ? value : parseDouble(String(value)));
  boxed("java.lang.Double", double, {
    parseDouble: double,
    toString: javaText,
    isNaN: Number.isNaN,
    MAX_VALUE: Number.MAX_VALUE,
  });
  const truth = (value) => String(value).toLowerCase() === "true";
  boxed("java.lang.Boolean", truth, { parseBoolean: truth, TRUE: true, FALSE: false });
  const mathematics = Object.fromEntries(Object.getOwnPropertyNames(Math).map((name) => [name, Math[name]]));
  addClass("java.lang.Math", null, { ...mathematics, signum: Math.sign });
  for (const name of ["Exception", "RuntimeException"]) addClass(`java.lang.${name}`, (message) => new Error(message));
  kit.extend(Error.prototype, {
    getMessage() {
      return this.message;
    },
  });
  const out = { print: kettle.print, println: kettle.print };
  addClass("java.lang.System", null, {
    out,
    err: out,
    currentTimeMillis: Date.now,
    lineSeparator: () => "\n",
    getProperty: (name, otherwise = null) => kit.variable(String(name)) ?? otherwise,
    setProperty: kettle.setEnvironmentVar,
  });

  class Builder {
    constructor(start) {
      this.text = typeof start === "number" ? "" : text(start);
    }
    append(more) {
      this.text += plain(more);
      return this;
    }
    insert(at, more) {
      this.text = this.text.slice(0, at) + plain(more) + this.text.slice(at);
      return this;
    }
    reverse() {
      this.text = [...this.text].reverse().join("");
      return this;
    }
    setLength(length) {
      this.text = this.text.slice(0, length).padEnd(length, "\0");
    }
    length() {
      return this.text.length;
    }
    toString() {
      return this.text;
    }
  }
  for (const name of ["StringBuilder", "StringBuffer"]) addClass(`java.lang.${name}`, Builder);

  // In the order of Java's numbers for them. A BigDecimal is held as its text.
  const MODES = ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN"];
  const modes = (prefix) => Object.fromEntries(MODES.map((name, number) => [prefix + name, number]));
  const mode = (number) => MODES[kit.inRange(number, MODES.length)].toLowerCase().replace("_", "-");
  const [round, divide] = [native("round", "Bis"), native("divide", "BBis")];
  const [plus, minus, times, over, less] = ["+", "-", "*", "/", "<"].map((operator) => native(operator, "BB"));
  const [exact, scale, trimmed] = ["to_big_number", "scale", "trim_scale"].map((name) => native(name, "B"));
  class BigDecimal {
    constructor(value) {
      this.text = exact(String(value));
    }
    add(other) {
      return new BigDecimal(plus(this, other));
    }
    subtract(other) {
      return new BigDecimal(minus(this, other));
    }
    multiply(other) {
      return new BigDecimal(times(this, other));
    }
    divide(other, ...how) {
      if (!how.length) return new BigDecimal(over(this, other));
      return new BigDecimal(divide(this, other, how.length > 1 ? how[0] : this.scale(), mode(how.at(-1))));
    }
    setScale(places, how) {
      const rounded = round(this, places, mode(how ?? 1)),
        missing = places - scale(rounded);
      if (how === undefined && this.compareTo(rounded)) throw new RangeError(`${this} needs a mode of rounding`);
      return new BigDecimal(missing > 0 && places > 0 ? times(rounded, `1.${"0".repeat(missing)}`) : rounded);
    }
    negate() {
      return this.multiply(-1);
    }
    abs() {
      return this.signum() < 0 ? this.negate() : this;
    }
    stripTrailingZeros() {
      return new BigDecimal(trimmed(this));
    }
    scale() {
      return scale(this);
    }
    compareTo(other) {
      return less(other, this) - less(this, other);
    }
    signum() {
      return this.compareTo(0);
    }
    equals(other) {
      return other instanceof BigDecimal && this.text === other.text;
    }
    doubleValue() {
      return +this.text;
    }
    longValue() {
      return Math.trunc(this.text);
    }
    intValue() {
      return this.longValue();
    }
    toPlainString() {
      return this.text;
    }
    toString() {
      return this.text;
    }
    $plain(type) {
      return type === "Integer" ? this.longValue() : this.text;
    }
  }
  const big = (value) => new BigDecimal(value);
  addClass("java.math.BigDecimal", BigDecimal, { ...modes("ROUND_"), valueOf: big });
  for (const [name, value] of [
    ["ZERO", 0],
    ["ONE", 1],
    ["TEN", 10],
  ]) {
    Object.defineProperty(BigDecimal, name, { get: () => big(value) });
  }
  addClass("java.math.RoundingMode", null, modes(""));
  kit.BigDecimal = BigDecimal;

  const [urlEncode, urlDecode] = [native("url_encode", "s"), native("url_decode", "s")];
  const inUtf8 =
    (work) =>
    (value, encoding = "UTF-8") => {
      if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`a URL in ${encoding} is not supported`);
      return work(String(value));
    };
  const asForm = (value) =>
    urlEncode(value).replace(/%20|%2A|~/g, (it) => ({ "%20": "+", "%2A": "*", "~": "%7E" })[it]);
  addClass("java.net.URLEncoder", null, { encode: inUtf8(asForm) });
  addClass("java.net.URLDecoder", null, { decode: inUtf8(urlDecode) });
  const charsets = { UTF_8: "UTF-8", ISO_8859_1: "ISO-8859-1", US_ASCII: "US-ASCII" };
  addClass("java.nio.charset.StandardCharsets", null, charsets);
  addClass("java.nio.charset.Charset", null, { forName: String });

  const fromHex = native("from_hex", "s");
  const digests = Object.fromEntries(["md5", "sha1", "sha256", "sha512"].map((name) => [name, native(name, "b")]));
  addClass("java.security.MessageDigest", null, {
    getInstance(name) {
      const digest = digests[name.toLowerCase().replace("-", "")];
      if (!digest) throw new RangeError(`the digest \`${name}\` is not supported`);
      let bytes = [];
      const update = (more) => void (bytes = bytes.concat(more));
      return {
        update,
        reset: () => void (bytes = []),
        digest: (more = []) => (update(more), fromHex(digest(bytes.splice(0)))),
      };
    },
  });
});
