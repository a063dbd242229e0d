//! The things that an entry works through: one in its own options, several in a list, or one for each result row.

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, Template};
use samovar_toolkit::values::{Formatter, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::choice::Choice;

pub trait Item: Clone + Default {
    /// Without a path that it needs, it stands for nothing.
    fn is_blank(&self) -> bool;
}

impl Item for Choice {
    fn is_blank(&self) -> bool {
        self.path.0.trim().is_empty()
    }
}

/// Files, and where they go.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Route {
    #[serde(flatten)]
    pub from: Choice,
    /// Where the files go.
    #[schemars(extend("format" = "output-path", "x-everyday" = true))]
    pub to: Template,
}

impl Item for Route {
    fn is_blank(&self) -> bool {
        self.from.is_blank() || self.to.0.trim().is_empty()
    }
}

/// The values of a row or of one of Kettle's `<field>`s, by position. Those that are empty or missing are `None`.
pub type Values<'a> = [Option<&'a str>; 4];

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct List<T: Default> {
    #[serde(flatten)]
    pub first: T,
    /// Several paths, each with its own options.
    pub list: Option<Vec<T>>,
    /// Take one more from each result row, by the positions of its fields.
    pub from_rows: bool,
}

impl<T: Item> List<T> {
    pub fn of(items: impl IntoIterator<Item = T>, from_rows: bool) -> Self {
        let items: Vec<T> = items.into_iter().filter(|item| !item.is_blank()).collect();
        match <[T; 1]>::try_from(items) {
            _ if from_rows => Self { from_rows, ..Self::default() },
            Ok([first]) => Self { first, ..Self::default() },
            Err(items) => Self { list: Some(items), ..Self::default() },
        }
    }

    /// Kettle lists the `tags` in the order in which it takes them from a row.
    pub fn from_kettle(entry: &Element, tags: &[&str], item: fn(Values) -> T) -> Self {
        let fields = entry.all("fields/field");
        let items = fields.map(|field| item(std::array::from_fn(|index| field.text(tags.get(index)?))));
        Self::of(items, entry.flag("arg_from_previous"))
    }

    /// `needed` names the keys of an item.
    pub fn check(&self, needed: &str) -> Result<()> {
        let lacks = match &self.list {
            Some(list) => list.iter().any(T::is_blank),
            None => self.first.is_blank() && !self.from_rows,
        };
        if lacks { Err(Error::new("a path is missing").with_help(format!("give {needed}"))) } else { Ok(()) }
    }

    /// Rows without a path are passed over.
    pub fn items(&self, turn: &Turn, item: fn(Values) -> T) -> Result<Vec<T>> {
        let mut items: Vec<T> = [&self.first].into_iter().chain(self.list.iter().flatten()).cloned().collect();
        let rows = &turn.outcome.rows;
        if self.from_rows && rows.batch.len > 0 {
            let mut columns = Vec::new();
            for (index, field) in rows.fields.iter().enumerate().take(Values::default().len()) {
                let (column, formatter) = (rows.batch.column(index)?, Formatter::new(field)?);
                let texts = (0..rows.batch.len).map(|row| formatter.text(&Value::at(column, field.kind, row)));
                columns.push(texts.collect::<Vec<_>>());
            }
            let text = |index: usize, row: usize| Some(&*columns.get(index)?[row]).filter(|text| !text.is_empty());
            items.extend((0..rows.batch.len).map(|row| item(std::array::from_fn(|index| text(index, row)))));
        }
        items.retain(|item| !item.is_blank());
        Ok(items)
    }
}
