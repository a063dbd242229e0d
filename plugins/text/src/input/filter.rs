//! Filters that leave out lines by what they hold, before they are cut into values.

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::Regex;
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

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Leaves out the line.
    #[default]
    Drop,
    /// Keeps the line. Lines that match no such filter are left out.
    Keep,
    /// Leaves out the line and the rest of its file.
    Stop,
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
pub struct Filters(Vec<(Regex, Option<u32>, Action)>);

impl Filters {
    pub fn new(filters: &[LineFilter]) -> Result<Self> {
        let compile = |filter: &LineFilter| {
            let anchor = if filter.position.is_some() { "(?i)^" } else { "" };
            let pattern = Regex::new(&format!("{anchor}{}", regex::escape(&filter.text)));
            Ok((pattern.map_err(|cause| Error::new(cause).with_key("filters"))?, filter.position, filter.action))
        };
        filters.iter().map(compile).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn judge(&self, line: &[u8]) -> Action {
        let matches = |(pattern, position, _): &&(Regex, Option<u32>, Action)| {
            pattern.is_match(&line[position.map_or(0, |position| character_offset(line, position as usize))..])
        };
        let any = |action| self.0.iter().filter(|filter| filter.2 == action).any(|filter| matches(&filter));
        let needs_keep = self.0.iter().any(|filter| filter.2 == Action::Keep);
        if any(Action::Stop) {
            Action::Stop
        } else if any(Action::Drop) || (needs_keep && !any(Action::Keep)) {
            Action::Drop
        } else {
            Action::Keep
        }
    }
}

/// The offset of the character at `position` of UTF-8 text, or else its length.
pub fn character_offset(text: &[u8], position: usize) -> usize {
    if text.get(..=position).is_some_and(<[u8]>::is_ascii) {
        return position;
    }
    (0..text.len()).filter(|&at| text[at] & 0xC0 != 0x80).nth(position).unwrap_or(text.len())
}
