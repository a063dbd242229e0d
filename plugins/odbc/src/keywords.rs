//! A connection string, in which no value can end early and add a keyword.

use samovar_plugin_api::{Error, Result};

use crate::product::Product;

/// It has no `Debug`, since it holds the password.
#[derive(Default)]
pub struct Keywords(Vec<(String, String)>);

impl Keywords {
    /// Replaces an earlier value, since drivers differ in which of two they take. An empty value sets nothing.
    pub fn set(&mut self, key: &str, value: impl ToString) {
        match (value.to_string(), self.0.iter_mut().find(|(known, _)| known.eq_ignore_ascii_case(key))) {
            (value, _) if value.is_empty() => {}
            (value, Some(known)) => known.1 = value,
            (value, None) => self.0.push((key.to_owned(), value)),
        }
    }

    pub fn remove(&mut self, keys: &[&str]) {
        self.0.retain(|(key, _)| !keys.contains(&key.as_str()));
    }

    pub fn secrets(&self) -> Vec<String> {
        self.0.iter().filter(|(key, _)| is_secret(key)).map(|(_, value)| value.clone()).collect()
    }

    /// `driver` is the product whose ODBC driver will read it.
    pub fn spell(&self, driver: Product) -> Result<String> {
        let pair = |(key, value): &(String, String)| {
            if key.is_empty() || !key.chars().all(|letter| letter.is_ascii_alphanumeric() || " _-.".contains(letter)) {
                return Err(Error::new("the name of an ODBC keyword has only letters, digits, spaces and `_-.`"));
            }
            let knows_braces = !matches!(driver, Product::Oracle | Product::Sqlite);
            if value.contains('\0') || !knows_braces && (value.contains(';') || value.starts_with('{')) {
                let cause = format!("the value of `{key}` has a character that this ODBC driver cannot be given");
                return Err(Error::new(cause).with_help("it may not hold `;` or a zero byte, nor start with `{`"));
            }
            // PostgreSQL's driver reads `%` and `+` in a bare password as escapes.
            let is_escaped = driver == Product::Postgres && key.eq_ignore_ascii_case("PWD");
            let needs_braces = value.contains([';', '{', '}']) || value.trim() != value || is_escaped;
            Ok(match knows_braces && needs_braces {
                true => format!("{key}={{{}}};", value.replace('}', "}}")),
                false => format!("{key}={value};"),
            })
        };
        self.0.iter().map(pair).collect()
    }
}

/// The keywords and values of a connection string, unless it is malformed.
pub fn parse(mut text: &str) -> Option<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    while let Some((key, rest)) = text.trim_start_matches([';', ' ']).split_once('=') {
        let value;
        (value, text) = match rest.trim_start().strip_prefix('{') {
            Some(braced) => unbrace(braced)?,
            None => {
                let (bare, rest) = rest.split_once(';').unwrap_or((rest, ""));
                (bare.trim().to_owned(), rest)
            }
        };
        pairs.push((key.trim().to_owned(), value));
    }
    text.trim_matches([';', ' ']).is_empty().then_some(pairs)
}

/// The value up to the `}` that is not doubled, and what follows that.
fn unbrace(text: &str) -> Option<(String, &str)> {
    let mut end = text.find('}')?;
    while text[end..].starts_with("}}") {
        end += 2 + text[end + 2..].find('}')?;
    }
    Some((text[..end].replace("}}", "}"), &text[end + 1..]))
}

pub fn is_secret(key: &str) -> bool {
    ["pwd", "pass", "secret", "token"].iter().any(|word| key.to_lowercase().contains(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn no_value_adds_a_keyword(value in "[a;={} é]{1,8}") {
            let mut keywords = Keywords::default();
            keywords.set("A", &value);
            keywords.set("B", 1);
            let spelled = keywords.spell(Product::SqlServer).unwrap();
            prop_assert_eq!(parse(&spelled).unwrap(), [("A".into(), value), ("B".into(), "1".into())]);
            prop_assert!(keywords.spell(Product::Oracle).ok().is_none_or(|text| text.matches(';').count() == 2));
        }
    }
}
