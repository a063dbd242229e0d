// Compatibility mode: the class that a field is wrapped in. Most methods change the value itself, and return it.
(function (kit) {
  "use strict";
  const { Date, Math, Number, Object, String, Symbol, TypeError } = globalThis;
  const { native, kettle, date, inRange } = kit;

  const DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS";
  const [javaText, toBoolean] = [native("java_string", "n"), native("kettle_to_boolean", "s")];
  const [rounded, monthEnd] = [native("round", "nis"), native("days_in_month", "d")];
  const typeOf = (value) =>
    value instanceof Date ? "Date" : ({ number: "Number", boolean: "Boolean" }[typeof value] ?? "String");
  const bare = (value) => (value instanceof Value ? value.value : value);
  const wrapped = (value) => (value instanceof Value ? value : new Value("", typeOf(value), value));

  class Value {
    constructor(name, type, value, size = {}) {
      this.size = size;
      this.name = name;
      this.type = type;
      this.value = value;
    }
    Clone() {
      return new Value(this.name, this.type, this.value, this.size);
    }
    clone() {
      return this.Clone();
    }
    getName() {
      return this.name;
    }
    setName(name) {
      this.name = name;
    }
    getLength() {
      return this.size.length ?? -1;
    }
    getPrecision() {
      return this.size.precision ?? -1;
    }
    setLength(length, precision = this.size.precision) {
      this.size = { length, precision };
    }
    getType() {
      return kit.TYPES.indexOf(this.type);
    }
    getTypeDesc() {
      return this.type;
    }
    isNumeric() {
      return /Integer|Number/.test(this.type);
    }
    isNull() {
      return this.value === null;
    }
    isEmpty() {
      return false;
    }
    setNull(isNull = true) {
      if (isNull) this.value = null;
    }
    setValue(value) {
      if (value === undefined) throw new TypeError("`setValue` needs a value");
      if (value instanceof Value) this.become(value.type, value.value);
      else this.become(value === null ? this.type : typeOf(value), value instanceof String ? String(value) : value);
    }
    become(type, value) {
      if (type !== this.type) this.size = {};
      this.type = type;
      this.value = value;
      return this;
    }
    setType(type) {
      this.become(kit.TYPES[type], this.$plain(kit.TYPES[type]));
    }

    getString() {
      if (this.value === null || this.type === "String") return this.value;
      if (this.type === "Number") return javaText(this.value);
      if (this.type === "Boolean") return this.value ? "Y" : "N";
      return this.value instanceof Date ? kit.dateText(this.value, DATE_MASK) : String(this.value);
    }
    getStringLength() {
      return this.getString()?.length ?? 0;
    }
    getNumber() {
      return this.type === "String" ? +this.value || 0 : +this.value;
    }
    getBigNumber() {
      return this.value === null ? null : new kit.BigDecimal(this.getNumber());
    }
    getInteger() {
      return this.type !== "String" ? Math.round(+this.value) : /^\s*[-+]?\d+$/.test(this.value) ? +this.value : 0;
    }
    getBoolean() {
      return this.value !== null && (this.type === "String" ? !!toBoolean(this.value) : !!this.value);
    }
    getDate() {
      return this.type === "String" ? kettle.str2date(this.value, DATE_MASK) : date(this.value && +this.value);
    }
    getBytes() {
      return this.value;
    }
    // As in a report of fixed widths: padded, and with a blank in place of a sign. Operators see this text too.
    toString() {
      const [length, places] = [Math.max(this.getLength(), 0), this.getPrecision()];
      if (this.type === "Boolean") return String(this.value ?? "");
      if (this.isNull() || !/^(Integer|Number)$/.test(this.type))
        return (this.getString() ?? "").padEnd(Math.min(length, 16384));
      const zeros = (count) => "0".repeat(Math.max(count, 1));
      let mask = zeros(length);
      if (this.type === "Number" && (!length || places < 0)) mask += length ? ".00" : ".0########";
      else if (this.type === "Number" && places) mask = `${zeros(length - places)}.${zeros(places)}`;
      return (this.value < 0 ? "" : " ") + kettle.num2str(this.value, mask);
    }
    [Symbol.toPrimitive](hint) {
      return hint === "number" && this.type !== "String" ? this.getNumber() : this.toString();
    }
    // What a field of `type` gets.
    $plain(type) {
      if (this.value === null || type === this.type) return this.value;
      return this[`get${{ Timestamp: "Date", BigNumber: "Number", Binary: "Bytes" }[type] ?? type}`]();
    }

    compare(other) {
      const key = (value) =>
        value.isNull() ? "" : this.type === "String" ? value.getString().toLowerCase() : value.getNumber();
      const [a, b] = [key(this), key(wrapped(other))];
      return a === "" || b === "" ? (a !== "") - (b !== "") : kit.order(a, b);
    }
    equals(other) {
      return this.compare(other) === 0;
    }
    isEqualTo(other) {
      return this.equals(other);
    }
    nvl(other) {
      return (this.isNull() && this.setValue(other), this);
    }
    sysdate() {
      return this.become("Date", date(Date.now()));
    }
    length() {
      return this.become("Number", this.getStringLength());
    }
    plus(other) {
      if (this.type === "String") return this.become("String", `${this.getString()}${wrapped(other).getString()}`);
      return this.compute(other, (a, b) => a + b);
    }
    minus(other) {
      return this.compute(other, (a, b) => a - b);
    }
    multiply(other) {
      return this.isNull() || bare(other) === null
        ? this.become(this.type, null)
        : this.compute(other, (a, b) => a * b);
    }
    divide(other) {
      return this.isNull() || bare(other) === null
        ? this.become(this.type, null)
        : this.compute(other, (a, b) => a / b);
    }
    compute(other, operation) {
      if (!this.isNumeric()) throw new TypeError(`\`${this.name}\` is not a number`);
      if (this.type !== "Integer")
        return this.become(this.type, operation(this.getNumber(), wrapped(other).getNumber()));
      return this.become(this.type, Math.trunc(operation(this.getInteger(), wrapped(other).getInteger())));
    }
  }

  // Adds methods that read the value with `getter`, and leave one of `type`, or of the same. Null stays null.
  const changing = (getter, type, methods) => {
    for (const [name, work] of Object.entries(methods)) {
      Value.prototype[name] = function (...given) {
        return this.become(type ?? this.type, this.isNull() ? null : work(this[getter](), ...given.map(bare)));
      };
    }
  };
  const masked = (work) => (value, mask, decimal, grouping, currency) =>
    work(
      value,
      (mask || "#,##0.###").replace("¤", `'${currency || "$"}'`),
      decimal || ".",
      grouping || (decimal === "," ? "." : ","),
    );
  const { upper, lower, trim, ltrim, rtrim } = kettle;
  changing("getString", "String", {
    upper,
    lower,
    trim,
    ltrim,
    rtrim,
    initcap: kettle.initCap,
    lpad: (text, size, fill = " ") => kettle.lpad(text, fill, size).slice(-size),
    rpad: (text, size, fill = " ") => kettle.rpad(text, fill, size).slice(0, size),
    replace: (text, part, by) => text.$replace(part, by),
    substr(text, from, to = -1) {
      if (from < 0) return text;
      return text.slice(inRange(from, text.length + 1), to < 0 ? text.length : inRange(to, text.length + 1));
    },
    leftstr: (text, size) => text.slice(0, size) || null,
    rightstr: (text, size) => (text ? text.slice(Math.max(text.length - size, 0)) : null),
  });
  for (const [name, ours] of Object.entries({
    byteToHexEncode: "latin1_to_hex",
    hexToByteDecode: "hex_to_latin1",
    charToHexEncode: "utf16_to_hex",
    hexToCharDecode: "hex_to_utf16",
  }))
    changing("getString", "String", { [name]: native(ours, "s") });
  changing("getString", "Boolean", { startsWith: (text, start) => text.startsWith(start) });
  changing("getString", "Date", { str2dat: (text, mask) => kettle.str2date(text, mask) });
  changing("getString", "Number", { str2num: masked(kit.localNumber) });
  changing("getNumber", "String", { num2str: masked(kit.localText) });
  changing("getNumber", "Date", { num2dat: date });
  changing("getNumber", null, { abs: Math.abs, sign: Math.sign });
  changing("getNumber", "Number", {
    ...Object.fromEntries(
      "acos asin atan atan2 ceil cos exp floor log sin sqrt tan".split(" ").map((name) => [name, Math[name]]),
    ),
    dat2num: Number,
    power: Math.pow,
    mod: (a, b) => a - b * Math.floor(a / b),
    round: (number, places) => (places === undefined ? Math.round(number) : rounded(number, places, "half-even")),
  });
  changing("getBoolean", "Boolean", {
    bool_not: (a) => !a,
    bool_and: (a, b) => a && !!b,
    bool_or: (a, b) => a || !!b,
    bool_xor: (a, b) => a !== !!b,
  });
  changing("getDate", "String", { dat2str: (when, mask) => kettle.date2str(when, mask) });
  changing("getDate", "Date", {
    add_days: (when, count) => kettle.dateAdd(when, "d", count),
    add_months: (when, count) => kettle.dateAdd(when, "m", count),
    first_day: (when) => kettle.dateAdd(when, "d", 1 - when.getDate()),
    last_day: (when) => kettle.dateAdd(when, "d", monthEnd(when) - when.getDate()),
  });
  changing("$own", null, {
    trunc: (value, level) =>
      value instanceof Date
        ? kettle.truncDate(value, level ?? 3)
        : Math.trunc(value * 10 ** (level ?? 0)) / 10 ** (level ?? 0),
  });
  Value.prototype.$own = function () {
    return this.value;
  };
  for (const type of ["String", "Integer", "Number", "BigNumber", "Boolean", "Date", "Binary"]) {
    Value.prototype[`is${type}`] = function () {
      return this.type === type;
    };
  }
  const tests = {
    equal: [0],
    different: [-1, 1],
    smaller: [-1],
    smaller_equal: [-1, 0],
    greater: [1],
    greater_equal: [0, 1],
  };
  for (const [name, orders] of Object.entries(tests)) {
    Value.prototype[name] = function (other) {
      return this.become("Boolean", orders.includes(this.compare(other)));
    };
  }

  const row = (values) =>
    kit.javaObject("row", {
      size: () => values.length,
      getValue: (index) => values[inRange(index, values.length)],
      searchValue: (name) => values.find((value) => value.name.toLowerCase() === name.toLowerCase()) ?? null,
      searchValueIndex: (name) => values.findIndex((value) => value.name.toLowerCase() === name.toLowerCase()),
      getFieldNames: () => values.map((value) => value.name),
    });
  Object.assign(kit, { Value, compatibleRow: row });
});
