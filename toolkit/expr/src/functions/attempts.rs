//! Reading text that may not be what it should be, without failing the row.

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Format, Result, Trim, Type};
use samovar_toolkit::values::{DateMask, Fault, Rules, trim};

use super::conversions::Typed;
use super::masks::{field_with, iso_date, strict};
use crate::library::{Call, Date, Declaration, Library};

/// The most masks that one call may try.
const MASKS: &[Type] = &[Type::String; 8];

pub(super) fn declare(library: &mut Library) {
    let number = library
        .function("try_parse_number", "`text.try_parse_number([mask])`: as `parse_number`, with null for an error.")
        .example(r#"try_parse_number("n/a") ?? 0 => 0"#)
        .kettle("isNum(s) => s.try_parse_number() != ()")
        .known_as("is_number is_numeric try_cast try_parse_float");
    attempt::<f64>(number);
    let integer = library
        .function("try_parse_int", "As `try_parse_number`, for an Integer.")
        .example(r#"try_parse_int("2.5") => ()"#)
        .known_as("is_integer is_int");
    attempt::<i64>(integer);
    let big = library
        .function("try_parse_big_number", "As `try_parse_number`, for a BigNumber.")
        .example(r##"try_parse_big_number("1,234.50", "#,##0.00") => 1234.50"##);
    attempt::<BigDecimal>(big);

    let about = "`text.try_parse_date([mask, ...])`: as `parse_date_any`, with null for an error. With no mask it \
        reads ISO 8601.";
    let attempt = library
        .function("try_parse_date", about)
        .example(r#"try_parse_date("2023-02-29") => ()"#)
        .example(r#"try_parse_date("1.3.2024", "yyyy-MM-dd", "d.M.yyyy") => 2024-03-01 00:00:00"#)
        .kettle("isDate(s) => s.try_parse_date() != ()")
        .known_as("is_date")
        .with(|text: &str| iso_date(text).ok().flatten());
    (1..=MASKS.len()).fold(attempt, |declaration, count| {
        declaration.prepared(&MASKS[..count], |call| {
            date_masks(call).map(|masks| move |text: &str| first_date(&masks, text).flatten())
        })
    });
    let about = "`text.parse_date_any(mask, ...)`: as `parse_date`, under the first of up to eight masks that fits \
        the whole text.";
    let any = library
        .function("parse_date_any", about)
        .example(r#"parse_date_any("03/01/2024", "yyyy-MM-dd", "MM/dd/yyyy") => 2024-03-01 00:00:00"#)
        .example(r#"parse_date_any("1.3.2024 14:00", "d.M.yyyy", "d.M.yyyy HH:mm") => 2024-03-01 14:00:00"#);
    (1..=MASKS.len()).fold(any, |declaration, count| {
        declaration.prepared(&MASKS[..count], |call| {
            date_masks(call).map(|masks| move |text: &str| first_date(&masks, text).ok_or_else(|| unfit(&masks, text)))
        })
    });
}

/// Adds the overloads that read a number, with no mask and with one.
fn attempt<T>(declaration: Declaration)
where
    T: Typed + for<'a> crate::library::lift::Outcome<Of<'a> = T> + 'static,
{
    let lenient = |field| strict::<T>(field).map(|read| move |text: &str| read(text).ok().flatten());
    declaration
        .prepared(&[], move |call| lenient(field_with(call, &[])))
        .prepared(&[Type::String], move |call| lenient(field_with(call, &[|format| &mut format.mask])));
}

fn date_masks(call: &Call) -> Result<Vec<DateMask>> {
    let format = Format::default();
    let mask = |index| Ok(DateMask::new(call.text(index), &format)?.with_rules(Rules::TextFile, &format));
    (0..call.settings.len()).map(mask).collect()
}

/// What the first fitting mask reads, which is null for blank text.
fn first_date(masks: &[DateMask], text: &str) -> Option<Option<Date>> {
    match trim(text, Trim::Both) {
        "" => Some(None),
        text => masks.iter().find_map(|mask| mask.parse_date(text).ok()).map(|millis| Some(Date(millis))),
    }
}

/// The error names the mask that reads furthest, if any reads a date.
fn unfit(masks: &[DateMask], text: &str) -> Error {
    const UNFIT: &str = "the text is no date under any of the masks";
    let kept = trim(text, Trim::Both);
    let rests = masks.iter().filter_map(|mask| match mask.parse_date(kept) {
        Err(Fault::AfterDate(count)) => Some((kept.get(kept.len() - count..)?.trim_start(), mask.as_str())),
        _ => None,
    });
    let error = match rests.min_by_key(|(rest, _)| rest.len()) {
        Some((rest, mask)) => Error::new(format!("{UNFIT}: after `{mask}`, `{rest}` is left over"))
            .with_help("add a mask that covers the whole text, or drop the rest with `parse_leading_date`"),
        None => Error::new(UNFIT),
    };
    error.with_value(text)
}
