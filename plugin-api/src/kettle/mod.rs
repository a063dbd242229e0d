//! A step's element of a Kettle file, and the ways in which Kettle spells its settings.
//!
//! A `path` is tag names joined by `/`. Tags match in any letter case, and an empty tag is an absent one.
//!
//! An element notes which of its tags were asked for. One that is set, was not asked for and is not declared
//! [harmless](crate::Step::HARMLESS) is refused.

mod unread;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use self::unread::{Harmless, ReadMark};
use crate::{Error, Format, Result, Setting, Trim, Type};

/// An XML element. Kettle keeps nothing in attributes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    /// Its text, which is empty if it has children.
    pub text: String,
    pub children: Vec<Element>,
    #[serde(skip)]
    pub read: ReadMark,
}

impl Element {
    /// One with only text.
    pub fn leaf(tag: &str, text: &str) -> Self {
        Self { tag: tag.to_owned(), text: text.to_owned(), ..Self::default() }
    }

    /// One with a [`leaf`](Self::leaf) for each tag and text.
    pub fn of(tag: &str, children: &[(&str, &str)]) -> Self {
        Self { children: children.iter().map(|(tag, text)| Self::leaf(tag, text)).collect(), ..Self::leaf(tag, "") }
    }

    /// The first element at `path`.
    pub fn child(&self, path: &str) -> Option<&Element> {
        let step =
            |parent: &'_ Element, tag: &str| parent.children.iter().position(|c| c.tag.eq_ignore_ascii_case(tag));
        let found =
            path.split('/').try_fold(self, |parent, tag| step(parent, tag).map(|index| &parent.children[index]));
        found.inspect(|found| found.read.set())
    }

    /// All elements with the last tag of `path`, such as each `field` of `fields/field`.
    pub fn all<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Element> {
        let (parent, tag) = path.rsplit_once('/').map_or((Some(self), path), |(head, tag)| (self.child(head), tag));
        let children = parent.into_iter().flat_map(|parent| &parent.children);
        children.filter(move |child| child.tag.eq_ignore_ascii_case(tag)).inspect(|found| found.read.set())
    }

    /// Notes that the tags at `paths`, which have spaces between them, are of no account given the other settings.
    pub fn pass_over(&self, paths: &str) {
        paths.split_whitespace().flat_map(|path| self.all(path)).for_each(Self::mark_read);
    }

    fn mark_read(&self) {
        self.read.set();
        self.children.iter().for_each(Self::mark_read);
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

/// What can be told of a Kettle step without the fields of its input, which may take a database to know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// Each way in which its result may differ from Kettle's, as a clause such as `0 counts as false`.
    pub differences: Vec<String>,
    /// What planning will refuse, whatever the fields are.
    pub refusals: Vec<Error>,
}

impl Review {
    /// One with each of the differences whose condition holds.
    pub fn of<T: Into<String>>(differences: impl IntoIterator<Item = (bool, T)>) -> Self {
        let differences = differences.into_iter().filter_map(|(holds, text)| holds.then(|| text.into())).collect();
        Self { differences, refusals: Vec::new() }
    }
}
