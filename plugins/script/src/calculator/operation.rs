//! The operations of the calculator: for each, its Kettle code, what it takes, and the Rhai that computes it.

use samovar_plugin_api::Type;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an operand is turned into.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// A number of the type that the arithmetic is done in.
    Numeric,
    /// Its own type, whichever that is.
    Any,
    /// The type of the first operand.
    LikeA,
    /// A Date, unless it is a Timestamp.
    Instant,
    /// Its text, whatever its mask.
    Plain,
    /// Its text under its mask.
    Masked,
    /// An Integer.
    Count,
    /// A Number.
    Float,
}

macro_rules! operations {
    ($($(#[doc = $doc:literal])+ $name:ident $code:literal [$($operand:ident),*] $rhai:literal)*) => {
        /// What to compute. A null operand gives null, unless stated.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Operation {
            $($(#[doc = $doc])+ $name,)*
        }

        impl Operation {
            pub const KETTLE_CODES: &[(&str, Self)] = &[$(($code, Self::$name)),*];

            /// The operands, and the expression in which `{a}`, `{b}` and `{c}` stand for them.
            pub fn form(self) -> (&'static [Operand], &'static str) {
                match self {
                    $(Self::$name => (&[$(Operand::$operand),*], $rhai),)*
                }
            }
        }
    };
}

operations! {
    /// The text in `a`, which names no field here.
    Constant "CONSTANT" [] ""
    /// A.
    Copy "COPY_FIELD" [Any] "{a}"
    /// A, or B if A is null.
    IfNull "NVL" [Any, LikeA] "{a} ?? {b}"

    /// A + B. If A is a String, the two texts joined.
    Add "ADD" [Numeric, Numeric] "{a} + {b}"
    /// A + B + C. If A is a String, the three texts joined.
    Add3 "ADD3" [Numeric, Numeric, Numeric] "{a} + {b} + {c}"
    /// A - B. For dates, in milliseconds.
    Subtract "SUBTRACT" [Numeric, Numeric] "{a} - {b}"
    /// A * B. If A is a String, that text B times.
    Multiply "MULTIPLY" [Numeric, Numeric] "{a} * {b}"
    /// A / B. Two Integers give a whole number, cut towards zero.
    Divide "DIVIDE" [Numeric, Numeric] "{a} / {b}"
    /// The remainder of A / B, with the sign of A. Both are first converted to the type of the result.
    Remainder "REMAINDER" [Numeric, Numeric] "{a} % {b}"
    /// A * A.
    Square "SQUARE" [Numeric] "{a} * {a}"
    /// The square root of A, rounded if A is an Integer.
    SquareRoot "SQUARE_ROOT" [Float] "sqrt({a})"
    /// A without its sign.
    Abs "ABS" [Numeric] "abs({a})"
    /// 100 * A / B.
    Percent "PERCENT_1" [Numeric, Numeric] "100 * {a} / {b}"
    /// A - A * B / 100.
    SubtractPercent "PERCENT_2" [Numeric, Numeric] "{a} - {a} * {b} / 100"
    /// A + A * B / 100.
    AddPercent "PERCENT_3" [Numeric, Numeric] "{a} + {a} * {b} / 100"
    /// A + B * C.
    AddProduct "COMBINATION_1" [Numeric, Numeric, Numeric] "{a} + {b} * {c}"
    /// The square root of A * A + B * B, rounded if both are Integers.
    Hypotenuse "COMBINATION_2" [Float, Float] "sqrt({a} * {a} + {b} * {b})"

    /// A as a whole number, with ties away from zero.
    Round "ROUND_STD_1" [Numeric] "round({a})"
    /// A to B places, with ties away from zero. B may be negative.
    RoundTo "ROUND_STD_2" [Numeric, Count] "round({a}, {b})"
    /// As `round`, with ties towards plus infinity.
    RoundHalfCeiling "ROUND_1" [Numeric] r#"round({a}, 0, "half-ceiling")"#
    /// As `round-to`, with ties towards plus infinity.
    RoundHalfCeilingTo "ROUND_2" [Numeric, Count] r#"round({a}, {b}, "half-ceiling")"#
    /// As `round`, in mode B: 0 up, 1 down, 2 ceiling, 3 floor, 4 half up, 5 half down, 6 half even, -1 half ceiling.
    RoundCustom "ROUND_CUSTOM_1" [Numeric, Count] "round({a}, 0, {b})"
    /// As `round-to`, in mode C.
    RoundCustomTo "ROUND_CUSTOM_2" [Numeric, Count, Count] "round({a}, {b}, {c})"
    /// The least whole number that is not below A.
    Ceil "CEIL" [Numeric] "ceil({a})"
    /// The greatest whole number that is not above A.
    Floor "FLOOR" [Numeric] "floor({a})"

    /// The year of date A. All parts of dates are those of the local time zone.
    Year "YEAR_OF_DATE" [Instant] "year({a})"
    /// The quarter of date A, 1 to 4.
    Quarter "QUARTER_OF_DATE" [Instant] "quarter({a})"
    /// The month of date A, 1 to 12.
    Month "MONTH_OF_DATE" [Instant] "month({a})"
    /// The day of the month of date A.
    Day "DAY_OF_MONTH" [Instant] "day({a})"
    /// The day of the year of date A.
    DayOfYear "DAY_OF_YEAR" [Instant] "day_of_year({a})"
    /// The weekday of date A, from Sunday as 1.
    DayOfWeek "DAY_OF_WEEK" [Instant] "day_of_week({a})"
    /// The week of date A. Weeks start on Sunday, and week 1 holds 1 January.
    Week "WEEK_OF_YEAR" [Instant] "week({a})"
    /// The week of date A by ISO 8601.
    IsoWeek "WEEK_OF_YEAR_ISO8601" [Instant] "iso_week({a})"
    /// The year that the ISO week of date A is in.
    IsoYear "YEAR_OF_DATE_ISO8601" [Instant] "iso_year({a})"
    /// The hour of date A.
    Hour "HOUR_OF_DAY" [Instant] "hour({a})"
    /// The minute of date A.
    Minute "MINUTE_OF_HOUR" [Instant] "minute({a})"
    /// The second of date A.
    Second "SECOND_OF_MINUTE" [Instant] "second({a})"
    /// Date A without its time of day.
    StartOfDay "REMOVE_TIME_FROM_DATE" [Instant] "start_of_day({a})"

    /// Date A, B months later. A day past the month's end becomes its last.
    AddMonths "ADD_MONTHS" [Instant, Count] "add_months({a}, {b})"
    /// Date A, B days later, at the same time on the clock.
    AddDays "ADD_DAYS" [Instant, Count] "add_days({a}, {b})"
    /// Date A after B hours have passed.
    AddHours "ADD_HOURS" [Instant, Count] "add_hours({a}, {b})"
    /// Date A after B minutes have passed.
    AddMinutes "ADD_MINUTES" [Instant, Count] "add_minutes({a}, {b})"
    /// Date A after B seconds have passed.
    AddSeconds "ADD_SECONDS" [Instant, Count] "add_seconds({a}, {b})"
    /// The day of date A at the time in text B, read under the mask in C or else `HH:mm:ss`.
    AtTime "ADD_TIME_TO_DATE" [Instant, Masked, Masked] r#"at_time(to_date({a}), {b}, {c} ?? "HH:mm:ss")"#
    /// Date A - date B in whole days, on the local clock.
    DiffDays "DATE_DIFF" [Instant, Instant] "days_between({b}, {a})"
    /// As `diff-days`, in hours.
    DiffHours "DATE_DIFF_HR" [Instant, Instant] "hours_between({b}, {a})"
    /// As `diff-days`, in minutes.
    DiffMinutes "DATE_DIFF_MN" [Instant, Instant] "minutes_between({b}, {a})"
    /// As `diff-days`, in seconds.
    DiffSeconds "DATE_DIFF_SEC" [Instant, Instant] "seconds_between({b}, {a})"
    /// As `diff-days`, in milliseconds.
    DiffMilliseconds "DATE_DIFF_MSEC" [Instant, Instant] "milliseconds_between({b}, {a})"
    /// The Mondays to Fridays from date B to date A, both included. It is negative if B is later.
    DiffWorkingDays "DATE_WORKING_DIFF" [Instant, Instant] "working_days_between({b}, {a})"

    /// Text A in capitals.
    Upper "UPPER_CASE" [Plain] "upper({a})"
    /// Text A in small letters.
    Lower "LOWER_CASE" [Plain] "lower({a})"
    /// Text A with a capital at the start of each word.
    InitCap "INIT_CAP" [Plain] "init_cap({a})"
    /// The length of text A in UTF-16 units; 0 for null.
    Length "STRING_LEN" [Plain] "utf16_len({a})"
    /// The digits of text A.
    OnlyDigits "GET_ONLY_DIGITS" [Plain] "only_digits({a})"
    /// Text A without digits.
    RemoveDigits "REMOVE_DIGITS" [Plain] "remove_digits({a})"
    /// Text A without carriage returns.
    RemoveCr "REMOVE_CR" [Plain] r#"remove_chars({a}, "\r")"#
    /// Text A without line feeds.
    RemoveLf "REMOVE_LF" [Plain] r#"remove_chars({a}, "\n")"#
    /// Text A without carriage returns and line feeds.
    RemoveCrlf "REMOVE_CRLF" [Plain] r#"remove_chars({a}, "\r\n")"#
    /// Text A without tabs.
    RemoveTabs "REMOVE_TAB" [Plain] r#"remove_chars({a}, "\t")"#
    /// Text A with its variables filled in.
    SubstituteVariables "SUBSTITUTE_VARIABLE" [Plain] "substitute_variables({a})"

    /// Text A with XML's entities.
    EscapeXml "MASK_XML" [Plain] "escape_xml({a})"
    /// Text A with XML's entities resolved.
    UnescapeXml "UNESCAPE_XML" [Plain] "unescape_xml({a})"
    /// Text A with the entities of HTML 4.
    EscapeHtml "ESCAPE_HTML" [Plain] "escape_html({a})"
    /// Text A with the entities of HTML 4 resolved.
    UnescapeHtml "UNESCAPE_HTML" [Plain] "unescape_html({a})"
    /// Text A with each `'` doubled.
    EscapeSql "ESCAPE_SQL" [Plain] "escape_sql({a})"
    /// Text A as an XML CDATA section.
    Cdata "USE_CDATA" [Plain] "cdata({a})"
    /// Two hexadecimal digits for each UTF-16 unit of text A.
    Latin1ToHex "BYTE_TO_HEX_ENCODE" [Masked] "latin1_to_hex({a})"
    /// One character for each two hexadecimal digits of text A.
    HexToLatin1 "HEX_TO_BYTE_DECODE" [Masked] "hex_to_latin1({a})"
    /// Four hexadecimal digits for each UTF-16 unit of text A.
    Utf16ToHex "CHAR_TO_HEX_ENCODE" [Masked] "utf16_to_hex({a})"
    /// One UTF-16 unit for each four hexadecimal digits of text A.
    HexToUtf16 "HEX_TO_CHAR_DECODE" [Masked] "hex_to_utf16({a})"
    /// Whether text A is well-formed XML; false for null.
    IsXml "CHECK_XML_WELL_FORMED" [Masked] "is_xml({a})"

    /// The MD5 digest of the file that A names; null if there is none.
    FileMd5 "MD5" [Plain] "file_md5({a})"
    /// As `file-md5`, with SHA-1.
    FileSha1 "SHA1" [Plain] "file_sha1({a})"
    /// As `file-md5`, with CRC-32, as an Integer.
    FileCrc32 "CRC32" [Plain] "file_crc32({a})"
    /// As `file-md5`, with Adler-32, as an Integer.
    FileAdler32 "ADLER32" [Plain] "file_adler32({a})"
    /// The content of the file that A names, as a Binary.
    FileBytes "LOAD_FILE_CONTENT_BINARY" [Plain] "file_bytes({a})"
    /// Whether the file that A names is well-formed XML; false for null.
    IsXmlFile "CHECK_XML_FILE_WELL_FORMED" [Plain] "is_xml_file({a})"

    /// How many characters must be added, removed or changed to turn text A into text B.
    Levenshtein "LEVENSHTEIN_DISTANCE" [Plain, Plain] "levenshtein({a}, {b})"
    /// As `levenshtein`, where swapping two neighbours is one edit.
    DamerauLevenshtein "DAMERAU_LEVENSHTEIN" [Plain, Plain] "damerau_levenshtein({a}, {b})"
    /// The score of the best alignment of texts A and B, where each edit counts -1.
    NeedlemanWunsch "NEEDLEMAN_WUNSH" [Plain, Plain] "-levenshtein({a}, {b})"
    /// The Jaro similarity of texts A and B, from 0 to 1.
    Jaro "JARO" [Plain, Plain] "jaro({a}, {b})"
    /// As `jaro`, and higher for texts that start alike.
    JaroWinkler "JARO_WINKLER" [Plain, Plain] "jaro_winkler({a}, {b})"
    /// The Soundex code of text A.
    Soundex "SOUNDEX" [Plain] "soundex({a})"
    /// The Refined Soundex code of text A.
    RefinedSoundex "REFINED_SOUNDEX" [Plain] "refined_soundex({a})"
    /// The Metaphone code of text A.
    Metaphone "METAPHONE" [Plain] "metaphone({a})"
    /// The Double Metaphone code of text A.
    DoubleMetaphone "DOUBLE_METAPHONE" [Plain] "double_metaphone({a})"
}

impl Operation {
    /// The name in a pipeline.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default()
    }

    /// The type that Kettle gives the result when none is set, where that may not be the type it is computed in.
    pub fn kettle_type(self) -> Option<Type> {
        use Operation::*;
        match self {
            Round | RoundHalfCeiling | Ceil | Floor | Abs => Some(Type::Integer),
            AddMonths | AddDays | AddHours | AddMinutes | AddSeconds | AtTime => Some(Type::Date),
            _ => matches!(self.form().0, [Operand::Numeric | Operand::Float, ..]).then_some(Type::Number),
        }
    }
}
