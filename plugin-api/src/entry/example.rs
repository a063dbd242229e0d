//! An entry's options, with what it finds and what it leaves.

use serde::{Deserialize, Serialize};

use crate::step::dedent;

/// It runs as the one entry of a job in an empty folder, and must give no error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct EntryExample {
    /// What it shows, as a sentence.
    pub about: String,
    /// The entry's options, in TOML.
    pub config: String,
    /// Files beside the job, by name.
    pub files: Vec<(String, String)>,
    /// An SQL script that is first run on the SQLite connection `db`.
    pub sql: Option<String>,
    /// Variables that are set before.
    pub variables: Vec<(String, String)>,
    /// The outcome is false.
    pub is_false: bool,
    /// It gives an error after all, whose message holds this.
    pub fails_with: Option<String>,
    /// Files that are there afterwards, by name, each with its content unless that is no text.
    pub leaves: Vec<(String, Option<String>)>,
    /// Files that are gone afterwards.
    pub removes: Vec<String>,
    /// Variables afterwards.
    pub sets: Vec<(String, String)>,
}

impl EntryExample {
    /// An example that shows `about`, with the options `config` in TOML.
    pub fn new(about: &str, config: &str) -> Self {
        Self { about: about.to_owned(), config: dedent(config), ..Self::default() }
    }

    /// `content` is taken as it is.
    pub fn given_file(mut self, name: &str, content: &str) -> Self {
        self.files.push((name.to_owned(), content.to_owned()));
        self
    }

    pub fn given_sql(self, script: &str) -> Self {
        Self { sql: Some(dedent(script)), ..self }
    }

    pub fn given_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn is_false(self) -> Self {
        Self { is_false: true, ..self }
    }

    pub fn fails_with(self, words: &str) -> Self {
        Self { fails_with: Some(words.to_owned()), ..self.is_false() }
    }

    pub fn leaves<'a>(mut self, name: &str, content: impl Into<Option<&'a str>>) -> Self {
        self.leaves.push((name.to_owned(), content.into().map(str::to_owned)));
        self
    }

    pub fn removes(mut self, name: &str) -> Self {
        self.removes.push(name.to_owned());
        self
    }

    pub fn sets(mut self, name: &str, value: &str) -> Self {
        self.sets.push((name.to_owned(), value.to_owned()));
        self
    }
}
