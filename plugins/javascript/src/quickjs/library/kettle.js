// The functions that Kettle adds to JavaScript. A null argument gives null, or NaN where a number is due.
(function (kit) {
  "use strict";
  const { Date, Map, Math, Number, Object, RangeError, String, TypeError, eval: evaluate } = globalThis;
  const { native, date, dateText, matcher } = kit;
  const all = {};

  const orNaN = (given) => (value) => (value === null ? NaN : given(value));
  const isMissing = (given) => given.includes(null) || given.includes(undefined);
  // Gives `absent` if an argument is null, and undefined if one is that. Spreading the arguments would cost more than
  // most of the functions do.
  const guarded = (absent, work) => {
    const missing = (...given) => (given.includes(null) ? absent : undefined);
    if (work.length === 2) return (a, b) => (a == null || b == null ? missing(a, b) : work(a, b));
    if (work.length === 3) return (a, b, c) => (a == null || b == null || c == null ? missing(a, b, c) : work(a, b, c));
    return (a) => (a == null ? missing(a) : work(a));
  };
  const unit = (name) => String(name).toLowerCase();
  const position = (value) => Math.round(value);

  const onText = {
    trim: "trim",
    ltrim: "trim_start",
    rtrim: "trim_end",
    upper: "upper",
    lower: "lower",
    initCap: "init_cap",
    getDigitsOnly: "only_digits",
    removeDigits: "remove_digits",
    escapeXml: "escape_xml",
    unEscapeXml: "unescape_xml",
    escapeHtml: "escape_html",
    unEscapeHtml: "unescape_html",
    escapeSQL: "escape_sql",
    protectXMLCDATA: "cdata",
    isEmpty: "is_empty",
    LuhnCheck: "is_luhn",
    fileExists: "is_file",
    isFile: "is_file",
    isFolder: "is_folder",
  };
  for (const [theirs, ours] of Object.entries(onText)) all[theirs] = native(ours, "s");

  const [rest, part] = [native("java_substring", "si"), native("kettle_substr", "sii")];
  const [find, without] = [native("java_index_of", "ssi"), native("remove_chars", "ss")];
  const [replaceMatches, repeat] = [native("replace_matches", "sss"), native("repeat", "si")];
  const [fits, countMatches] = [native("fits_encoding", "ss"), native("count_matches", "ss")];
  Object.assign(all, {
    lpad: native("kettle_lpad", "ssi"),
    rpad: native("kettle_rpad", "ssi"),
    removeCRLF: (text) => without(text, "\r\n"),
    substr: (text, from, length) =>
      length === undefined ? rest(text, position(from)) : part(text, position(from), position(length)),
    indexOf: (text, sought, from = 0) => (from === null ? -1 : (find(text, sought, position(from)) ?? -1)),
    fillString: guarded(null, (fill, count) => {
      if (String(fill).length !== 1) throw new RangeError("`fillString` takes one character");
      return repeat(fill, count);
    }),
    replace(text, ...pairs) {
      if (pairs.length % 2 || !pairs.length)
        throw new TypeError("`replace` takes pairs of a pattern and a replacement");
      if (pairs[0] === null) return null;
      for (let at = 0; at < pairs.length; at += 2)
        text = replaceMatches(text, String(pairs[at]), String(pairs[at + 1]));
      return text;
    },
    decode(value, ...pairs) {
      if (value == null || pairs[0] == null) return value === null || pairs[0] === null ? null : undefined;
      for (let at = 0; at + 1 < pairs.length; at += 2) if (pairs[at] === value) return pairs[at + 1];
      return pairs.length % 2 ? pairs.at(-1) : value;
    },
    isRegExp: (text, ...sources) =>
      text == null ? text : sources.findIndex((source) => matcher(source, true)(text).length) + 1 || -1,
    str2RegExp: guarded(null, (text, source) => {
      const groups = matcher(
        source,
        true,
      )(text)[0]
        ?.slice(2)
        .map((group) => group ?? null);
      return groups?.length ? groups : null;
    }),
    getOcuranceString: (text, source) => countMatches(text, source) ?? 0,
    isCodepage: guarded(null, (text, encoding) => fits(text, encoding)),
    isMailValid: (text) => text !== null && String(text).includes("@") && String(text).includes("."),
  });

  // The decimal and grouping symbols of a language.
  const symbols = (language) => {
    const code = unit(language).slice(0, 2);
    if ("fr ru pl cs sk fi sv no nb hu uk bg et lv lt".includes(code)) return [",", "\u00a0"];
    if ("de es it pt nl da tr el ro hr sl sr id in vi ca".includes(code)) return [",", "."];
    if ("en ja zh ko th he iw ms".includes(code)) return [".", ","];
    throw new RangeError(`the language \`${language}\` is not supported for numbers`);
  };
  const NUMBER_MASK = "#,##0.###";
  const [numberText, numberIn] = [native("kettle_num2str", "ns"), native("kettle_str2num", "ss")];
  const [localText, localNumber] = [native("to_text", "nsss"), native("parse_number", "ssss")];
  const ltrim = all.ltrim;
  Object.assign(all, {
    abs: guarded(NaN, Math.abs),
    ceil: guarded(NaN, Math.ceil),
    floor: guarded(NaN, Math.floor),
    trunc: guarded(null, Math.trunc),
    isNum: guarded(null, (value) => !Number.isNaN(+value)),
    num2str: (number, mask = NUMBER_MASK, language) =>
      language === undefined ? numberText(number, mask) : language && localText(number, mask, ...symbols(language)),
    str2num(text, mask, language) {
      if (text === null || mask === null || language === null) return NaN;
      if (mask === undefined) return numberIn(ltrim(text), NUMBER_MASK);
      return language === undefined ? numberIn(text, mask) : localNumber(text, mask, ...symbols(language));
    },
  });

  // Java's mask where none is given.
  const DATE_MASK = "M/d/yy h:mm a";
  const [dateIn, localDate] = [native("kettle_str2date", "ss"), native("parse_leading_date", "ssss")];
  const str2date = (text, mask = DATE_MASK, ...place) => {
    const isPlain = !place.length || (place.length === 1 && place[0] === "en");
    return date(isPlain ? dateIn(text, mask) : localDate(text, mask, place[0] && unit(place[0]), ...place.slice(1)));
  };
  const date2str = (when, mask = DATE_MASK, language, zone) => {
    if (language === undefined) return dateText(when, mask);
    return dateText(when, mask, language && unit(language), ...(zone === undefined ? [] : [zone]));
  };

  const table = (names, letters) => new Map(Object.entries(names).map(([key, ours]) => [key, native(ours, letters)]));
  const ofDate = (name) => native(name, "d");
  const [year, month, isWorkingDay] = ["year", "month", "is_working_day"].map(ofDate);
  const adding = table(
    {
      y: "add_years",
      m: "add_months",
      w: "add_weeks",
      d: "add_days",
      wd: "add_working_days",
      hh: "add_hours",
      mi: "add_minutes",
      ss: "add_seconds",
    },
    "di",
  );
  const between = table(
    { d: "days_between", w: "weeks_between", hh: "hours_between", mi: "minutes_between", ss: "seconds_between" },
    "dd",
  );
  const days = table({ y: "day_of_year", m: "day", w: "day_of_week" }, "d");
  const starts = ["second", "minute", "hour", "day", "month", "year"].map((period) => ofDate(`start_of_${period}`));
  days.set("wm", (when) => Math.ceil(days.get("m")(when) / 7));
  between.set("y", (from, to) => year(to) - year(from));
  between.set("m", (from, to) => (year(to) - year(from)) * 12 + month(to) - month(from));
  // Kettle steps from `to` towards `from` until it is there, and so counts `to` and never gives less than 0.
  between.set("wd", (from, to) => {
    const step = +to < +from ? 1 : -1;
    let count = 0;
    for (let day = +to; (day - from) * step < 0; day = adding.get("d")(day, step)) count += isWorkingDay(day);
    return count;
  });
  Object.assign(all, {
    str2date,
    date2str,
    year: orNaN(year),
    month: guarded(NaN, (when) => month(when) - 1),
    quarter: orNaN(ofDate("quarter")),
    week: orNaN(ofDate("week")),
    isDate: guarded(null, (value) => value instanceof Date),
    isWorkingDay: guarded(null, isWorkingDay),
    getNextWorkingDay: (when) => date(adding.get("wd")(when, 1)),
    getDayNumber: guarded(NaN, (when, of) => (days.get(unit(of)) ?? days.get("y"))(when)),
    dateDiff: guarded(NaN, (from, to, of) => (between.get(unit(of)) ?? between.get("d"))(from, to)),
    dateAdd: guarded(null, (when, of, count) => {
      const add = adding.get(of) ?? adding.get(unit(of));
      if (!add) throw new RangeError(`\`dateAdd\` has no unit \`${of}\``);
      return date(add(when, count));
    }),
    truncDate: guarded(null, (when, level) => date(starts[kit.inRange(level, starts.length)](when))),
    getFiscalDate: guarded(null, (when, start) => {
      const passed = Math.trunc((when - dateIn(`${start}${year(when)}`, "dd.MM.yyyy")) / 86400000);
      return date(adding.get("d")(new Date(year(when) + 1, 0, 1), passed));
    }),
  });

  // Kettle describes only files that exist.
  const exists = native("file_exists", "s");
  const ofFile = (ours, absent) => {
    const describe = native(ours, "s");
    return (path) => (exists(path) ? (describe(path) ?? "") : absent);
  };
  const [bytesOf, decode] = [native("file_bytes", "s"), native("decode_text", "bs")];
  const [modified, textOf] = [native("file_modified", "s"), native("file_text", "s")];
  Object.assign(all, kit.effects, {
    getFileSize: ofFile("file_size", 0),
    getShortFilename: ofFile("file_name", null),
    getFileExtension: ofFile("file_extension", null),
    getParentFoldername: ofFile("file_folder", null),
    getLastModifiedTime: (path, mask) => dateText(modified(path), mask ?? "yyyy-MM-dd"),
    loadFileContent: (path, encoding) =>
      /^utf-?8$/i.test(encoding ?? "utf8") ? textOf(path) : decode(bytesOf(path), encoding),
    LoadScriptFile: (...paths) => paths.forEach((path) => evaluate(kit.adapt(textOf(path)))),
    fireToDB(connection, sql) {
      const [types, ...rows] = kit.effects.fireToDB(connection, sql);
      return rows.map((row) => row.map((value, at) => (/Date|Timestamp/.test(types[at]) ? date(value) : value)));
    },
  });

  const getVariable = (name, otherwise = null) => kit.variable(String(name)) ?? otherwise;
  const logger = (level) => (message) => kit.log(level, message);
  const [error, info, detail, debug] = ["error", "info", "detail", "debug"].map(logger);
  const levels = { e: error, m: info, b: info, d: debug, l: detail, r: debug };
  const print = (...texts) => info(texts.map(String).join(""));
  Object.assign(all, {
    getVariable: (name, otherwise) => getVariable(name, String(otherwise)),
    setVariable: (name, value, scope) => kit.setVariable(String(name), String(value), String(scope)),
    getEnvironmentVar: (name) => getVariable(name, ""),
    setEnvironmentVar: (name, value) => kit.setVariable(String(name), String(value), "s"),
    getTransformationName: () => getVariable("Internal.Transformation.Name", ""),
    writeToLog: (...given) =>
      void (isMissing(given) || (given.length > 1 ? levels[unit(given[0])] : debug)?.(given.at(-1))),
    print,
    println: print,
    Alert: (message) => (detail(message), ""),
  });
  kit.extend(globalThis, all);

  // The methods of what has variables and a log: a step, a job or an entry.
  const substitute = native("substitute_variables", "s");
  const logging = {
    logError: error,
    logMinimal: info,
    logBasic: info,
    logDetailed: detail,
    logDebug: debug,
    logRowlevel: debug,
    getLogChannel: () => kit.javaObject("log", logging),
  };
  kit.space = (scope) => ({
    ...logging,
    getVariable,
    getParameterValue: (name) => getVariable(name),
    environmentSubstitute: (text) => substitute(text),
    setVariable: (name, value) => kit.setVariable(String(name), String(value ?? ""), scope),
  });
  Object.assign(kit, { kettle: all, symbols, localText, localNumber, decode, adding });
});
