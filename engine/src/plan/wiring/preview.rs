//! What stands in for a step with side effects in a preview.

use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::{Batch, Error, Kind, NewRows, Origin, Output, Plan, Result, Rows};

/// A step that passes its rows on, with nulls in the fields that the real one would make. One that runs first
/// gives one row of nulls.
pub fn without_side_effects(plan: Plan) -> Result<Plan> {
    let real = plan.outline;
    let layout = real.outputs[0].layout.clone();
    if real.runs_first {
        let nulls = move |_| {
            let mut rows = NewRows::new(&layout);
            rows.push();
            Ok(rows.into_source())
        };
        return Ok(Plan::source(real.outputs[0].layout.clone(), nulls));
    }
    let passes_rows_on = matches!(real.kind, Kind::RowWise | Kind::Ordered)
        && layout.iter().all(|output| matches!(output.origin, Origin::Made | Origin::Carried(_)));
    if !passes_rows_on {
        return Err(Error::new("the step changes things outside the run, so its rows cannot be previewed"));
    }
    let mut stand_in = Plan::row_wise(layout.clone(), move |_| {
        Ok(move |batch: &Batch, out: &mut Output| {
            let mut rows = Rows::same();
            for (index, output) in layout.iter().enumerate().filter(|(_, output)| output.origin == Origin::Made) {
                rows.set(index, new_null_array(&output.field.kind.storage(), batch.len));
            }
            out.emit(rows);
            Ok(())
        })
    });
    stand_in.outline.outputs = real.outputs;
    Ok(stand_in)
}
