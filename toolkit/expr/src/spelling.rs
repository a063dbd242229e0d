//! How names and texts are written in a script, for steps that write scripts.

use std::fmt::Write;

use rhai::{Engine, Token};

/// The literal of a text.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            _ if character.is_control() => _ = write!(literal, "\\u{:04X}", u32::from(character)),
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// Whether `name` can be written as a variable.
pub fn is_identifier(name: &str) -> bool {
    rhai::is_valid_identifier(name) && matches!(Engine::RAW.lex([&name]).0.next(), Some((Token::Identifier(_), _)))
}

/// The field `name` in a script: the name itself, or else `row["name"]`.
pub fn variable(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { format!("row[{}]", quote(name)) }
}
