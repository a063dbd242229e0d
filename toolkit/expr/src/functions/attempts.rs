//! Reading text that may not be what it should be, without failing the row.

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Field, Format, Result, Type};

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
        declaration
            .prepared(&MASKS[..count], |call| first_date(call).map(|read| move |text: &str| read(text).flatten()))
    });
    let about = "`text.parse_date_any(mask, ...)`: as `parse_date`, under the first of up to eight masks that fits.";
    let any = library
        .function("parse_date_any", about)
        .example(r#"parse_date_any("03/01/2024", "yyyy-MM-dd", "MM/dd/yyyy") => 2024-03-01 00:00:00"#);
    (1..=MASKS.len()).fold(any, |declaration, count| {
        declaration.prepared(&MASKS[..count], |call| {
            let unfit = |text: &str| Error::new("the text is no date under any of the masks").with_value(text);
            first_date(call).map(|read| move |text: &str| read(text).ok_or_else(|| unfit(text)))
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

/// The function that gives what the first fitting mask reads, which is null for blank text.
fn first_date(call: &Call) -> Result<impl Fn(&str) -> Option<Option<Date>> + use<>> {
    let masked = |index| Format { mask: Some(call.text(index).to_owned()), ..Format::default() };
    let readers = (0..call.settings.len()).map(|index| strict::<Date>(Field::default().with_format(masked(index))));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    Ok(move |text: &str| readers.iter().find_map(|read| read(text).ok()))
}
