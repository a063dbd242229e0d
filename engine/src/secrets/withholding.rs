//! Takes the passwords out of a file that is being converted, and leaves references to the process's environment.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::encrypted;
use super::spotting::{holds_a_secret, names_a_secret, passwords};
use crate::model::{Header, Outside, Param, Scalar, Sensitive};
use crate::template::pieces;

/// `entries` are the options of a job's entries. Returns a note on each environment variable that must now be set.
pub fn withhold<'a>(header: &mut Header, entries: impl IntoIterator<Item = &'a mut Map<String, Value>>) -> Vec<String> {
    let Header { connections, params, .. } = header;
    let mut taken = Taken { params, hold_passwords: Vec::new(), notes: IndexMap::new() };
    for (name, connection) in connections {
        if let Some(password) = &mut connection.password {
            taken.take(password, name, "password");
        }
        for (option, value) in connection.options.iter_mut().filter(|(option, _)| names_a_secret(option)) {
            taken.take(value, name, option);
        }
        if let Some(Sensitive::Text(url)) = &mut connection.url {
            taken.take_from_url(url, name);
        }
    }
    entries.into_iter().for_each(|options| taken.take_from_table(options));
    taken.take_defaults();
    let note = |(variable, what)| format!("{what} is not written: set the environment variable {variable}");
    taken.notes.into_iter().map(note).collect()
}

struct Taken<'a> {
    params: &'a mut IndexMap<String, Param>,
    /// The variables that passwords are made of.
    hold_passwords: Vec<String>,
    /// What each new environment variable is for.
    notes: IndexMap<String, String>,
}

impl Taken<'_> {
    fn take(&mut self, value: &mut Sensitive, connection: &str, key: &str) {
        if matches!(value, Sensitive::Text(text) if self.is_literal(text)) {
            let what = format!("the {key} of the connection `{connection}`");
            *value = Sensitive::Outside(Outside::Env(self.variable(&format!("{connection}_{key}"), what)));
        }
    }

    fn take_from_url(&mut self, url: &mut String, connection: &str) {
        for span in passwords(url).into_iter().rev() {
            if self.is_literal(&url[span.clone()]) {
                let what = format!("a password in the URL of the connection `{connection}`");
                url.replace_range(span, &self.stand_in(&format!("{connection}_password"), what));
            }
        }
    }

    /// Entries set variables and parameters, as `NAME = "value"` or as `{ name = "NAME", value = "value" }`.
    fn take_from_table(&mut self, table: &mut Map<String, Value>) {
        let named = table.get("name").and_then(Value::as_str).map(str::to_owned);
        for (key, value) in table {
            let name = named.as_ref().filter(|_| key == "value").unwrap_or(key);
            match value {
                Value::String(text)
                    if (self.hold_passwords.contains(name) || holds_a_secret(name, text)) && self.is_literal(text) =>
                {
                    *text = self.stand_in(&format!("{name}_value"), format!("the value that an entry gives `{name}`"));
                }
                Value::Object(table) => self.take_from_table(table),
                Value::Array(items) => {
                    items.iter_mut().filter_map(Value::as_object_mut).for_each(|table| self.take_from_table(table));
                }
                _ => {}
            }
        }
    }

    /// Adds a parameter that takes its value from the environment, and gives the text that refers to it.
    fn stand_in(&mut self, words: &str, what: String) -> String {
        let variable = self.variable(words, what);
        self.params.insert(variable.clone(), Param::Default(Scalar::Secret(Outside::Env(variable.clone()))));
        format!("${{{variable}}}")
    }

    fn take_defaults(&mut self) {
        // The default of one that holds a password may be made of others.
        let mut next = 0;
        while let Some(name) = self.hold_passwords.get(next).cloned() {
            if let Some(Scalar::Text(text)) = self.params.get(&name).and_then(Param::default).cloned() {
                self.is_literal(&text);
            }
            next += 1;
        }
        for name in self.params.keys().cloned().collect::<Vec<_>>() {
            let Some(Scalar::Text(text)) = self.params[&name].default().cloned() else { continue };
            let is_password = self.hold_passwords.contains(&name) || holds_a_secret(&name, &text);
            let in_url = passwords(&text).into_iter().any(|span| self.is_literal(&text[span]));
            if in_url || is_password && self.is_literal(&text) {
                let variable = self.variable(&name, format!("the default of the parameter `{name}`"));
                let secret = Scalar::Secret(Outside::Env(variable));
                match &mut self.params[&name] {
                    Param::Default(default) => *default = secret,
                    Param::Described { default, .. } => *default = Some(secret),
                }
            }
        }
    }

    /// Whether any of a password stands in `text` itself. Notes the variables that hold the rest.
    fn is_literal(&mut self, text: &str) -> bool {
        let pieces = pieces(text.strip_prefix(encrypted::PREFIX).unwrap_or(text));
        for name in pieces.iter().filter_map(|piece| piece.name()) {
            if !self.hold_passwords.iter().any(|known| known == name) {
                self.hold_passwords.push(name.to_owned());
            }
        }
        pieces.iter().any(|piece| piece.name().is_none())
    }

    /// A new name that a shell takes, made from `words`.
    fn variable(&mut self, words: &str, what: String) -> String {
        let mut base = words.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if base.starts_with(|letter: char| letter.is_ascii_digit()) || ["PWD", "OLDPWD"].contains(&&*base) {
            base.insert_str(0, "DB_");
        }
        let is_free =
            |name: &String| !self.notes.contains_key(name) && (name == words || !self.params.contains_key(name));
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let name = std::iter::once(base.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.notes.insert(name.clone(), what);
        name
    }
}
