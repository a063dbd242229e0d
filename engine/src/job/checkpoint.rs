//! Where a job that has failed can go on from, in a form that can be stored.

use std::collections::BTreeMap;

use samovar_plugin_api::job::{Outcome, ResultFile, ResultRows};
use samovar_plugin_api::{Batch, Error, Fields, Result, Type};
use samovar_toolkit::values::{Value, parse_big_number, stored_text};
use serde::{Deserialize, Serialize};

use crate::blank_secrets;
use crate::secrets::blank_error;

/// What a job has left to do, and all that it needs for that. It holds no secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    /// In the order in which they are to run.
    pub(super) tasks: Vec<Saved>,
    /// The values that the run was given. Here and below, a secret has a name and no value.
    pub(super) params: Variables,
    /// Those that were set in the job.
    pub(super) variables: Variables,
    /// Those that were set for the process.
    pub(super) process: Variables,
}

pub(super) type Variables = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Saved {
    Entry { name: String, entry_type: String, handed: SavedOutcome, inside: Inside },
    Together { before: SavedOutcome, branches: Vec<Vec<Saved>> },
}

/// How far an entry that runs files had come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inside {
    /// How many of its runs had succeeded.
    pub done: usize,
    /// The files in their results.
    pub files: Vec<ResultFile>,
    /// The place in the next run, if that is a job's.
    pub place: Option<Box<Checkpoint>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedOutcome {
    outcome: Box<Outcome>,
    len: usize,
    /// Each value as text. Rows that hold a secret are not kept.
    columns: Option<Vec<Vec<Option<String>>>>,
}

impl Checkpoint {
    /// The entry that runs first, and then that of each job within it.
    pub fn entries(&self) -> Vec<&str> {
        let mut tasks = &self.tasks[..];
        let mut names = Vec::new();
        loop {
            tasks = match tasks.first() {
                None => return names,
                Some(Saved::Together { branches, .. }) => branches.first().map_or(&[], Vec::as_slice),
                Some(Saved::Entry { name, inside, .. }) => {
                    names.push(name);
                    inside.place.as_ref().map_or(&[], |place| &place.tasks)
                }
            }
        }
    }
}

pub(super) fn less_secrets<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Variables {
    let is_secret = |name, value: &String| crate::secrets::spotting::holds_a_secret(name, value) || shows_secret(value);
    let kept =
        |(name, value): (&'a String, &'a String)| (name.clone(), (!is_secret(name, value)).then(|| value.clone()));
    variables.into_iter().map(kept).collect()
}

fn shows_secret(text: &str) -> bool {
    blank_secrets(text) != text
}

impl SavedOutcome {
    pub fn new(outcome: &Outcome) -> Self {
        let ResultRows { fields, batch } = &outcome.rows;
        let column = |index: usize| {
            let cell = |row| {
                let value = Value::at(batch.column(index).ok()?, fields[index].kind, row);
                let is_secret = matches!(&value, Value::String(text)
                    if shows_secret(text) || crate::secrets::spotting::holds_a_secret(&fields[index].name, text));
                (!is_secret).then(|| spelt(value))
            };
            (0..batch.len).map(cell).collect()
        };
        // A failure's excerpt is masked only when it is shown.
        let failure = outcome.failure.as_ref().map(|failure| blank_error(Error::new(failure)));
        let rows = ResultRows { fields: fields.clone(), batch: Batch::default() };
        let outcome = Box::new(Outcome { rows, failure, log: None, ..outcome.clone() });
        Self { outcome, len: batch.len, columns: (0..fields.len()).map(column).collect() }
    }

    pub fn restore(&self) -> Result<Outcome> {
        let columns =
            self.columns.as_ref().ok_or_else(|| Error::new("its result rows held a secret, and were not kept"))?;
        let batch = batch(&self.outcome.rows.fields, columns, self.len);
        let mut outcome = Outcome::clone(&self.outcome);
        outcome.rows.batch = batch.ok_or_else(|| Error::new("its result rows are damaged"))?;
        Ok(outcome)
    }
}

fn batch(fields: &Fields, columns: &[Vec<Option<String>>], len: usize) -> Option<Batch> {
    let column = |(index, texts): (usize, &Vec<Option<String>>)| {
        let kind = fields[index].kind;
        let values = texts.iter().map(|text| text.as_deref().map_or(Some(Value::Null), |text| read(text, kind)));
        Some(Some(Value::column(kind, values.collect::<Option<Vec<_>>>()?)))
    };
    let fits = columns.len() == fields.len() && columns.iter().all(|column| column.len() == len);
    let columns = fits.then(|| columns.iter().enumerate().map(column).collect::<Option<_>>())??;
    Some(Batch { len, number: 0, columns })
}

/// Exactly, and the same in every time zone.
fn spelt(value: Value) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::String(text) => text,
        Value::Integer(number) | Value::Date(number) => number.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::BigNumber(number) => stored_text(&number),
        Value::Boolean(flag) => flag.to_string(),
        Value::Timestamp(nanoseconds) => nanoseconds.to_string(),
        Value::Binary(bytes) => bytes.into_iter().map(char::from).collect(),
    })
}

fn read(text: &str, kind: Type) -> Option<Value> {
    Some(match kind {
        Type::String => Value::String(text.to_owned()),
        Type::Integer => Value::Integer(text.parse().ok()?),
        Type::Number => Value::Number(text.parse().ok()?),
        Type::BigNumber => Value::BigNumber(parse_big_number(text).into_iter().next()?),
        Type::Boolean => Value::Boolean(text.parse().ok()?),
        Type::Date => Value::Date(text.parse().ok()?),
        Type::Timestamp => Value::Timestamp(text.parse().ok()?),
        Type::Binary => Value::Binary(text.chars().map(|byte| u8::try_from(byte).ok()).collect::<Option<_>>()?),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        prop_oneof![
            ".*".prop_map(Value::String),
            any::<i64>().prop_map(Value::Integer),
            any::<f64>().prop_map(Value::Number),
            (any::<i64>(), 0..30i64).prop_map(|(digits, scale)| Value::BigNumber((digits, scale).into())),
            any::<bool>().prop_map(Value::Boolean),
            any::<i64>().prop_map(Value::Date),
            any::<i128>().prop_map(Value::Timestamp),
            any::<Vec<u8>>().prop_map(Value::Binary),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_value_comes_back_as_it_was(value in values()) {
            let text = spelt(value.clone()).unwrap();
            prop_assert_eq!(read(&text, value.kind().unwrap()), Some(value));
        }
    }
}
