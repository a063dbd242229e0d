//! Finds passwords that stand in a file itself. A store never forgets, and all of a team can read it.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use super::RepoPath;
use crate::load::{utf8_or_latin1, xml};
use crate::secrets::encrypted;
use crate::secrets::spotting::{holds_a_secret, names_a_secret, passwords};
use crate::template::pieces;

/// Fails if the file holds a password, or is too broken to tell.
pub fn refuse(path: &RepoPath, content: &[u8]) -> Result<()> {
    let found = find(&path.name().to_lowercase(), &utf8_or_latin1(content.to_vec())).map_err(|cause| {
        let error = Error::new(format!("{path} cannot be searched for passwords: {}", cause.message));
        error.with_help("mend the file, or save it all the same with --with-passwords")
    })?;
    let Some(place) = found else { return Ok(()) };
    Err(Error::new(format!("{path} holds a password, in {place}")).with_help(
        "take it from a variable or the environment; or save with --with-passwords, for all who read the repository to see",
    ))
}

/// Says where the first one is.
fn find(name: &str, text: &str) -> Result<Option<String>> {
    if name.ends_with(".ktr") || name.ends_with(".kjb") {
        return Ok(in_element(&xml::parse(text)?));
    }
    let line = text.lines().position(has_in_url).map(|line| format!("a URL in line {}", line + 1));
    if !name.ends_with(".toml") {
        return Ok(line);
    }
    let root = crate::load::toml::parse(text)?;
    // Deeper in a step, keys are the names of fields.
    let depth = |key: &str| if ["steps", "entries"].contains(&key) { 2 } else { usize::MAX };
    Ok(line.or_else(|| root.iter().find_map(|(key, value)| in_value(key, key, value, depth(key)))))
}

fn in_value(path: &str, key: &str, value: &Value, depth: usize) -> Option<String> {
    match value {
        Value::String(text) => is_password(key, text).then(|| format!("`{path}`")),
        Value::Object(table) => table.iter().find_map(|(inner, value)| {
            let key = if inner == "default" { key } else { inner };
            in_value(&format!("{path}.{inner}"), key, value, depth.checked_sub(1)?)
        }),
        _ => None,
    }
}

fn in_element(element: &Element) -> Option<String> {
    // Parameters, variables and the attributes of connections have their names beside their values.
    let pairs =
        [("name", "default_value"), ("name", "value"), ("variable_name", "variable_value"), ("code", "attribute")];
    let named =
        |(name, value)| element.text(name).filter(|name| is_password(name, element.text(value).unwrap_or_default()));
    let own = is_password(&element.tag, &element.text) || element.text.lines().any(has_in_url);
    let place = pairs.into_iter().find_map(named).map(|name| format!("`{name}`"));
    let place = place.or_else(|| own.then(|| format!("<{}>", element.tag)));
    place.or_else(|| {
        let inner = element.children.iter().find_map(in_element)?;
        let name = element.text("name").filter(|_| !inner.contains(" of `"));
        Some(name.map_or(inner.clone(), |name| format!("{inner} of `{name}`")))
    })
}

fn is_password(name: &str, value: &str) -> bool {
    let is_one = name.eq_ignore_ascii_case("password") || names_a_secret(name) && holds_a_secret(name, value);
    is_one && is_literal(value)
}

fn has_in_url(line: &str) -> bool {
    let is_url = |word: &&str| ["://", "jdbc:", "odbc:"].iter().any(|mark| word.contains(mark));
    let mut urls = line.split(['"', '\'', '`']).filter(is_url);
    urls.any(|url| passwords(url).into_iter().any(|span| is_literal(&url[span])))
}

/// Kettle writes `Encrypted ` alone for no password.
fn is_literal(text: &str) -> bool {
    let text = text.strip_prefix(encrypted::PREFIX.trim_end()).unwrap_or(text);
    pieces(text.trim()).iter().any(|piece| piece.name().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_passwords_are_found_and_references_are_not() {
        let kettle =
            |password| format!("<job><connection><name>db</name><password>{password}</password></connection></job>");
        let param = "<job><parameter><name>DB_PASS</name><default_value>s3cret-9</default_value></parameter></job>";
        for (name, text, place) in [
            ("a.toml", "[connections.db]\npassword = 'x'", Some("`connections.db.password`")),
            ("a.toml", "[connections.db]\npassword = { env = 'DB_PASSWORD' }", None),
            ("a.toml", "[connections]\n# db = 'postgres://ann:x@host/db'", Some("a URL in line 2")),
            ("a.toml", "[connections]\ndb = 'postgres://ann:${pw}@host:5432/db'", None),
            ("a.toml", "[params]\napi_token = { default = 'abcdefg' }", Some("`params.api_token.default`")),
            ("a.toml", "[steps.a]\nfields = { password = 'String' }\nscript = 'let token = 1;'", None),
            ("a.rhai", "const URL = \"https://host/?token=abc\";", Some("a URL in line 1")),
            ("a.kjb", &kettle("Encrypted 2be98afc86aa7f2e4b84aad62db86e283"), Some("<password> of `db`")),
            ("a.kjb", &kettle("Encrypted "), None),
            ("a.kjb", &kettle("${PASSWORD}"), None),
            ("a.kjb", param, Some("`DB_PASS`")),
        ] {
            assert_eq!(find(name, text).unwrap().as_deref(), place, "{text}");
        }
    }
}
