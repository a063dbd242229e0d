//! Filters that leave out lines by what they hold, before they are cut into values.

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem::Finder;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Text to look for in each line.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct LineFilter {
    /// The text.
    pub text: String,
    /// The character, from 0, at which it must start, in any letter case. Without it, it matches anywhere in its case.
    #[serde(default)]
    pub position: Option<u32>,
    /// What a match does.
    #[serde(default)]
    pub action: Action,
}

// Of several filters that match, the one whose action comes first here counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Leaves out the line and the rest of its file.
    Stop,
    /// Leaves out the line.
    #[default]
    Drop,
    /// Keeps the line. Lines that match no such filter are left out.
    Keep,
}

impl LineFilter {
    /// A filter with no text matches nothing, and gives `None`.
    pub fn from_kettle(filter: &Element) -> Result<Option<Self>> {
        let written = filter.text("filter_string").unwrap_or_default();
        let text = match written.strip_prefix("Base64: ").map(|code| BASE64_STANDARD.decode(code.trim())) {
            Some(Ok(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
            Some(Err(_)) => return Err(Error::new("the setting <filter_string> is not Base64").with_value(written)),
            None => written.to_owned(),
        };
        let action = match (filter.flag("filter_is_positive"), filter.flag("filter_is_last_line")) {
            (true, _) => Action::Keep,
            (false, true) => Action::Stop,
            (false, false) => Action::Drop,
        };
        Ok((!text.is_empty()).then(|| Self { text, position: filter.size("filter_position"), action }))
    }
}

/// All filters of a step.
pub struct Filters {
    tests: Vec<(Test, Action)>,
    /// For a line that matches none.
    otherwise: Action,
}

enum Test {
    Anywhere(Box<Finder<'static>>),
    /// A position, and text in lower case.
    At(usize, String),
}

impl Filters {
    pub fn new(filters: &[LineFilter]) -> Self {
        let test = |filter: &LineFilter| match filter.position {
            Some(position) => Test::At(position as usize, filter.text.to_lowercase()),
            None => Test::Anywhere(Box::new(Finder::new(&filter.text).into_owned())),
        };
        let mut tests: Vec<_> = filters.iter().map(|filter| (test(filter), filter.action)).collect();
        tests.sort_by_key(|(_, action)| *action);
        let otherwise =
            if tests.iter().any(|(_, action)| *action == Action::Keep) { Action::Drop } else { Action::Keep };
        Self { tests, otherwise }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    #[inline]
    pub fn judge(&self, line: &[u8]) -> Action {
        let matches = |test: &Test| match test {
            Test::Anywhere(finder) => finder.find(line).is_some(),
            Test::At(position, text) => {
                let rest = &line[character_offset(line, *position)..];
                match text.is_ascii() {
                    true => rest.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes())),
                    false => String::from_utf8_lossy(&rest[..character_offset(rest, text.len())])
                        .to_lowercase()
                        .starts_with(text),
                }
            }
        };
        self.tests.iter().find(|(test, _)| matches(test)).map_or(self.otherwise, |(_, action)| *action)
    }
}

/// The offset of the character at `position` of UTF-8 text, or else its length.
#[inline]
pub fn character_offset(text: &[u8], position: usize) -> usize {
    if text.get(..=position).is_some_and(<[u8]>::is_ascii) {
        return position;
    }
    (0..text.len()).filter(|&at| text[at] & 0xC0 != 0x80).nth(position).unwrap_or(text.len())
}
