//! A step's element of a Kettle file, and the ways in which Kettle spells its settings.
//!
//! A `path` is tag names joined by `/`. Tags match in any letter case, and an empty tag is an absent one.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Format, Result, Setting, Trim, Type};

/// An XML element. Kettle keeps nothing in attributes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    /// Its text, which is empty if it has children.
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The first element at `path`.
    pub fn child(&self, path: &str) -> Option<&Element> {
        let step =
            |parent: &'_ Element, tag: &str| parent.children.iter().position(|c| c.tag.eq_ignore_ascii_case(tag));
        path.split('/').try_fold(self, |parent, tag| step(parent, tag).map(|index| &parent.children[index]))
    }

    /// All elements with the last tag of `path`, such as each `field` of `fields/field`.
    pub fn all<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Element> {
        let (parent, tag) = path.rsplit_once('/').map_or((Some(self), path), |(head, tag)| (self.child(head), tag));
        parent.into_iter().flat_map(|parent| &parent.children).filter(move |child| child.tag.eq_ignore_ascii_case(tag))
    }

    /// Maps each of [`all`](Self::all).
    pub fn each<T>(&self, path: &str, map: impl FnMut(&Element) -> Result<T>) -> Result<Vec<T>> {
        self.all(path).map(map).collect()
    }

    /// The text at `path`, unless it is absent or empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.child(path).map(|child| child.text.as_str()).filter(|text| !text.is_empty())
    }

    /// [`text`](Self::text) as a `String` or a [`Template`](crate::Template).
    pub fn optional<T: From<String>>(&self, path: &str) -> Option<T> {
        self.text(path).map(|text| text.to_owned().into())
    }

    /// As [`optional`](Self::optional), where absence is an error.
    pub fn required<T: From<String>>(&self, path: &str) -> Result<T> {
        self.optional(path).ok_or_else(|| Error::new(format!("the setting <{path}> of <{}> is empty", self.tag)))
    }

    /// A flag that is off when absent.
    pub fn flag(&self, path: &str) -> bool {
        self.flag_or(path, false)
    }

    /// A flag, spelt `Y`, `yes` or `true`.
    pub fn flag_or(&self, path: &str, absent: bool) -> bool {
        self.text(path).map_or(absent, |text| ["Y", "yes", "true"].iter().any(|on| text.eq_ignore_ascii_case(on)))
    }

    /// The number at `path`, unless it is absent or empty.
    pub fn number<T: FromStr>(&self, path: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.trim().parse().map_err(|_| invalid(path, text, "is not a valid number"));
        self.text(path).map(parse).transpose()
    }

    /// A number that may be given as variables.
    pub fn setting<T: FromStr>(&self, path: &str) -> Option<Setting<T>> {
        self.text(path).map(Setting::parse)
    }

    /// A length, precision or position, of which Kettle writes an absent one as a negative number.
    pub fn size(&self, path: &str) -> Option<u32> {
        self.text(path)?.trim().parse().ok()
    }

    /// The value whose code the tag holds, in any letter case.
    pub fn choice<T: Clone>(&self, path: &str, codes: &[(&str, T)]) -> Result<Option<T>> {
        let choose = |text: &str| match codes.iter().find(|(code, _)| code.eq_ignore_ascii_case(text)) {
            Some((_, value)) => Ok(value.clone()),
            None => Err(invalid(path, text, "has a value that Samovar does not support")),
        };
        self.text(path).map(choose).transpose()
    }

    /// A field type, of which `-` and `None` are absent ones.
    pub fn field_type(&self, path: &str) -> Result<Option<Type>> {
        let text = self.text(path).filter(|text| *text != "-" && !text.eq_ignore_ascii_case("None"));
        text.map(|text| Type::named(text).ok_or_else(|| invalid(path, text, "is not a supported type"))).transpose()
    }

    /// A trim type. Kettle takes a code that it does not know for `none`.
    pub fn trim(&self, path: &str) -> Trim {
        let codes = [("left", Trim::Left), ("right", Trim::Right), ("both", Trim::Both)];
        self.choice(path, &codes).ok().flatten().unwrap_or_default()
    }

    /// The usual tags of a typed field: `format`, `decimal`, `group`, `currency`, `length`, `precision`, `trim_type`.
    pub fn format(&self) -> Format {
        // Kettle builds a mask from the length where this tag is empty, also if a later step sets the length.
        let numeric = self.text("type").and_then(Type::named).is_some_and(Type::is_numeric);
        let has_length = self.size("length").is_some_and(|length| length > 0);
        Format {
            zero_pad: self.text("format").is_none() && (numeric || has_length),
            mask: self.optional("format"),
            decimal: self.optional("decimal"),
            grouping: self.optional("group"),
            currency: self.optional("currency"),
            length: self.size("length"),
            precision: self.size("precision"),
            trim: self.trim("trim_type"),
            ..Format::default()
        }
    }

    /// Fails if any of these flags is on: each would change the result, and is not supported.
    pub fn refuse(&self, flags: &[&str]) -> Result<()> {
        Error::all(flags.iter().filter(|path| self.flag(path)).map(|path| unsupported(path))).map_or(Ok(()), Err)
    }
}

/// The error for a Kettle option that would change the result and is not supported.
pub fn unsupported(path: &str) -> Error {
    Error::new(format!("the Kettle option <{path}> is not supported"))
}

fn invalid(path: &str, text: &str, fault: &str) -> Error {
    Error::new(format!("the setting <{path}> {fault}")).with_value(text)
}

/// The other steps that a Kettle step names in its own settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Wiring {
    /// The key of a named input, and the step that feeds it.
    pub inputs: Vec<(String, String)>,
    /// The name of an output, and a step that takes it. Once there is one, other hops get no rows.
    pub targets: Vec<(String, String)>,
    /// The hops to steps that are no targets take the main output after all.
    pub others_take_main: bool,
}

impl Wiring {
    /// Says that `step`, if there is one, feeds the named input `key`.
    pub fn input(&mut self, key: &str, step: Option<&str>) {
        self.inputs.extend(step.map(|step| (key.to_owned(), step.to_owned())));
    }

    /// Says that `step`, if there is one, takes the rows of `output`.
    pub fn target(&mut self, output: &str, step: Option<&str>) {
        self.targets.extend(step.map(|step| (output.to_owned(), step.to_owned())));
    }
}

/// A Kettle step as Samovar's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mapped {
    pub config: serde_json::Value,
    #[serde(default)]
    pub wiring: Wiring,
}
