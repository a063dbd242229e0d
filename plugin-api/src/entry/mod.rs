//! Job entries: the actions and the questions that a job puts in order.
//!
//! Like a step, an entry is one documented config struct. It moves no rows: it runs once each time that the job reaches
//! it, with that moment's variables, and its answer decides which hops the job follows.
//!
//! ```
//! use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
//! use samovar_plugin_api::{Result, Template};
//!
//! /// Asks whether a file has anything in it.
//! #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! struct FileHasContent {
//!     /// The file.
//!     path: Template,
//! }
//!
//! impl Entry for FileHasContent {
//!     const TYPE: &'static str = "file-has-content";
//!     const CATEGORY: EntryCategory = EntryCategory::Conditions;
//!
//!     fn examples() -> Vec<EntryExample> {
//!         vec![EntryExample::new("An empty file has none.", "path = 'a.csv'").given_file("a.csv", "").is_false()]
//!     }
//!
//!     fn run(self, turn: &mut Turn) -> Result<bool> {
//!         Ok(turn.path(&self.path)?.metadata().is_ok_and(|file| file.len() > 0))
//!     }
//! }
//! ```

mod example;
mod turn;

use std::marker::PhantomData;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::example::EntryExample;
pub use self::turn::Turn;
use crate::job::Outcome;
use crate::kettle::{Element, Harmless};
use crate::step::schema_of;
use crate::{Error, Host, Result, parse_config};

/// A job entry, as its config. The doc comments of the struct and its fields are the entry's reference.
///
/// Options are as those of a [`Step`](crate::Step). The engine keeps these keys for itself: `type`, `description`,
/// `on-success`, `on-failure`, `always`, `disabled-hops`, `parallel`, `timeout`, `retries`, `retry-delay` and `disabled`.
pub trait Entry: Serialize + DeserializeOwned + JsonSchema + 'static {
    /// The `type` in a job, such as `file-exists`.
    const TYPE: &'static str;
    const CATEGORY: EntryCategory;
    /// The Kettle entry ids that it stands in for.
    const KETTLE: &'static [&'static str] = &[];
    /// The Kettle tags that may be left unread, as for a [step](crate::Step::HARMLESS).
    const HARMLESS: Harmless = &[];
    /// It is handed the errors of the entry before. Otherwise their count starts at 0.
    const SEES_ERRORS: bool = false;

    /// Small uses of the entry. They are shown in its reference and run as tests.
    fn examples() -> Vec<EntryExample>;

    /// Reads Kettle's `<entry>` element, and refuses options that would change the result and are not supported.
    fn from_kettle(_entry: &Element) -> Result<Self> {
        Err(Error::new(format!("`{}` has no Kettle form", Self::TYPE)))
    }

    /// Finds what is wrong with the options before the job starts, such as a script's syntax. Variables may still change.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Does the work, and says whether the outcome is true. A condition that does not hold is `Ok(false)`; an `Err` is
    /// false too, and counts as an error.
    fn run(self, turn: &mut Turn) -> Result<bool>;
}

/// The group in which an entry is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EntryCategory {
    General,
    Conditions,
    Files,
    Database,
    Scripting,
    Utility,
}

/// What the engine needs to know of an entry type before it meets one. See the constants of [`Entry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct EntryDescriptor {
    #[serde(rename = "type")]
    pub name: String,
    pub category: EntryCategory,
    #[serde(default)]
    pub kettle: Vec<String>,
    #[serde(default)]
    pub sees_errors: bool,
}

/// How one run of an entry ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Ending {
    pub outcome: Outcome,
    /// Its job stops at once, other branches too.
    pub stops_job: bool,
}

/// A type of entry with its config as JSON, as the engine and the C ABI see it. Entries implement [`Entry`] instead.
pub trait EntryType: Send + Sync {
    fn descriptor(&self) -> &EntryDescriptor;

    /// The JSON Schema of the config. Its `description` is the entry's.
    fn schema(&self) -> Result<Value>;

    fn examples(&self) -> Result<Vec<EntryExample>>;

    /// The config for Kettle's `<entry>` element.
    fn map_kettle(&self, entry: &Element) -> Result<Value>;

    fn check(&self, config: &Value) -> Result<()>;

    /// An `Err` counts as an error of the entry that left `handed` as it was.
    fn run(&self, config: &Value, host: Arc<dyn Host>, handed: Outcome) -> Result<Ending>;
}

pub(crate) struct DeclaredEntry<E> {
    descriptor: EntryDescriptor,
    entry: PhantomData<fn() -> E>,
}

impl<E: Entry> DeclaredEntry<E> {
    pub fn new() -> Self {
        let descriptor = EntryDescriptor {
            name: E::TYPE.to_owned(),
            category: E::CATEGORY,
            kettle: E::KETTLE.iter().map(|&id| id.to_owned()).collect(),
            sees_errors: E::SEES_ERRORS,
        };
        Self { descriptor, entry: PhantomData }
    }
}

impl<E: Entry> EntryType for DeclaredEntry<E> {
    fn descriptor(&self) -> &EntryDescriptor {
        &self.descriptor
    }

    fn schema(&self) -> Result<Value> {
        Ok(schema_of::<E>())
    }

    fn examples(&self) -> Result<Vec<EntryExample>> {
        Ok(E::examples())
    }

    fn map_kettle(&self, entry: &Element) -> Result<Value> {
        serde_json::to_value(entry.read_whole(E::HARMLESS, E::from_kettle)?).map_err(Error::new)
    }

    fn check(&self, config: &Value) -> Result<()> {
        parse_config::<E>(config)?.check()
    }

    fn run(&self, config: &Value, host: Arc<dyn Host>, handed: Outcome) -> Result<Ending> {
        let mut turn = Turn::new(host, handed);
        let answer = parse_config::<E>(config)?.run(&mut turn);
        Ok(turn.end(answer))
    }
}
