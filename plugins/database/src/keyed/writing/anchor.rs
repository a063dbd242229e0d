//! The part of a key that keeps rows apart.
//!
//! An anchor is the key's tests for equality on columns that no write of the step can move to another value. Whatever a
//! row does, it does to rows of the table with its own anchor, so rows with different anchors can be written together.

use samovar_plugin_api::arrow::array::Array;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::{Batch, Field, Type};
use samovar_sql::KnownTable;

use super::{Filled, Source};
use crate::keyed::{Identity, Keyed, batch_of};

pub struct Anchor {
    /// The table under these tests alone. Without any, all rows have the same anchor.
    pub keyed: Keyed,
    /// Which columns of the keys it takes.
    parts: Vec<usize>,
    /// The table's columns that it tests.
    pub stored: Vec<Field>,
    /// The key has no other test.
    pub is_whole_key: bool,
    /// The database takes values for equal just when they are the same, and stores them as they are.
    pub is_exact: bool,
    /// An inserted row gets the anchor of the row that it comes from. Otherwise it may get any.
    pub is_inserted: bool,
}

impl Anchor {
    pub fn new(keyed: &Keyed, table: &KnownTable, filled: &[Filled]) -> Self {
        let (mut steady, mut next) = (Vec::new(), 0);
        for condition in &keyed.conditions {
            let value = filled.iter().find(|value| value.sent.name == condition.column);
            let is_inserted = value.is_some_and(|value| matches!(value.source, Source::Key(part) if part == next));
            if condition.comparator.is_equality() && (is_inserted || value.is_none_or(|value| !value.is_updated)) {
                steady.push((next, condition, is_inserted));
            }
            next += condition.values.len();
        }
        let inserts = filled.iter().any(|value| value.is_inserted);
        if inserts && steady.iter().any(|(.., is_inserted)| *is_inserted) {
            steady.retain(|(.., is_inserted)| *is_inserted);
        }
        let conditions: Vec<_> = steady.iter().map(|(_, condition, _)| (*condition).clone()).collect();
        let stored = |name: &String| table.columns.iter().find(|column| column.field.name == *name);
        let stored: Vec<Field> =
            conditions.iter().filter_map(|condition| Some(stored(&condition.column)?.field.clone())).collect();
        let keyed_alone = Keyed { conditions, ..keyed.clone() };
        let is_exact = keyed_alone
            .parts()
            .zip(&stored)
            .all(|((_, sent), stored)| sent.kind == stored.kind && matches!(sent.kind, Type::Integer | Type::Boolean));
        Self {
            parts: steady.iter().map(|(part, ..)| *part).collect(),
            is_whole_key: steady.len() == keyed.conditions.len(),
            is_inserted: steady.iter().all(|(.., is_inserted)| *is_inserted),
            keyed: keyed_alone,
            stored,
            is_exact,
        }
    }

    pub fn of(&self, keys: &Batch) -> Batch {
        batch_of(keys.len, self.parts.iter().filter_map(|part| keys.columns[*part].clone()))
    }

    pub fn stored_identity(&self) -> Identity {
        Identity::new(self.stored.iter().map(|field| field.kind))
    }

    /// Whether a database may put a generated number in place of the anchor that a row inserts, as for null and 0.
    pub fn may_be_generated(anchors: &Batch, row: usize) -> bool {
        let mut integers = anchors.columns.iter().flatten().filter_map(|column| column.as_primitive_opt::<Int64Type>());
        integers.any(|column| column.is_null(row) || column.value(row) == 0)
    }
}
