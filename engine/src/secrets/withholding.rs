//! Takes the passwords out of a file that is being converted, and leaves references to the process's environment.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::encrypted;
use super::spotting::{holds_a_secret, names_a_secret, passwords};
use crate::model::{Outside, Param, Scalar, Sensitive};
use crate::template::pieces;
use crate::{AnyFile, Registry};

/// The environment variables that must now be set, each with what it is for and the password that it stands for.
#[derive(Default)]
pub struct Withheld(IndexMap<String, (String, String)>);

impl Withheld {
    pub fn notes(self) -> impl Iterator<Item = String> {
        self.0
            .into_iter()
            .map(|(variable, (what, _))| format!("{what} is not written: set the environment variable {variable}"))
    }
}

pub fn without_passwords(file: &mut AnyFile, withheld: &mut Withheld, registry: &Registry) {
    let (mut params, is_job) = (std::mem::take(&mut file.header_mut().params), matches!(file, AnyFile::Job(_)));
    let mut taken = Taken { params: &mut params, hold_passwords: Vec::new(), withheld };
    for (name, connection) in &mut file.header_mut().connections {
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
    for mut part in file.parts_mut() {
        let name = part.name;
        part.visit_texts(&["password"], registry, &mut |text| {
            if taken.is_literal(text) {
                *text = taken.stand_in(&format!("{name}_password"), format!("the password of `{name}`"), text);
            }
        });
        if is_job {
            taken.take_from_table(part.options);
        }
    }
    taken.take_defaults();
    file.header_mut().params = params;
}

struct Taken<'a> {
    params: &'a mut IndexMap<String, Param>,
    /// The variables that passwords are made of.
    hold_passwords: Vec<String>,
    withheld: &'a mut Withheld,
}

impl Taken<'_> {
    fn take(&mut self, value: &mut Sensitive, connection: &str, key: &str) {
        if let Sensitive::Text(text) = value
            && self.is_literal(text)
        {
            let what = format!("the {key} of the connection `{connection}`");
            *value = Sensitive::Outside(Outside::Env(self.variable(&format!("{connection}_{key}"), what, text)));
        }
    }

    fn take_from_url(&mut self, url: &mut String, connection: &str) {
        for span in passwords(url).into_iter().rev() {
            if self.is_literal(&url[span.clone()]) {
                let what = format!("a password in the URL of the connection `{connection}`");
                let reference = self.stand_in(&format!("{connection}_password"), what, &url[span.clone()]);
                url.replace_range(span, &reference);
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
                    *text = self.stand_in(
                        &format!("{name}_value"),
                        format!("the value that an entry gives `{name}`"),
                        text,
                    );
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
    fn stand_in(&mut self, words: &str, what: String, password: &str) -> String {
        let variable = self.variable(words, what, password);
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
                let variable = self.variable(&name, format!("the default of the parameter `{name}`"), &text);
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

    /// A name that a shell takes, made from `words`. Files share it only where they have the same `password`.
    fn variable(&mut self, words: &str, what: String, password: &str) -> String {
        let mut base = words.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if base.starts_with(|letter: char| letter.is_ascii_digit()) || ["PWD", "OLDPWD"].contains(&&*base) {
            base.insert_str(0, "DB_");
        }
        let is_free = |name: &String| {
            let is_as_wanted = self.withheld.0.get(name).is_none_or(|(_, known)| known == password);
            is_as_wanted && (name == words || !self.params.contains_key(name))
        };
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let name = std::iter::once(base.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.withheld.0.entry(name.clone()).or_insert((what, password.to_owned()));
        name
    }
}
