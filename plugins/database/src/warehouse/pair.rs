//! A column and its field, which mostly have one name.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Column, Planner, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The name of both a column and a field, or a name for each.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, or a table with `column` and `field`")]
pub enum Pair {
    Same(String),
    Apart {
        /// The column's name.
        #[schemars(extend("format" = "column"))]
        column: String,
        /// The field's name.
        #[schemars(extend("format" = "field"))]
        field: String,
    },
}

impl Pair {
    pub fn from_kettle(tags: &Element) -> Result<Self> {
        let column: String = tags.required("lookup")?;
        Ok(match tags.optional("name").filter(|field| *field != column) {
            Some(field) => Self::Apart { column, field },
            None => Self::Same(column),
        })
    }

    pub fn column(&self) -> &str {
        let (Self::Same(column) | Self::Apart { column, .. }) = self;
        column
    }

    pub fn field(&self) -> &str {
        let (Self::Same(field) | Self::Apart { field, .. }) = self;
        field
    }

    /// Reads the fields that the option `key` lists, each under the name of its column.
    pub fn read(planner: &mut Planner, key: &str, pairs: &[Self]) -> Result<Vec<Column>> {
        planner.each(pairs.iter().enumerate(), |planner, (index, pair)| {
            let source = planner.read(pair.field()).map_err(|error| error.with_key(format!("{key}[{index}]")))?;
            Ok(Column { field: source.field.renamed(pair.column()), ..source })
        })
    }
}
