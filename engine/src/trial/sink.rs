//! The step after the one on trial. It writes down the rows that it gets, and disturbs the run if it is told to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::{Batch, Error, Layout, MAIN, Ordered, Output, Plan, Planner, Result};
use samovar_toolkit::values::Formatter;

/// Values under their fields' formats, where `None` is null.
pub type Line = Vec<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// At the first batch, or at the end if none comes.
    FirstRows,
    /// When the step before has finished.
    End,
}

#[derive(Clone, Copy)]
pub enum Reaction {
    Stop,
    Fail,
    Cancel,
}

#[derive(Clone, Default)]
pub struct Sink {
    /// The names of the fields, and then the rows.
    pub lines: Arc<Mutex<Vec<Line>>>,
    pub reaction: Option<(Moment, Reaction)>,
    pub cancel: Arc<AtomicBool>,
}

impl Sink {
    pub fn plan(&self, planner: &mut Planner) -> Result<Plan> {
        let fields = planner.fields().clone();
        let formatters = fields.iter().map(Formatter::new).collect::<Result<_>>()?;
        *self.lines.lock() = vec![fields.iter().map(|field| Some(field.name.clone())).collect()];
        let taking = Taking { sink: self.clone(), formatters };
        let mut plan = Plan::ordered(Layout::default(), |_| Ok((taking, ())));
        let read = |field| samovar_plugin_api::Read { input: MAIN, field, as_text: false };
        plan.outline.reads = (0..fields.len()).map(read).collect();
        Ok(plan)
    }

    fn react(&self, reaction: Reaction, out: &mut Output) -> Result<()> {
        match reaction {
            Reaction::Stop => out.want_no_more(),
            Reaction::Fail => return Err(Error::new("the trial fails the run here")),
            Reaction::Cancel => self.cancel.store(true, Relaxed),
        }
        Ok(())
    }
}

struct Taking {
    sink: Sink,
    formatters: Vec<Formatter>,
}

impl Ordered for Taking {
    type State = ();
    type Prepared = Vec<Line>;

    fn prepare(&self, batch: &Batch) -> Result<Vec<Line>> {
        let mut lines = vec![Line::new(); batch.len];
        for (index, formatter) in self.formatters.iter().enumerate() {
            let texts = formatter.column(batch.column(index)?);
            lines.iter_mut().zip(texts.as_string_view()).for_each(|(line, text)| line.push(text.map(str::to_owned)));
        }
        Ok(lines)
    }

    fn process(&self, (): &mut (), _: &Batch, lines: Vec<Line>, out: &mut Output) -> Result<()> {
        self.sink.lines.lock().extend(lines);
        let due = self.sink.reaction.filter(|(moment, _)| *moment == Moment::FirstRows);
        due.map_or(Ok(()), |(_, reaction)| self.sink.react(reaction, out))
    }

    fn finish(&self, (): &mut (), out: &mut Output) -> Result<()> {
        self.sink.reaction.map_or(Ok(()), |(_, reaction)| self.sink.react(reaction, out))
    }
}
