//! A typed field as a step's config declares it.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Format, Reject, Result, Trim, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::columns::Pieces;
use crate::values::{Parser, compare_text_ignoring_case};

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
        format.ignore_after_date = kind.is_instant();
        format.lenient_point = kind == Type::BigNumber && format.decimal.as_deref().is_some_and(|symbol| symbol != ".");
        format.zero_pad &= kind.is_numeric();
        Ok(Self { name: field.required("name")?, kind, format })
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.kind).with_format(self.format.clone())
    }
}

/// A field whose text is a part of another's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DeclaredPart {
    #[serde(flatten)]
    pub field: DeclaredField,
    /// The text that stands for null, in any letter case. With it, a part of only spaces is no longer null.
    #[serde(default)]
    pub null_if: Option<String>,
    /// The text to read in place of a part that is null.
    #[serde(default)]
    pub if_null: Option<String>,
}

impl DeclaredPart {
    /// Reads the tags of a [`DeclaredField`], and `trimtype`, `nullif` and `ifnull`.
    pub fn from_kettle(part: &Element) -> Result<Self> {
        let mut field = DeclaredField::from_kettle(part)?;
        field.format.trim = part.trim("trimtype");
        Ok(Self { field, null_if: part.optional("nullif"), if_null: part.optional("ifnull") })
    }

    /// The values of `parts`, among which none is empty. `parser` is that of the field.
    pub fn values(&self, parts: ArrayRef, parser: &Parser, rejects: &mut Vec<Reject>) -> ArrayRef {
        let texts = self.with_nulls_settled(parts.as_string_view()).unwrap_or(parts);
        let as_it_is = self.field.kind == Type::String && self.field.format.trim == Trim::None;
        if as_it_is { texts } else { parser.strings(&texts, rejects) }
    }

    /// The parts after `null_if` and `if_null`, or `None` if they are the same.
    fn with_nulls_settled(&self, parts: &StringViewArray) -> Option<ArrayRef> {
        let starts_with_space = |view: &u128| (view >> 32) as u8 == b' ';
        let any_blank = || parts.views().iter().fold(false, |any, view| any | starts_with_space(view));
        if self.null_if.is_none() && self.if_null.is_none() && !any_blank() {
            return None;
        }
        let null_text = self.null_if.as_deref().unwrap_or_default().trim_end_matches(' ');
        let mut settled = Pieces::new(parts);
        for (row, text) in parts.iter().enumerate() {
            match text.filter(|text| compare_text_ignoring_case(text.trim_end_matches(' '), null_text).is_ne()) {
                Some(text) => settled.push(row, 0..text.len()),
                None => settled.push_other(self.if_null.as_deref()),
            }
        }
        Some(settled.into_builder().finish_empty_as_null())
    }
}
