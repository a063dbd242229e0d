//! Rows with all their columns, as runs hand them to each other.

use samovar_plugin_api::job::{ResultFile, ResultRows};
use samovar_plugin_api::{Batch, Error, Field, Fields, Layout, MAIN, Planner, Result, Rows};
use samovar_toolkit::values::Conversion;

/// Reads every field of the main input.
pub fn read_all(planner: &mut Planner) -> Fields {
    (0..planner.fields().len()).map(|index| planner.read_at(MAIN, index).field).collect()
}

pub fn made(fields: impl IntoIterator<Item = Field>) -> Layout {
    let mut layout = Layout::default();
    for field in fields {
        layout.make(field);
    }
    layout
}

pub fn emitted(batch: Batch) -> Rows {
    Rows { columns: batch.columns, ..Rows::new(batch.len) }
}

/// The columns of `rows` for the `wanted` fields, in their types: by name if all are there, and otherwise by position.
pub fn fitted(rows: &ResultRows, wanted: &Fields) -> Result<Batch> {
    let by_name: Option<Vec<usize>> = wanted.iter().map(|field| rows.fields.position(&field.name)).collect();
    if by_name.is_none() && wanted.len() != rows.fields.len() {
        wanted.iter().try_for_each(|field| rows.fields.find(&field.name).map(drop)).map_err(|mut error| {
            error.message = "the result rows have no such field".into();
            error
        })?;
    }
    let column = |(index, field): (usize, &Field)| {
        let (from, column) = (&rows.fields[index], rows.batch.column(index)?);
        if from.kind == field.kind {
            return Ok(Some(column.clone()));
        }
        let mut rejects = Vec::new();
        let converted = Conversion::new(from, field.kind)?.column(column, &mut rejects);
        rejects.into_iter().next().map_or(Ok(Some(converted)), |reject| Err::<_, Error>(reject.error))
    };
    let positions = by_name.unwrap_or_else(|| (0..wanted.len()).collect());
    Ok(Batch { columns: positions.into_iter().zip(wanted.iter()).map(column).collect::<Result<_>>()?, ..rows.batch })
}

/// The file as a `file:` URL, which every option that takes a path accepts.
pub fn url_of(file: &ResultFile) -> String {
    format!("file://{}", file.path.to_string_lossy().replace('%', "%25"))
}
