//! A typed field as a step's config declares it.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Format, Result, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A field with its type and format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DeclaredField {
    /// The name of the field.
    pub name: String,
    /// The type of its values.
    #[serde(default, rename = "type")]
    pub kind: Type,
    #[serde(flatten)]
    pub format: Format,
}

impl DeclaredField {
    /// Reads `name`, `type` and the tags of [`Element::format`]. No type is String.
    pub fn from_kettle(field: &Element) -> Result<Self> {
        let kind = field.field_type("type")?.unwrap_or_default();
        let mut format = field.format();
        format.lenient_booleans = kind == Type::Boolean;
        format.zero_pad &= kind.is_numeric();
        Ok(Self { name: field.required("name")?, kind, format })
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.kind).with_format(self.format.clone())
    }
}
