//! A step's error output: the fields that it adds to a rejected row, and how many such rows are too many.

use samovar_plugin_api::{Field, Layout, Origin, OutputField, Planner, Result, Setting, Type};
use serde::{Deserialize, Serialize};

use crate::model::{ErrorFields, ErrorOutput};
use crate::stream::{Stream, StreamField};

/// What an added field tells. See [`ErrorFields`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    Count,
    Message,
    Field,
    Code,
    File,
    Line,
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub max: Option<u64>,
    pub max_percent: Option<u64>,
    pub min_rows: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct PlannedErrors {
    /// The row as it came in, and then a field for each of `details`.
    pub stream: Stream,
    pub details: Vec<Detail>,
    pub limits: Limits,
}

impl PlannedErrors {
    pub fn new(config: &ErrorOutput, rows: &Stream, planner: &Planner) -> Result<Self> {
        let named = |name: &str| Some(format!("error_{name}"));
        let add = config.add.clone().unwrap_or_else(|| ErrorFields {
            message: named("message"),
            field: named("field"),
            file: named("file"),
            line: named("line"),
            text: named("text"),
            ..ErrorFields::default()
        });
        let added = [
            (Detail::Count, add.count, Type::Integer),
            (Detail::Message, add.message, Type::String),
            (Detail::Field, add.field, Type::String),
            (Detail::Code, add.code, Type::String),
            (Detail::File, add.file, Type::String),
            (Detail::Line, add.line, Type::Integer),
            (Detail::Text, add.text, Type::String),
        ];
        let mut names =
            Layout(rows.fields().0.into_iter().map(|field| OutputField { field, origin: Origin::Made }).collect());
        let (mut columns, mut details) = (rows.0.to_vec(), Vec::new());
        columns.iter_mut().flat_map(|column| &mut column.lazy).for_each(|lazy| lazy.forgiving = true);
        for (detail, name, kind) in added {
            let Some(name) = name else { continue };
            let index = names.make(Field::new(name, kind));
            columns.push(StreamField::eager(names[index].field.clone()));
            details.push(detail);
        }
        let limit = |key, limit: &Option<Setting<u64>>| limit.as_ref().map(|to| planner.value(key, to)).transpose();
        let limits = Limits {
            max: limit("errors.max", &config.max)?,
            max_percent: limit("errors.max-percent", &config.max_percent)?,
            min_rows: limit("errors.min-rows", &config.min_rows)?,
        };
        Ok(Self { stream: Stream(columns.into()), details, limits })
    }
}
