//! The fields that a step reads from its files.

use std::collections::{HashMap, HashSet};

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Field, Result};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::{Parser, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A field that is read from the file.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct InputField {
    #[serde(flatten)]
    pub declared: DeclaredField,
    /// The file may lack it, and then it is null.
    #[serde(default)]
    pub optional: bool,
    /// Text that stands for null, in any letter case.
    #[serde(default)]
    pub null_if: Option<String>,
    /// The text to read in place of an empty value.
    #[serde(default)]
    pub if_empty: Option<String>,
    /// Put the value of the row before in place of a null.
    #[serde(default)]
    pub repeat: bool,
}

impl From<DeclaredField> for InputField {
    fn from(declared: DeclaredField) -> Self {
        Self { declared, optional: false, null_if: None, if_empty: None, repeat: false }
    }
}

impl InputField {
    /// One that is read as text.
    pub fn named(name: impl Into<String>) -> Self {
        DeclaredField { name: name.into(), ..DeclaredField::default() }.into()
    }

    pub fn from_kettle(field: &Element) -> Result<Self> {
        Ok(Self {
            null_if: field.optional("nullif"),
            if_empty: field.optional("ifnull"),
            repeat: field.flag("repeat"),
            ..DeclaredField::from_kettle(field)?.into()
        })
    }
}

/// An [`InputField`] that has been planned.
#[derive(Clone)]
pub struct ReadField {
    pub field: Field,
    pub optional: bool,
    pub repeat: bool,
    pub parser: Parser,
    null_if: Option<String>,
    if_empty: Option<String>,
}

impl ReadField {
    /// The errors point into the option `fields`.
    pub fn plan_all<'a>(fields: impl IntoIterator<Item = &'a InputField>, rules: Rules) -> Result<Vec<Self>> {
        let plan = |(index, input): (usize, &InputField)| {
            let InputField { declared, optional, null_if, if_empty, repeat } = input.clone();
            let field = declared.field();
            let parser = Parser::new(&field, rules).map_err(|error| error.with_key(format!("fields[{index}]")))?;
            let null_if = null_if.map(|text| text.trim_end_matches(' ').to_lowercase());
            Ok(Self { field, optional, repeat, parser, null_if, if_empty })
        };
        let planned: Vec<Result<Self>> = fields.into_iter().enumerate().map(plan).collect();
        Error::all(planned.iter().filter_map(|field| field.as_ref().err().cloned())).map_or(Ok(()), Err)?;
        planned.into_iter().collect()
    }

    /// Whether [`cleaned`](Self::cleaned) changes any text.
    pub fn cleans(&self) -> bool {
        self.null_if.is_some() || self.if_empty.is_some()
    }

    /// Applies `if-empty` and `null-if`. An empty text is null.
    pub fn cleaned<'a>(&'a self, text: &'a str) -> &'a str {
        let text = self.if_empty.as_deref().filter(|_| text.is_empty()).unwrap_or(text);
        let is_null = |null: &String| text.trim_end_matches(' ').chars().flat_map(char::to_lowercase).eq(null.chars());
        if self.null_if.as_ref().is_some_and(is_null) { "" } else { text }
    }
}

/// Gives repeated names `_1`, `_2` as `Layout::push` does, in time that stays linear for a wide header.
#[derive(Default)]
pub struct UniqueNames {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl UniqueNames {
    pub fn of(&mut self, stem: &str) -> String {
        let (suffix, mut name) = (self.last_suffix.entry(stem.to_lowercase()).or_default(), stem.to_owned());
        while !self.taken.insert(name.to_lowercase()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}
