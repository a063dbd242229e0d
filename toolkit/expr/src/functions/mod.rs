//! The functions that scripts can call. [`crate::library`] says how one is declared.

use samovar_plugin_api::{Error, Result, Type};

use crate::library::{Library, Text};

pub(crate) fn declare(library: &mut Library) {
    library.function("trim", "The text without whitespace at its ends.").with(trim);
    library.function("upper", "The text in capitals.").with(|text: &str, out: &mut Text| {
        out.extend(text.chars().flat_map(char::to_uppercase));
    });
    library
        .function("is_empty", "Whether the text is null or empty.")
        .with(|text: Option<&str>| text.is_none_or(str::is_empty));
    library.function("abs", "The number without its sign.").with(integer_abs).with(f64::abs);
    library.function("matches", "Whether a regular expression matches.").prepared(&[Type::String], |call| {
        let pattern = regex::Regex::new(call.text(0)).map_err(Error::new)?;
        Ok(move |text: &str| pattern.is_match(text))
    });
    library.function("file_exists", "Whether there is such a file.").prepared(&[], |call| {
        let host = call.host();
        Ok(move |path: &str| -> Result<bool> { Ok(host.path(path)?.exists()) })
    });
}

fn trim(text: &str) -> &str {
    text.trim()
}

fn integer_abs(value: i64) -> Result<i64> {
    value.checked_abs().ok_or_else(|| Error::new("the result does not fit an Integer"))
}
