// Java's masks, with their locales and time zones, and its calendar.
(function (kit) {
  "use strict";
  const { Date, Math, Object, RangeError, String } = globalThis;
  const { native, addClass, kettle, JavaDate, adding } = kit;

  class Locale {
    constructor(language, country = "") {
      Object.assign(this, { language, country });
    }
    getLanguage() {
      return this.language;
    }
    getCountry() {
      return this.country;
    }
    toString() {
      return this.country ? `${this.language}_${this.country}` : this.language;
    }
  }
  const locales = {
    ROOT: "en",
    ENGLISH: "en",
    US: "en_US",
    UK: "en_GB",
    CANADA: "en_CA",
    GERMAN: "de",
    GERMANY: "de_DE",
    FRENCH: "fr",
    FRANCE: "fr_FR",
    ITALIAN: "it",
    ITALY: "it_IT",
    CHINESE: "zh",
    CHINA: "zh_CN",
    JAPANESE: "ja",
    JAPAN: "ja_JP",
  };
  const locale = (tag) => new Locale(...tag.split(/[-_]/));
  for (const name of Object.keys(locales)) locales[name] = locale(locales[name]);
  addClass("java.util.Locale", Locale, { ...locales, forLanguageTag: locale, getDefault: () => locales.US });

  // The local zone has no name.
  const zone = (id) => ({ id, getID: () => id ?? kettle.date2str(0, "zzz") });
  addClass("java.util.TimeZone", null, { getTimeZone: (id) => zone(String(id)), getDefault: () => zone() });

  addClass("java.util.Date", JavaDate);
  addClass("java.sql.Timestamp", JavaDate);
  addClass(
    "java.text.SimpleDateFormat",
    class {
      constructor(mask, { language } = locales.US) {
        Object.assign(this, { mask, language, zone: [] });
      }
      format(when) {
        return kettle.date2str(when.getTime?.() ?? +when, this.mask, this.language, ...this.zone);
      }
      parse(text) {
        return kettle.str2date(String(text), this.mask, this.language, ...this.zone);
      }
      applyPattern(mask) {
        this.mask = mask;
      }
      toPattern() {
        return this.mask;
      }
      setTimeZone({ id }) {
        this.zone = id ? [id] : [];
      }
      // An impossible date is an error either way.
      setLenient() {}
    },
  );

  class Symbols {
    constructor({ language } = locales.US) {
      [this.decimal, this.grouping] = kit.symbols(language);
    }
    setDecimalSeparator(symbol) {
      this.decimal = symbol;
    }
    setGroupingSeparator(symbol) {
      this.grouping = symbol;
    }
  }
  class DecimalFormat {
    constructor(mask = "#,##0.###", symbols = new Symbols()) {
      Object.assign(this, { mask, symbols });
    }
    format(number) {
      return kit.localText(+number, this.mask, this.symbols.decimal, this.symbols.grouping);
    }
    parse(text) {
      return kit.localNumber(String(text), this.mask, this.symbols.decimal, this.symbols.grouping);
    }
    applyPattern(mask) {
      this.mask = mask;
    }
    setDecimalFormatSymbols(symbols) {
      this.symbols = symbols;
    }
  }
  const getInstance = (locale) => new DecimalFormat(undefined, new Symbols(locale));
  addClass("java.text.DecimalFormatSymbols", Symbols);
  addClass("java.text.DecimalFormat", DecimalFormat);
  addClass("java.text.NumberFormat", null, { getInstance, getNumberInstance: getInstance });
  const forms = Object.fromEntries(["NFC", "NFD", "NFKC", "NFKD"].map((form) => [form, form]));
  addClass("java.text.Normalizer", null, { Form: forms, normalize: native("normalize", "ss") });

  const numbered = (names, first) => Object.fromEntries(names.split(" ").map((name, at) => [name, first + at]));
  const constants = {
    ...numbered("YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK DAY_OF_WEEK_IN_MONTH", 1),
    ...numbered("AM_PM HOUR HOUR_OF_DAY MINUTE SECOND MILLISECOND", 9),
    ...numbered("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER", 0),
    ...numbered("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY", 1),
    ...numbered("AM PM", 0),
    DATE: 5,
  };
  // For each field: the mask that shows it, and what adds one to it, as a unit and a count.
  const FIELDS = [
    ,
    ["y", "y"],
    ["M", "m"],
    ["w", "w"],
    ["W", "w"],
    ["d", "d"],
    ["D", "d"],
    ["u", "d"],
    ["F", "w"],
    ["H", "hh", 12],
    ["K", "hh"],
    ["H", "hh"],
    ["m", "mi"],
    ["s", "ss"],
    ["S"],
  ];
  // The position in `parts` of the fields that can be set by themselves.
  const PART = { 1: 0, 2: 1, 5: 2, 11: 3, 12: 4, 13: 5, 14: 6 };
  const described = (field) => FIELDS[kit.inRange(field - 1, FIELDS.length - 1) + 1];

  // As in Java, parts that are set count together when the time is next asked for, so 31 and then March is no overflow.
  class Calendar {
    constructor(...given) {
      this.setTimeInMillis(Date.now());
      if (given.some((it) => it.id)) throw new RangeError("a Calendar in another time zone is not supported");
      if (given.some((it) => it.language && it.language !== "en")) this.hasOtherWeeks = true;
      if (given.length >= 3) this.parts = [...given, 0, 0, 0, 0].slice(0, 7);
    }
    getTimeInMillis() {
      if (this.parts) this.setTimeInMillis(new Date(...this.parts).getTime());
      return this.millis;
    }
    setTimeInMillis(millis) {
      Object.assign(this, { millis, parts: null });
    }
    getTime() {
      return new JavaDate(this.getTimeInMillis());
    }
    setTime(when) {
      this.setTimeInMillis(when.getTime());
    }
    get(field) {
      if (this.hasOtherWeeks && (field === 3 || field === 4))
        throw new RangeError("only the weeks of the US are supported");
      const shown = +kit.dateText(this.getTimeInMillis(), described(field)[0]);
      return field === 2 ? shown - 1 : field === 7 ? (shown % 7) + 1 : field === 9 ? Math.trunc(shown / 12) : shown;
    }
    add(field, count) {
      const [, unit, times = 1] = described(field),
        millis = this.getTimeInMillis();
      this.setTimeInMillis(unit ? adding.get(unit)(millis, count * times) : millis + count);
    }
    set(...given) {
      const [field, value] = given;
      if (given.length === 2 && !(field in PART)) return this.add(field, value - this.get(field));
      this.parts ??= Object.keys(PART).map((field) => this.get(+field));
      if (given.length === 2) this.parts[PART[field]] = value;
      else this.parts.splice(0, given.length, ...given);
    }
    clear(field) {
      if (field === undefined) this.parts = [1970, 0, 1, 0, 0, 0, 0];
      else this.set(field, this.getActualMinimum(field));
    }
    getActualMinimum(field) {
      return field === 2 || field >= 9 ? 0 : 1;
    }
    getActualMaximum(field) {
      const [year, month] = [this.get(1), this.get(2)];
      const days = { 5: new Date(year, month + 1, 0).getDate(), 6: 337 + new Date(year, 2, 0).getDate() };
      const most = { ...days, 2: 11, 7: 7, 10: 11, 11: 23, 12: 59, 13: 59, 14: 999 }[field];
      if (!most) throw new RangeError(`the maximum of the Calendar's field ${field} is not supported`);
      return most;
    }
    compareTo(other) {
      return kit.order(this.getTimeInMillis(), other.getTimeInMillis());
    }
    before(other) {
      return this.compareTo(other) < 0;
    }
    after(other) {
      return this.compareTo(other) > 0;
    }
    clone() {
      return Object.assign(new Calendar(), this, { parts: this.parts?.slice() });
    }
    $plain() {
      return this.getTimeInMillis();
    }
  }
  kit.extend(Calendar.prototype, constants);
  for (const name of ["Calendar", "GregorianCalendar"]) {
    addClass(`java.util.${name}`, Calendar, { ...constants, getInstance: (...given) => new Calendar(...given) });
  }
});
