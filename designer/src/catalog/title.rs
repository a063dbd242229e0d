//! What a type is called for people.

use serde_json::Value;

const SPELLINGS: [&str; 17] = [
    "CSV",
    "dBase",
    "FTP",
    "GeoJSON",
    "HTTP",
    "IBAN",
    "INI",
    "JSON",
    "Java",
    "JavaScript",
    "LDAP",
    "REST",
    "SFTP",
    "SQL",
    "URL",
    "XML",
    "YAML",
];

/// The schema's title if it is in words, which the name of a struct is not. Otherwise the type's name in words.
pub fn title(name: &str, schema: &Value) -> String {
    if let Some(title) = schema["title"].as_str().filter(|title| title.contains(' ')) {
        return title.to_owned();
    }
    let spelt = |word| SPELLINGS.into_iter().find(|known| known.eq_ignore_ascii_case(word)).unwrap_or(word);
    let words = name.split(['-', '_']).map(spelt).collect::<Vec<_>>().join(" ");
    if SPELLINGS.iter().any(|known| words.starts_with(known)) {
        return words;
    }
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
