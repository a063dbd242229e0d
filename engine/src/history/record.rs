//! What is kept of a run. Its JSON is both what is stored and what `samovar history --json` prints.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use indexmap::IndexMap;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use samovar_plugin_api::job::ChildKind;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Lines, Phase};
use crate::Settings;
use crate::repository::Repository;
use crate::secrets::{blank_secrets, keep_if_secret};

/// How much is kept of one message, error or name.
const TEXT_BYTES: usize = 8 << 10;

/// The values that a run was given. A secret has a name and no value.
pub type Given = IndexMap<String, Option<String>>;

/// A run that a user or a schedule has started, without the bulk.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Run {
    pub id: String,
    pub name: String,
    /// Unknown if the file could not be read.
    pub kind: Option<ChildKind>,
    /// As the user named it.
    pub file: String,
    /// The working folder.
    pub folder: String,
    /// The repository that holds the file.
    pub repository: Option<String>,
    /// The name of the file repository of Kettle's that does.
    pub kettle_repository: Option<String>,
    pub environment: Option<String>,
    pub time_zone: Option<String>,
    /// What the flags of these names said.
    pub run_configuration: Option<String>,
    pub engine: Option<String>,
    pub master: Option<String>,
    pub params: Given,
    /// Pan's and Kitchen's `-D` values, and their positional arguments.
    pub properties: Given,
    pub arguments: Vec<Option<String>>,
    pub status: Status,
    pub started: Time,
    /// To its end, or to its last sign of life.
    pub seconds: f64,
    pub error: Option<String>,
    /// The run that this one resumes, and the one that all such runs go back to.
    pub resumes: Option<String>,
    pub origin: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Running,
    Succeeded,
    Failed,
    /// Its process ended without a word.
    Killed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Record {
    pub run: Run,
    /// Each after the one that it is in.
    pub phases: Vec<Phase>,
    /// How many more there were, past the limit.
    pub phases_left_out: u64,
    pub log: Lines,
    /// Where a failed job can go on.
    pub checkpoint: Option<Box<RawValue>>,
}

impl Run {
    /// One that starts now, with an id that needs nobody's consent: 40 random bits.
    pub fn new(file: &Path, settings: &Settings) -> Self {
        const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let bits = RandomState::new().hash_one(std::process::id());
        let given = |values: &[(String, String)]| {
            values.iter().for_each(|(name, value)| keep_if_secret(name, value));
            values.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect()
        };
        settings.arguments.iter().for_each(|argument| keep_if_secret("", argument));
        let mut run = Self {
            id: (0..8).map(|digit| char::from(DIGITS[(bits >> (5 * digit)) as usize % 32])).collect(),
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            file: file.to_string_lossy().into_owned(),
            folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
            kettle_repository: match &settings.repository {
                Repository::Kettle(repository) => Some(repository.name.clone()),
                _ => None,
            },
            environment: settings.environment.name.clone(),
            time_zone: std::env::var("TZ").ok(),
            params: given(&settings.params),
            properties: given(&settings.environment.properties),
            arguments: settings.arguments.iter().cloned().map(Some).collect(),
            started: Time::now(),
            ..Self::default()
        };
        run.blank();
        run
    }

    /// Takes out the secrets that are known by now.
    pub(super) fn blank(&mut self) {
        for value in self.params.values_mut().chain(self.properties.values_mut()).chain(&mut self.arguments) {
            value.take_if(|value| blank_secrets(value) != *value);
        }
        let texts = [&mut self.name, &mut self.file, &mut self.folder].into_iter();
        texts.chain(&mut self.error).chain(&mut self.repository).for_each(blank);
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A moment as RFC 3339 has it, in UTC and to the millisecond, so that the order of texts is that of time.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub(super) String);

impl Time {
    pub fn now() -> Self {
        Self::days_ago(0)
    }

    pub(super) fn days_ago(days: u32) -> Self {
        let moment = Timestamp::now().checked_sub(SignedDuration::from_hours(24 * i64::from(days)));
        Self(format!("{:.3}", moment.unwrap_or_default().max(Timestamp::UNIX_EPOCH)))
    }

    pub fn moment(&self) -> Option<Timestamp> {
        self.0.parse().ok()
    }

    /// In the process's zone, by a `strftime` pattern.
    pub fn local(&self, pattern: &str) -> String {
        let shown = |moment: Timestamp| moment.to_zoned_datetime(TimeZone::system()).strftime(pattern).to_string();
        self.0.parse().map(shown).unwrap_or_default()
    }
}

pub(super) fn blank(text: &mut String) {
    if let Cow::Owned(blanked) = blank_secrets(text) {
        *text = blanked;
    }
}

/// `text` without secrets, and cut to the limit.
pub(super) fn kept(text: &str) -> String {
    let text = blank_secrets(text);
    match text.floor_char_boundary(TEXT_BYTES) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text.into_owned(),
    }
}
