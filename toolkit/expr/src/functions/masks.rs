//! Reading and writing values as text under masks.

use bigdecimal::BigDecimal;
use jiff::civil::DateTime;
use samovar_plugin_api::{Error, Field, Format, Result, Trim, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, nanos_of, split_day, split_nanos};
use samovar_toolkit::values::{Formatter, Parser, Rules};

use super::conversions::{Typed, unless_nameless};
use crate::library::{Call, Date, Declaration, Library, Text, Timestamp};

/// The options of a format that a call's last arguments set, in their order.
type Options = &'static [fn(&mut Format) -> &mut Option<String>];

const NUMBER_OPTIONS: [Options; 3] =
    [&[], &[|f| &mut f.mask], &[|f| &mut f.mask, |f| &mut f.decimal, |f| &mut f.grouping]];
const DATE_OPTIONS: [Options; 3] = [
    &[|f| &mut f.mask],
    &[|f| &mut f.mask, |f| &mut f.locale],
    &[|f| &mut f.mask, |f| &mut f.locale, |f| &mut f.time_zone],
];

/// Adds an overload for each list of `$options`, which `$prepare` makes from the field with those options set.
macro_rules! with_options {
    ($declaration:expr, $options:expr, $prepare:expr) => {
        $options.into_iter().fold($declaration, |declaration, options: Options| {
            declaration.prepared(&[Type::String; 3][..options.len()], move |call| $prepare(field_with(call, options)))
        })
    };
}

/// What prepares the writing of values of `$type`.
macro_rules! writer {
    ($type:ty) => {
        |field: Field| {
            let formatter = Formatter::new(&field).map_err(unless_nameless)?;
            Ok(move |x: $type, out: &mut Text| out.push_with(|bytes| formatter.value(&x.to_owned().value(), bytes)))
        }
    };
}

