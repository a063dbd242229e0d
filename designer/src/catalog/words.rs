//! What people are told a type is called, and what it does.

use serde_json::Value;

const SPELLINGS: [&str; 16] = [
    "CSV",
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
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The first sentence of the description.
pub fn summary(schema: &Value) -> String {
    let paragraph = schema["description"].as_str().and_then(|text| text.split("\n\n").next()).unwrap_or_default();
    paragraph.replace('\n', " ").split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}
