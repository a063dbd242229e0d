//! The object that stands for a row.

use std::collections::HashSet;

use samovar_plugin_api::{Column, Error, Field, MAIN, Planner, Result, Template, Type};
use samovar_toolkit::writing::{ByteSet, Cells, Formatting, Slot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Document, ROOT};
use crate::strings::{quote, quoted};
use crate::tape::{Grammar, tokenize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    /// A file has an object on each line, and dates are ISO 8601 unless `fields` gives a mask.
    #[default]
    Standard,
    /// There are no line ends, `/` is escaped, dates have their own masks, and the encoding is by default the run's.
    Kettle,
    /// As `kettle`, with each field in an object of its own.
    OldKettle,
}

/// A value of each object.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct WrittenField {
    /// The incoming field.
    #[schemars(extend("format" = "field"))]
    name: String,
    /// Its key, if that is not its name.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    key: Option<Template>,
    /// A number or date mask, under which it is written as a string.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    mask: Option<String>,
    /// It is a String that holds JSON, which is written as that value. A row where it is not valid is rejected.
    #[serde(default)]
    raw: bool,
}

impl WrittenField {
    pub fn under(name: String, key: Option<Template>) -> Self {
        Self { name, key, ..Self::default() }
    }

    /// Each cell is a whole JSON value, or empty for null.
    fn cells(&self, Column { index, mut field }: Column, style: Style) -> Result<Cells> {
        let iso = crate::iso_mask(field.kind).filter(|_| style == Style::Standard);
        let own = |field: &Field| Cells::new(index, field, Formatting::Java);
        match field.kind {
            Type::String if self.raw => Ok(Cells::verbatim(index)),
            _ if self.raw => Err(Error::new("only a String can be `raw`").with_field(&field.name)),
            Type::Boolean => own(&field),
            Type::Integer | Type::BigNumber if self.mask.is_none() => own(&field),
            Type::Number if self.mask.is_none() => Ok(own(&field)?.map(|number, out| {
                out.push_str(if number.ends_with(|last: char| last.is_ascii_digit()) { number } else { "" });
            })),
            _ => {
                field.format.mask = self.mask.clone().or(iso.map(str::to_owned)).or(field.format.mask);
                let texts = Cells::new(index, &field, Formatting::Kettle)?;
                Ok(texts
                    .map_values(move |text, out| quote(text, style != Style::Standard, |piece| out.push_str(piece))))
            }
        }
    }
}

fn copy(text: &str, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(text.as_bytes());
    Ok(())
}

/// Checks a text that is said to be JSON, and takes out its white space, which may hold line ends.
fn embed(text: &str, out: &mut Vec<u8>) -> Result<()> {
    let (mut tokens, mut compact) = (Vec::new(), String::new());
    tokenize(text, Grammar::STRICT, &mut tokens).map_err(|fault| fault.error(text))?;
    let document = Document { text, tokens: &tokens };
    document.compact(ROOT, &mut compact, |scalar, out| out.push_str(document.source(scalar)));
    if compact.bytes().any(|byte| byte < b' ') {
        return Err(Error::new("a string of the JSON has a control character that is not escaped"));
    }
    out.extend_from_slice(compact.as_bytes());
    Ok(())
}

/// The cells of `fields`, or of all fields, and their places in an object.
pub fn plan(fields: &[WrittenField], style: Style, planner: &mut Planner) -> Result<(Vec<Cells>, Vec<Slot>)> {
    let all: Vec<_> = planner.fields().iter().map(|field| WrittenField::under(field.name.clone(), None)).collect();
    let (listed, mut keys) = (!fields.is_empty(), HashSet::new());
    let fields = if listed { fields } else { &all };
    let planned = planner.each(fields.iter().enumerate(), |planner, (index, written)| {
        let located = |error: Error| error.with_key(format!("fields[{index}]"));
        let column = if listed { planner.read(&written.name).map_err(located)? } else { planner.read_at(MAIN, index) };
        let key = written.key.as_ref().map_or(Ok(written.name.clone()), |key| planner.text(key))?;
        if !keys.insert(key.clone()) && style != Style::OldKettle {
            return Err(located(Error::new(format!("two fields have the key `{key}`"))));
        }
        let before = match (index, style) {
            (0, _) => "{",
            (_, Style::OldKettle) => "},{",
            _ => ",",
        };
        let open = format!("{before}{}:", quoted(&key, style != Style::Standard));
        let close = if index + 1 == fields.len() { "}" } else { "" };
        let slot = Slot {
            field: written.name.clone(),
            empty: format!("{open}null{close}"),
            open,
            close: close.into(),
            special: if written.raw { (0..=u8::MAX).collect() } else { ByteSet::default() },
            escape: if written.raw { Box::new(embed) } else { Box::new(copy) },
        };
        Ok((written.cells(column, style).map_err(located)?, slot))
    })?;
    if planned.is_empty() {
        return Err(Error::new("the incoming rows have no fields to write"));
    }
    Ok(planned.into_iter().unzip())
}