pub(super) fn declare(library: &mut Library) {
    let about = "`text.parse_number([mask[, decimal, grouping]])`: the Number in a text, read as from a text file. \
        Blank text gives null, and other text that is no number is an error.";
    with_options!(
        library
            .function("parse_number", about)
            .example(r##"parse_number("1.234,5", "#,##0.#", ",", ".") => 1234.5"##)
            .kettle("str2num(s, t) => s.parse_number(t)")
            .java("parseFloat(s) => s.parse_number()")
            .java("Double.parseDouble(s) => s.parse_number()"),
        NUMBER_OPTIONS,
        strict::<f64>
    );
    with_options!(
        library.function("parse_float", "Rhai's name for `parse_number`.").example(r#"parse_float("2.5E3") => 2500"#),
        NUMBER_OPTIONS,
        strict::<f64>
    );
    let about = "As `parse_number`, for an Integer. A fraction is an error.";
    with_options!(
        library
            .function("parse_int", about)
            .example(r#"parse_int(" 42 ") => 42"#)
            .java("parseInt(s) => s.parse_int()")
            .java("Long.parseLong(s) => s.parse_int()")
            .known_as("parse_integer"),
        NUMBER_OPTIONS,
        strict::<i64>
    );
    let about = "As `parse_number`, for a BigNumber.";
    with_options!(
        library
            .function("parse_big_number", about)
            .example(r#"parse_big_number("1.50") => 1.50"#)
            .java("new BigDecimal(s) => s.parse_big_number()")
            .known_as("parse_decimal"),
        NUMBER_OPTIONS,
        strict::<BigDecimal>
    );

    let about = "`text.parse_date([mask[, locale[, zone]]])`: the Date in a text, which with no mask is in ISO 8601. \
        Blank text gives null, and other text that is no date, or goes on after the mask, is an error.";
    with_options!(
        library
            .function("parse_date", about)
            .example(r#"parse_date("2024-02-29T13:05") => 2024-02-29 13:05:00"#)
            .example(r#"parse_date("3 mars 2024", "d MMMM yyyy", "fr") => 2024-03-03 00:00:00"#)
            .kettle("str2date(s, t) => s.parse_date(t)")
            .java("new SimpleDateFormat(t).parse(s) => s.parse_date(t)")
            .known_as("strptime"),
        DATE_OPTIONS,
        strict::<Date>
    )
    .with(iso_date);
    let about = "`text.parse_leading_date(mask[, locale[, zone]])`: as `parse_date`, but text after the end of the \
        mask is ignored.";
    with_options!(
        library
            .function("parse_leading_date", about)
            .example(r#"parse_leading_date("2024-02-29 13:05", "yyyy-MM-dd") => 2024-02-29 00:00:00"#),
        DATE_OPTIONS,
        |field: Field| strict::<Date>(Field { format: Format { ignore_after_date: true, ..field.format }, ..field })
    );
    with_options!(
        library
            .function("parse_timestamp", "As `parse_date`, for a Timestamp.")
            .example(r#"parse_timestamp("2024-02-29 13:05:00.123456789") => 2024-02-29 13:05:00.123456789"#),
        DATE_OPTIONS,
        strict::<Timestamp>
    )
    .with(|text: &str| iso_instant(text).map(|nanos| nanos.map(Timestamp)));

    let about = "`date.at_time(text[, mask])`: that day at a time on the local clock, by default in `HH:mm:ss`.";
    library
        .function("at_time", about)
        .example(r#"date(2024, 2, 29).at_time("0730", "HHmm") => 2024-02-29 07:30:00"#)
        .prepared(&[], |_| at_time("HH:mm:ss"))
        .prepared(&[Type::String], |call| at_time(call.text(0)));
}

/// Declares `to_text` for all types but Binary.
pub(super) fn declare_to_text<'a>(library: &'a mut Library) -> Declaration<'a> {
    let about = "The value as text, under its field's format or the default mask. A number also takes \
        `(mask[, decimal, grouping])`, and a date `(mask[, locale[, zone]])`.";
    let own: [Options; 1] = [&[]];
    let date_options = || own.into_iter().chain(DATE_OPTIONS);
    let to_text = library
        .function("to_text", about)
        .example(r##"to_text(1234.5, "#,##0.00") => "1,234.50""##)
        .example(r#"date(2024, 2, 29).to_text("d MMMM yyyy", "de") => "29 Februar 2024""#)
        .kettle("date2str(d, t) => d.to_text(t)")
        .kettle("num2str(x, t) => x.to_text(t)")
        .formula("TEXT(x; t) => x.to_text(t)")
        .java(r#"x.toFixed(2) => x.to_text("0.00")"#)
        .known_as("format format_date format_number strftime to_char")
        .with(|text: &str, out: &mut Text| out.push_str(text));
    let to_text = with_options!(to_text, own, writer!(bool));
    let to_text = with_options!(to_text, NUMBER_OPTIONS, writer!(i64));
    let to_text = with_options!(to_text, NUMBER_OPTIONS, writer!(f64));
    let to_text = with_options!(to_text, NUMBER_OPTIONS, writer!(&BigDecimal));
    let to_text = with_options!(to_text, date_options(), writer!(Date));
    with_options!(to_text, date_options(), writer!(Timestamp))
}

/// The first argument's field. Options that are given replace the whole of its format.
pub(super) fn field_with(call: &Call, options: Options) -> Field {
    let mut field = call.field(0).clone();
    if !options.is_empty() {
        field.format = Format::default();
    }
    for (index, option) in options.iter().enumerate() {
        *option(&mut field.format) = Some(call.text(index).to_owned());
    }
    field
}

pub(super) fn strict<T: Typed>(mut field: Field) -> Result<impl Fn(&str) -> Result<Option<T>> + use<T>> {
    field.format.trim = Trim::Both;
    parser_of(field, Rules::TextFile)
}

pub(super) fn parser_of<T: Typed>(field: Field, rules: Rules) -> Result<impl Fn(&str) -> Result<Option<T>> + use<T>> {
    let parser = Parser::new(&Field { kind: T::TYPE, ..field }, rules).map_err(unless_nameless)?;
    Ok(move |text: &str| parser.value(text).map(T::of).map_err(unless_nameless))
}

pub(super) fn iso_date(text: &str) -> Result<Option<Date>> {
    Ok(iso_instant(text)?.map(|nanos| Date(split_nanos(nanos).0)))
}

/// The nanoseconds of a date, perhaps with a time, and that perhaps with an offset.
fn iso_instant(text: &str) -> Result<Option<i128>> {
    let read = |text: &str| {
        let has_offset = text.get(10..).is_some_and(|time| time.contains(['Z', 'z', '+', '-']));
        if has_offset {
            return text.parse().ok().map(jiff::Timestamp::as_nanosecond);
        }
        let local = text.parse::<DateTime>().ok()?.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
        let (millis, nanos) = split_nanos(local.as_nanos());
        Some(nanos_of(Zone::process().to_instant(millis)) + i128::from(nanos))
    };
    let invalid = || {
        let error = Error::new("the text is no date in ISO 8601, such as 2024-12-31 or 2024-12-31T23:59:59");
        error.with_value(text).with_help(r#"give its mask, as in `parse_date(text, "dd/MM/yyyy")`"#)
    };
    Some(text.trim_ascii()).filter(|text| !text.is_empty()).map(|text| read(text).ok_or_else(invalid)).transpose()
}

fn at_time(mask: &str) -> Result<impl Fn(Date, &str) -> Result<Option<Date>> + use<>> {
    let format = Format { mask: Some(mask.into()), time_zone: Some("UTC".into()), ..Format::default() };
    let parse = parser_of::<Date>(Field::default().with_format(format), Rules::Kettle)?;
    let zone = Zone::process();
    Ok(move |date: Date, time: &str| {
        let midnight = split_day(zone.to_local(date.0)).0.saturating_mul(MILLIS_PER_DAY);
        let local = parse(time)?.map(|time| midnight.saturating_add(time.0.rem_euclid(MILLIS_PER_DAY)));
        Ok(local.map(|local| Date(zone.resolve(local).instant)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iso_dates_keep_their_time_and_their_offset() {
        assert_eq!(iso_instant("1970-01-01T01:00:00.000000005+01:00"), Ok(Some(5)));
        let local = |text| iso_instant(text).unwrap().map(|nanos| Zone::process().to_local(split_nanos(nanos).0));
        assert_eq!(["1970-01-02", " 1970-01-01 00:01 ", " "].map(local), [Some(86_400_000), Some(60_000), None]);
        assert!(local("9999-12-31").is_some());
        assert!(iso_instant("2021-02-29").is_err() && iso_instant("2021-02-28 noon").is_err());
    }

    #[test]
    fn a_time_replaces_that_of_the_date() {
        let date = |text| Date(split_nanos(iso_instant(text).unwrap().unwrap()).0);
        let at = |time| at_time("HH:mm").unwrap()(date("2021-03-28 01:30:15"), time);
        assert_eq!(["10:00", ""].map(|time| at(time).unwrap()), [Some(date("2021-03-28 10:00")), None]);
        assert!(at("noon").is_err() && at("10:61").is_err());
    }
}
