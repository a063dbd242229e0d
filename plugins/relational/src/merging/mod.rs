//! What the steps share that read sorted inputs side by side.

mod joining;
mod product;
mod side;

use std::ops::Range;

use arrow_select::interleave::interleave;
pub use joining::{Joined, Joining};
use samovar_plugin_api::arrow::array::Array;
use samovar_plugin_api::{Error, Field, Layout, Need, Planner, Result, Rows, Split};
pub use side::Side;

use crate::key::read_all;

/// The rows that one call gives, about.
pub const ROWS: usize = Split::ROWS as usize;

/// The numbers of the inputs of a step that takes each hop apart, and has no named input.
pub fn hops(planner: &Planner) -> Range<usize> {
    1..planner.inputs().len()
}

pub fn name_of(planner: &Planner, input: usize) -> String {
    planner.inputs()[input].steps.join("`, `")
}

/// The input that must be read before `sides` can go on, if any. It fails if one of them is out of order.
pub fn hunger(sides: &mut [Side]) -> Result<Option<Need>> {
    if let Some(side) = sides.iter().find(|side| side.is_hungry()) {
        return Ok(Some(Need::Input(side.input)));
    }
    // Against no rows at all, the order of an input makes no difference.
    let matters = sides.iter().filter(|side| side.batch.len > 0).count() > 1;
    sides.iter_mut().filter(|_| matters).find_map(|side| side.disorder.take()).map_or(Ok(None), Err)
}

/// The side whose next key is the least; of several, the first.
#[inline]
pub fn least(sides: &[Side]) -> Option<usize> {
    let mut least: Option<usize> = None;
    for (index, side) in sides.iter().enumerate().filter(|(_, side)| side.has_row()) {
        if least.is_none_or(|least| side.order(&sides[least]).is_lt()) {
            least = Some(index);
        }
    }
    least
}

/// The output of a step whose rows each come from any one of `inputs`. Their fields meet by position.
pub fn common_layout(planner: &mut Planner, inputs: Range<usize>) -> Result<Layout> {
    let (first, mut layout) = (inputs.start, Layout::default());
    if inputs.is_empty() {
        return Err(Error::new("the step has no input"));
    }
    read_all(planner, first).into_iter().for_each(|column| _ = layout.make(column.field));
    for input in inputs.skip(1) {
        let theirs = read_all(planner, input);
        let agrees = |index: usize, field: &Field| {
            layout[index].field.kind == field.kind && layout.position(&field.name).is_none_or(|at| at == index)
        };
        let clash = if theirs.len() == layout.len() {
            theirs.iter().find(|column| !agrees(column.index, &column.field)).map(|column| {
                let (ours, theirs) = (&layout[column.index].field, &column.field);
                format!(
                    "one has the {} `{}` where the other has the {} `{}`",
                    ours.kind, ours.name, theirs.kind, theirs.name
                )
            })
        } else {
            Some(format!("one has {} fields and the other {}", layout.len(), theirs.len()))
        };
        if let Some(clash) = clash {
            let (ours, theirs) = (name_of(planner, first), name_of(planner, input));
            let error = Error::new(format!("the rows of `{ours}` and `{theirs}` differ: {clash}"));
            return Err(error.with_help("give both the same fields with a `select-values`"));
        }
    }
    Ok(layout)
}

/// Gives `fields` of the rows in `picks`, each of which is a side and a row of its batch.
pub fn interleaved(sides: &[Side], fields: &[usize], picks: &mut [(usize, usize)]) -> Result<Rows> {
    // A side that has had no row has no columns either.
    let begun: Vec<usize> = (0..sides.len()).filter(|side| sides[*side].batch.len > 0).collect();
    if begun.len() < sides.len() {
        picks.iter_mut().for_each(|(side, _)| *side = begun.partition_point(|other| other < side));
    }
    let mut rows = Rows::new(picks.len());
    for &field in fields {
        let columns = begun.iter().map(|side| sides[*side].batch.column(field).map(AsRef::as_ref));
        rows.set(field, interleave(&columns.collect::<Result<Vec<&dyn Array>>>()?, picks)?);
    }
    Ok(rows)
}
