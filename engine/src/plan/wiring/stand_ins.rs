//! What stands in for a step with side effects in a preview or a dry run.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::{
    Batch, Column, Error, Fields, Host, Kind, Layout, LogLevel, MAIN, NewRows, Ordered, Origin, Outline, Output, Plan,
    Read, Result, Rows,
};

use crate::DryRun;
use crate::dry_run::Sheet;

/// A step that passes its rows on, with nulls in the fields that the real one would make. One that runs first
/// gives one row of nulls.
pub fn without_side_effects(plan: Plan) -> Result<Plan> {
    let real = plan.outline;
    if real.runs_first {
        return Ok(row_of_nulls(&real));
    }
    let layout = passed_on(&real)?;
    let pass = layout.clone();
    let mut stand_in = Plan::row_wise(layout, move |_| {
        Ok(move |batch: &Batch, out: &mut Output| {
            out.emit(with_nulls(&pass, batch));
            Ok(())
        })
    });
    stand_in.outline.outputs = real.outputs;
    Ok(stand_in)
}

/// As [`without_side_effects`], and it writes down its rows, whose fields are `input`.
pub fn recording(plan: Plan, step: &str, input: &Fields, dry_run: &Arc<DryRun>, host: &dyn Host) -> Result<Plan> {
    let real = plan.outline;
    if real.kind == Kind::Source {
        host.log(LogLevel::Warning, "a dry run leaves it out, so later steps do not see what it would have changed");
        return Ok(row_of_nulls(&real));
    }
    let layout = passed_on(&real)?;
    let made = layout.iter().filter(|output| output.origin == Origin::Made).map(|output| output.field.name.as_str());
    if let names @ [_, ..] = &made.collect::<Vec<_>>()[..] {
        host.log(LogLevel::Warning, &format!("a dry run leaves it out, so `{}` is null", names.join("`, `")));
    }
    let named = |(index, name): (usize, String)| {
        let field = input.get(index).ok_or_else(|| Error::new("the step's plan stores a field that does not exist"))?;
        Ok(Column { index, field: field.clone().renamed(&name) })
    };
    let (table, columns) = match real.dry_run {
        samovar_plugin_api::DryRun::Stores { table, columns } => (Some(table), columns),
        _ => (None, input.iter().map(|field| field.name.clone()).enumerate().collect()),
    };
    let columns = columns.into_iter().map(named).collect::<Result<Vec<_>>>()?;
    let reads = columns.iter().map(|column| Read { input: MAIN, field: column.index, as_text: false }).collect();
    let recorder =
        Recorder { sheet: dry_run.sheet(step, table.as_deref(), &columns)?, columns, layout: layout.clone() };
    let mut stand_in = Plan::ordered(layout, |_| Ok((recorder, ()))).with_side_effects();
    stand_in.outline = Outline { outputs: real.outputs, reads, shares: real.shares, ..stand_in.outline };
    Ok(stand_in)
}

fn row_of_nulls(real: &Outline) -> Plan {
    let layout = real.outputs[0].layout.clone();
    Plan::source(layout.clone(), move |_| {
        let mut rows = NewRows::new(&layout);
        rows.push();
        Ok(rows.into_source())
    })
}

fn passed_on(real: &Outline) -> Result<Layout> {
    let layout = &real.outputs[0].layout;
    let passes_rows_on = matches!(real.kind, Kind::RowWise | Kind::Ordered)
        && layout.iter().all(|output| matches!(output.origin, Origin::Made | Origin::Carried(_)));
    let refusal = || Error::new("the step changes things outside the run, so its rows cannot be previewed");
    passes_rows_on.then(|| layout.clone()).ok_or_else(refusal)
}

fn with_nulls(layout: &Layout, batch: &Batch) -> Rows {
    let made = layout.iter().enumerate().filter(|(_, output)| output.origin == Origin::Made);
    made.fold(Rows::same(), |rows, (index, output)| {
        rows.with(index, new_null_array(&output.field.kind.storage(), batch.len))
    })
}

struct Recorder {
    sheet: Arc<Sheet>,
    columns: Vec<Column>,
    layout: Layout,
}

impl Ordered for Recorder {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        out.emit(with_nulls(&self.layout, batch));
        self.sheet.add(batch, &self.columns)
    }
}
