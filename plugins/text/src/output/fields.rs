//! The fields that Text output writes, and how their values are trimmed, cut and padded.

use samovar_plugin_api::{Error, Format, Layout, MAIN, Planner, Result, Trim, Type};
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TextOutput;

/// The most that a String is padded to. An incoming field's length above it stands for "any", and pads nothing.
const MAX_WIDTH: u32 = 32_767;

/// A field to write. A `length` pads or cuts a String to that many characters.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct WrittenField {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    pub name: String,
    /// The text for a null or empty value.
    #[serde(default)]
    pub if_null: Option<String>,
    #[serde(flatten)]
    pub format: Format,
}

/// A column of the file.
pub struct FileColumn {
    pub name: String,
    pub kind: Type,
    pub if_null: String,
}

pub fn plan(step: &TextOutput, planner: &mut Planner, layout: &mut Layout) -> Result<(Vec<Cells>, Vec<FileColumn>)> {
    let planned = if step.fields.is_empty() {
        planner.each(0..planner.fields().len(), |planner, index| plan_field(step, planner, index, None))
    } else {
        planner.each(step.fields.iter().enumerate(), |planner, (position, listed)| {
            let planned = planner.fields().find(&listed.name).and_then(|index| {
                if step.formatting == Formatting::Kettle {
                    // In Kettle the listed settings stay on the field for the steps that follow.
                    layout.0[index].field = step.formatting.apply(&planner.fields()[index], Some(&listed.format));
                }
                plan_field(step, planner, index, Some(listed))
            });
            planned.map_err(|error| error.with_key(format!("fields[{position}]")))
        })
    };
    Ok(planned?.into_iter().unzip())
}

fn plan_field(
    step: &TextOutput,
    planner: &mut Planner,
    index: usize,
    listed: Option<&WrittenField>,
) -> Result<(Cells, FileColumn)> {
    let field = step.formatting.apply(&planner.fields()[index], listed.map(|listed| &listed.format));
    let mut column = FileColumn {
        name: listed.map_or(&field.name, |listed| &listed.name).clone(),
        kind: field.kind,
        if_null: listed.and_then(|listed| listed.if_null.clone()).unwrap_or_default(),
    };
    let keeps_lazy_text = match step.formatting {
        Formatting::Exact => false,
        Formatting::Kettle => {
            listed.is_none() && matches!(field.kind, Type::Date | Type::Boolean) && field.format.trim == Trim::None
        }
        Formatting::Java => true,
    };
    let names_the_file = step.target.path_field.as_ref().is_some_and(|name| field.is_named(name));
    if keeps_lazy_text && !names_the_file && planner.read_lazy_text(index).is_some() {
        return Ok((Cells::verbatim(index), column));
    }

    planner.read_at(MAIN, index);
    let cells = Cells::new(index, &field, step.formatting)?;
    if field.kind != Type::String || step.formatting == Formatting::Java {
        return Ok((cells, column));
    }
    let cells = match listed {
        Some(listed) => {
            let width = listed.format.length.unwrap_or(0);
            if width > MAX_WIDTH {
                let cause = format!("a String cannot be padded to more than {MAX_WIDTH} characters");
                return Err(Error::new(cause).with_field(&field.name).with_help("take the length off the field"));
            }
            if listed.if_null.is_none() {
                column.if_null = " ".repeat(width as usize);
            }
            padded(cells.trimmed(listed.format.trim), width as usize, true)
        }
        None if step.formatting == Formatting::Kettle => {
            let width = field.format.length.filter(|length| *length <= MAX_WIDTH).unwrap_or(0);
            padded(cells.trimmed(field.format.trim), width as usize, false)
        }
        None => cells,
    };
    Ok((cells, column))
}

/// Fills each cell with spaces to `width` characters, and if it `cuts`, ends it there. A width of 0 is none.
fn padded(cells: Cells, width: usize, cuts: bool) -> Cells {
    if width == 0 {
        return cells;
    }
    let spaces = " ".repeat(width);
    cells.map(move |cell, out| {
        let length = if cell.is_ascii() { cell.len() } else { cell.chars().count() };
        let surplus = if cuts && length > width { cell.char_indices().nth(width) } else { None };
        out.push_str(surplus.map_or(cell, |(at, _)| &cell[..at]));
        out.push_str(&spaces[length.min(width)..]);
    })
}
