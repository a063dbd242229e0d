//! Options that take variables. They stay unresolved in the model, and are filled in when a step is planned.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Text in which `${NAME}` stands for a variable or parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Template(pub String);

impl<T: Into<String>> From<T> for Template {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

/// A value such as a number, or text with variables that gives one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a value of the option's type, or text with variables")]
pub enum Setting<T> {
    Value(T),
    Text(Template),
}

impl<T: FromStr> Setting<T> {
    /// The value if `text` is one, and otherwise the text.
    pub fn parse(text: &str) -> Self {
        text.trim().parse().map_or_else(|_| Self::Text(text.into()), Self::Value)
    }
}

impl<T: Default> Default for Setting<T> {
    fn default() -> Self {
        Self::Value(T::default())
    }
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How deep variables may refer to variables, and how long the result may grow.
const MAX_DEPTH: usize = 50;
const MAX_GROWTH: usize = 16 << 20;

/// Fills in `%%NAME%%` and `${NAME}`, then `$[0D,0A]` (bytes in hex). An unknown name stays as it is written.
pub fn substitute(text: &str, variable: Lookup) -> Result<String> {
    let named = fill_names(text, variable, 0, &mut { MAX_GROWTH })?;
    replace_between(&named, "$[", "]", |codes| {
        let bytes: Option<Vec<u8>> = codes.split(',').map(|code| u8::from_str_radix(code.trim(), 16).ok()).collect();
        Ok(bytes.map(|bytes| String::from_utf8(bytes).unwrap_or_else(|latin1| chars_of(latin1.as_bytes()))))
    })
}

fn chars_of(latin1: &[u8]) -> String {
    latin1.iter().copied().map(char::from).collect()
}

fn fill_names(text: &str, variable: Lookup, depth: usize, room: &mut usize) -> Result<String> {
    let mut value_of = |name: &str| {
        let Some(value) = variable(name) else { return Ok(None) };
        match room.checked_sub(value.len() + 1) {
            Some(left) if depth < MAX_DEPTH => *room = left,
            _ => return Err(Error::new(format!("the variable `{name}` refers to itself, or grows without end"))),
        }
        fill_names(&value, variable, depth + 1, room).map(Some)
    };
    let text = replace_between(text, "%%", "%%", &mut value_of)?;
    replace_between(&text, "${", "}", &mut value_of)
}

fn replace_between(
    mut text: &str,
    open: &str,
    close: &str,
    mut value_of: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<String> {
    let mut filled = String::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once(open)
        && let Some((name, after)) = rest.split_once(close)
    {
        filled.push_str(before);
        match value_of(name)? {
            Some(value) => filled.push_str(&value),
            None => filled.extend([open, name, close]),
        }
        text = after;
    }
    filled.push_str(text);
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str) -> Result<String> {
        let variables = [("city", "Bergen"), ("nested", "in ${city}"), ("loop", "${loop}${loop}")];
        substitute(text, &|name| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into()))
    }

    #[test]
    fn both_spellings_nest_and_unknown_names_stay() {
        assert_eq!(fill("%%city%%, ${nested}, ${City}, 100% $").unwrap(), "Bergen, in Bergen, ${City}, 100% $");
    }

    #[test]
    fn hex_codes_become_characters() {
        assert_eq!(fill("$[41,42]$[09]$[C3,A9]$[FE]$[*]").unwrap(), "AB\téþ$[*]");
    }

    #[test]
    fn a_variable_that_refers_to_itself_is_an_error() {
        assert!(fill("${loop}").unwrap_err().message.contains("`loop`"));
    }
}
