//! The part of the library that is the language itself: operators, text of any value, `param` and `reject`.
//!
//! Rhai's own operators are not used, since they know no null, compare floats loosely and have no exact decimals.

/// Runs a statement once for each of the eight types, as `$T<'_>`.
macro_rules! for_each_type {
    ($T:ident => $statement:expr) => {
        for_each_type!($T<'a> in &'a str, i64, f64, &'a bigdecimal::BigDecimal, bool, $crate::library::Date,
            $crate::library::Timestamp, &'a [u8] => $statement)
    };
    ($T:ident<$a:lifetime> in $($type:ty),* => $statement:expr) => {$({
        type $T<$a> = $type;
        #[allow(unused_assignments)]
        {
            $statement;
        }
    })*};
}

mod arithmetic;
mod comparison;
mod dense;
mod text;
mod widening;

use samovar_plugin_api::{Error, Result, Type, substitute};

use crate::library::{Library, Text};
pub(crate) use text::shown;
pub(crate) use widening::{WIDEN, widen, widening_cost, widening_overload};

/// The name under which the bounds of a range are checked.
pub(crate) const RANGE: &str = "..";

/// The name of the test behind `??`, for which an empty text is not null.
pub(crate) const IS_NULL: &str = "??";

/// The name of a `to_string` that gives null for null.
pub(crate) const TEXT_OF: &str = "(text)";

pub(crate) fn declare(library: &mut Library) {
    arithmetic::declare(library);
    comparison::declare(library);
    text::declare(library);
    library.function(RANGE, "The Integers between two bounds. Null fails the row.").with(
        |from: Option<i64>, to: Option<i64>| {
            from.and(to).map(|_| true).ok_or_else(|| Error::new("a bound of the range is null"))
        },
    );
    library
        .function("param", "The value of a parameter or variable, or null if it is not set.")
        .example(r#"param("city") => "Bergen""#)
        .prepared(&[Type::String], |call| {
            let host = call.host();
            let value = host.variable(call.text(0)).map(|value| substitute(&value, &|name| host.variable(name)));
            let value = value.transpose()?;
            Ok(move |out: &mut Text| value.as_deref().map(|value| out.push_str(value)))
        });
    let mut reject = library
        .function("reject", "Fails the row with a message, and names the field that is passed after it.")
        .example(r#"if 5 < 0 { reject("negative") } else { 5 } => 5"#)
        .with(rejection);
    for_each_type!(T => reject = reject.with(|message: Option<&str>, _: Option<T<'_>>| rejection(message)));
    let mut is_null = library.function(IS_NULL, "The first of two values that is not null.");
    for_each_type!(T => is_null = is_null.with_shortcut(|value: Option<T<'_>>| value.is_none(), dense::nulls));
}

/// Speeds up functions that have been declared.
pub(crate) fn add_shortcuts(library: &mut Library) {
    for name in ["char_at", "js_char_at", "java_char_at"] {
        library.shortcut(name, &[Type::String, Type::Integer], dense::ascii_character);
    }
    library.shortcut("parse_int", &[Type::String], dense::short_integer);
    library.shortcut("to_string", &[Type::Integer], |task| dense::short_digits(task, false));
    library.shortcut(TEXT_OF, &[Type::Integer], |task| dense::short_digits(task, true));
}

fn rejection(message: Option<&str>) -> Result<bool> {
    Err(thrown(message))
}

/// The error of `reject` and of `throw`.
pub(crate) fn thrown(message: Option<&str>) -> Error {
    Error::new(message.filter(|message| !message.is_empty()).unwrap_or("the script rejects the row"))
}

/// The error of `if`, `while`, `&&` and `||` on null.
pub(crate) fn null_condition() -> Error {
    Error::new("the condition is null, where true or false is needed")
        .with_help("say what null means here, as in `x ?? false`")
}
