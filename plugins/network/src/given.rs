//! Options whose text may differ from row to row.

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Host, substitute};
use samovar_toolkit::values::{Formatter, Value};

/// A text, or `{ field = "name" }` for that field's value in each row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text, or `{ field = \"name\" }`")]
pub enum Given {
    Text(Template),
    Field {
        /// The field that holds it.
        #[schemars(extend("format" = "field"))]
        field: Template,
    },
}

impl Default for Given {
    fn default() -> Self {
        Self::Text(Template::default())
    }
}

impl Given {
    /// The field that the tag names, if it names one.
    pub fn field_at(step: &Element, tag: &str) -> Option<Self> {
        step.optional(tag).map(|field| Self::Field { field })
    }

    pub fn required_field(step: &Element, tag: &str) -> Result<Self> {
        Ok(Self::Field { field: step.required(tag)? })
    }

    pub fn plan(&self, planner: &mut Planner) -> Result<Reading> {
        match self {
            Self::Text(text) => planner.text(text).map(Reading::Fixed),
            Self::Field { field } => {
                let column = planner.read(&planner.text(field)?)?;
                Ok(Reading::Field(Box::new((Formatter::new(&column.field)?, column))))
            }
        }
    }

    pub fn plan_if_any(option: &Option<Self>, planner: &mut Planner) -> Result<Option<Reading>> {
        option.as_ref().map(|given| given.plan(planner)).transpose()
    }
}

/// A [`Given`] that has been planned.
pub enum Reading {
    Fixed(String),
    Field(Box<(Formatter, Column)>),
}

/// One row of a batch.
pub type At<'a> = (&'a Batch, usize);

impl Reading {
    fn value(&self, (batch, row): At) -> Result<Value> {
        match self {
            Self::Fixed(text) => Ok(Value::String(text.clone())),
            Self::Field(read) => Ok(Value::at(batch.column(read.1.index)?, read.1.field.kind, row)),
        }
    }

    /// The value in its field's format. Null is the empty text.
    pub fn text(&self, at: At) -> Result<String> {
        match self {
            Self::Fixed(text) => Ok(text.clone()),
            Self::Field(read) => Ok(read.0.text(&self.value(at)?)),
        }
    }

    /// Those of a Binary value, and otherwise what `encode` makes of the text.
    pub fn bytes(&self, at: At, encode: impl FnOnce(String) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Value::Binary(bytes) = self.value(at)? { Ok(bytes) } else { encode(self.text(at)?) }
    }
}

pub fn filled(host: &dyn Host, template: &Template) -> Result<String> {
    substitute(&template.0, &|name| host.variable(name))
}

/// As [`filled`], where an empty text is none.
pub fn filled_if_any(host: &dyn Host, template: &Option<Template>) -> Result<Option<String>> {
    Ok(template.as_ref().map(|template| filled(host, template)).transpose()?.filter(|text| !text.is_empty()))
}

/// Kettle writes an empty password as `Encrypted ` with nothing after it.
pub fn kettle_password(element: &Element, tag: &str) -> Option<Template> {
    element.text(tag).filter(|text| text.trim() != "Encrypted").map(Into::into)
}

/// Does something that cannot be undone for each row, and passes the rows on. Unless a hop `takes_rejects`, the first
/// that fails is the last.
pub fn act_on_rows(
    host: &dyn Host,
    batch: &Batch,
    takes_rejects: bool,
    out: &mut Output,
    mut act: impl FnMut(At) -> Result<()>,
) -> Result<()> {
    for row in 0..batch.len {
        if host.cancelled() {
            return Err(Error::new("the run was interrupted"));
        }
        match act((batch, row)) {
            Err(error) if takes_rejects => out.reject(row, error),
            done => done.map_err(|error| error.with_row(row))?,
        }
    }
    out.emit(Rows::same());
    Ok(())
}
