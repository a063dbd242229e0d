//! A running script as a step: on all cores, or in order if it has state or an `end`.

use arrow_select::take::take;
use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array, new_null_array};
use samovar_plugin_api::{Batch, Ordered, Origin, Output, Plan, Result, Rows, Start, Taken, Type};

use super::{Running, Worker};
use crate::compile::Phase;
use crate::interpreter::Variables;
use crate::program::Program;

pub(crate) fn row_wise(program: Program) -> Plan {
    Plan::row_wise(program.layout().clone(), move |start| {
        let mut running = running(program, &start);
        running.constants = running.start()?;
        Ok(move |batch: &Batch, out: &mut Output| {
            let (kept, columns) = running.run(batch, out)?;
            out.emit(with_made(&running, kept.map_or_else(Rows::same, Rows::picked), columns));
            Ok(())
        })
    })
}

pub(crate) fn ordered(program: Program) -> Plan {
    Plan::ordered(program.layout().clone(), move |start| {
        let held = program.layout().iter().enumerate().filter(|(index, _)| start.wants(*index));
        let held = held.filter_map(|(index, output)| match output.origin {
            Origin::Held { field, .. } => {
                Some((index, field, if program.as_text.contains(&field) { Type::String } else { output.field.kind }))
            }
            _ => None,
        });
        let (held, running) = (held.collect(), running(program, &start));
        let variables: Variables = running.start()?;
        Ok((InOrder { running, held }, Worker::new(variables)))
    })
}

fn running(program: Program, start: &Start) -> Running {
    let made = &program.script.made;
    Running::new((0..made.len()).filter(|at| start.wants(made[*at].index)).collect(), program, start.host.clone())
}

fn with_made(running: &Running, rows: Rows, columns: Vec<ArrayRef>) -> Rows {
    running.wanted().zip(columns).fold(rows, |rows, (made, column)| rows.with(made.index, column))
}

struct InOrder {
    running: Running,
    /// The input fields that it passes on itself: the position in the output, that in the input, and how it is stored.
    held: Vec<(usize, usize, Type)>,
}

impl Ordered for InOrder {
    type State = Worker;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, worker: &mut Worker, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let (kept, columns) = self.running.run_on(worker, batch, out)?;
        let mut rows = with_made(&self.running, kept.map_or_else(Rows::same, Rows::picked), columns);
        for (index, input, _) in &self.held {
            let column = match &rows.taken {
                Taken::Picked(kept) => take(batch.column(*input)?, &UInt32Array::new(kept.clone(), None), None)?,
                _ => batch.column(*input)?.clone(),
            };
            rows.set(*index, column);
        }
        out.emit(rows);
        Ok(())
    }

    fn finish(&self, worker: &mut Worker, out: &mut Output) -> Result<()> {
        if !self.running.program.script.has(Phase::End) {
            return Ok(());
        }
        let (len, columns) = self.running.end(worker)?;
        if len > 0 {
            let rows = with_made(&self.running, Rows::new(len), columns);
            let null =
                |rows: Rows, (index, _, kind): &(_, _, Type)| rows.with(*index, new_null_array(&kind.storage(), len));
            out.emit(self.held.iter().fold(rows, null));
        }
        Ok(())
    }
}
