//! The fields in which the SQL steps tell how many rows their statements met.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Layout, Rows, Type};
use samovar_sql::script::Counts;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The names of new Integer fields. Each sums up the statements that start with its word.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct CountFields {
    /// For the rows that `UPDATE` matched.
    updated: Option<String>,
    /// For the rows that `INSERT` added.
    inserted: Option<String>,
    /// For the rows that `DELETE` removed.
    deleted: Option<String>,
    /// For the rows that queries gave.
    read: Option<String>,
}

type Count = fn(&Counts) -> u64;

/// The position of each count that has a field.
pub struct Counting(Vec<(usize, Count)>);

impl CountFields {
    pub fn from_kettle(step: &Element) -> Self {
        let tags = ["update_field", "insert_field", "delete_field", "read_field"];
        let [updated, inserted, deleted, read] = tags.map(|tag| step.optional(tag));
        Self { updated, inserted, deleted, read }
    }

    pub fn add_to(&self, layout: &mut Layout) -> Counting {
        let all: [(&Option<String>, Count); 4] = [
            (&self.updated, |counts| counts.updated),
            (&self.inserted, |counts| counts.inserted),
            (&self.deleted, |counts| counts.deleted),
            (&self.read, |counts| counts.read),
        ];
        let make =
            |(name, count): (&Option<String>, _)| Some((layout.make(Field::new(name.as_ref()?, Type::Integer)), count));
        Counting(all.into_iter().filter_map(make).collect())
    }
}

impl Counting {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `rows` with the counts of each.
    pub fn fill(&self, rows: Rows, counts: &[Counts]) -> Rows {
        self.0.iter().fold(rows, |rows, (index, count)| {
            rows.with(*index, Arc::new(Int64Array::from_iter_values(counts.iter().map(|to| count(to) as i64))))
        })
    }
}
