//! Plans a step and makes the calls of its kind, as the engine would, and holds what it emits against its plan.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::host::TestHost;
use super::{StepTest, spelling};
use crate::{
    Batch, Error, Field, Host, Input, Kind, MAIN, MainInput, NamedOutput, Need, Origin, Outline, Output, Reject,
    Result, Rows, Start, Taken, TextRows, Type, Work,
};

/// What a run that succeeded gave.
pub struct Ran {
    /// The name of each output, and its rows under a row of field names.
    pub outputs: Vec<(String, Vec<Vec<String>>)>,
    /// By row of the whole input, or in a source of all that it emitted.
    pub rejects: Vec<Reject>,
}

pub fn run(test: &StepTest, host: &Arc<TestHost>) -> Result<Ran> {
    let (inputs, tables): (Vec<_>, Vec<_>) = inputs(test)?.into_iter().unzip();
    let plan = test.step.plan(&test.config()?, inputs, host.clone())?;
    let outline = plan.outline;
    if let Some(missing) = outline.needs_files.iter().find(|file| !file.exists()) {
        return Err(Error::new(format!("the file {} does not exist", missing.display())));
    }
    let batches = |(input, table)| batches(table, input, &outline, test.batch_rows).collect();
    *host.inputs.lock() = tables.iter().enumerate().map(batches).collect();
    host.running.store(true, Relaxed);

    // The list of an output that is taken is never empty, even if it has no field.
    let wanted = outline.outputs.iter().map(|output| vec![true; output.layout.len().max(1)]).collect();
    let work = (plan.start)(Start { host: host.clone(), wanted })?;
    let heading = |output: &NamedOutput| {
        (output.name.clone(), vec![output.layout.iter().map(|field| field.field.name.clone()).collect()])
    };
    let ran = Ran { outputs: outline.outputs.iter().map(heading).collect(), rejects: Vec::new() };
    let mut driver = Driver { work: work.as_ref(), host, outline: &outline, main: &tables[MAIN], ran, rows_before: 0 };
    driver.drive().and_then(|()| work.commit()).and_then(|()| host.commit()).inspect_err(|_| work.abort())?;
    Ok(driver.ran)
}

/// Each input by its number, with all of its rows as one batch.
fn inputs(test: &StepTest) -> Result<Vec<(Input, Batch)>> {
    let descriptor = test.step.descriptor();
    let mut inputs = vec![<(Input, Batch)>::default(); 1 + descriptor.inputs.len()];
    for (number, (key, text)) in test.given.inputs.iter().enumerate() {
        let TextRows { fields, rows } = TextRows::parse(text)?;
        let column = |(index, field)| spelling::parse(field, rows.iter().map(|row| row[index])).map(Some);
        let columns = fields.iter().enumerate().map(column).collect::<Result<_>>()?;
        let input = Input { steps: vec![format!("{key}-{number}")], fields: crate::Fields(fields), lazy: Vec::new() };
        let given = (input, Batch { len: rows.len(), number: 0, columns });
        match (key.as_str(), descriptor.main_input, descriptor.inputs.iter().position(|named| named == key)) {
            (_, _, Some(named)) => inputs[1 + named] = given,
            ("from", MainInput::Separate, _) => inputs.push(given),
            ("from", MainInput::Optional | MainInput::Required, _) if inputs[MAIN].0.steps.is_empty() => {
                inputs[MAIN] = given;
            }
            _ => return Err(Error::new(format!("the step takes no input `{key}`, or no second one"))),
        }
    }
    let needs_main = matches!(descriptor.main_input, MainInput::Required | MainInput::Separate);
    let mut needed = needs_main.then_some("from").into_iter().chain(descriptor.inputs.iter().map(String::as_str));
    match needed.find(|needed| test.given.inputs.iter().all(|(key, _)| key != needed)) {
        Some(key) => Err(Error::new(format!("no rows are given to the input `{key}`"))),
        None => Ok(inputs),
    }
}

/// Cuts an input up, and leaves out the columns that the plan did not ask for.
fn batches(table: &Batch, input: usize, outline: &Outline, rows: usize) -> impl Iterator<Item = Batch> {
    let is_asked_for = move |field| {
        let mut origins = outline.outputs.iter().flat_map(|output| output.layout.iter().map(|field| field.origin));
        outline.reads.iter().any(|read| (read.input, read.field) == (input, field))
            || origins.any(|origin| origin == Origin::Held { input, field })
    };
    (0..table.len).step_by(rows).zip(0..).map(move |(start, number)| {
        let len = rows.min(table.len - start);
        let column =
            |field: usize| Some(table.columns[field].as_ref().filter(|_| is_asked_for(field))?.slice(start, len));
        Batch { len, number, columns: (0..table.columns.len()).map(column).collect() }
    })
}

/// What the row indexes of a call's output refer to.
#[derive(Clone, Copy)]
enum Call {
    /// The rows of a batch of this length.
    Batch(usize),
    /// The rows that a source emitted.
    Read,
    /// Nothing, for the call has no batch.
    Other,
}

struct Driver<'a> {
    work: &'a dyn Work,
    host: &'a TestHost,
    outline: &'a Outline,
    /// The main input with all of its columns, from which fields are carried.
    main: &'a Batch,
    ran: Ran,
    rows_before: usize,
}

impl Driver<'_> {
    fn drive(&mut self) -> Result<()> {
        match self.outline.kind {
            Kind::Source => self.read(),
            Kind::RowWise => self.process(),
            Kind::Ordered => self.process().and_then(|()| self.finish()),
            Kind::Global => self.process().and_then(|()| self.finish()).and_then(|()| self.read()),
            Kind::Merging => self.merge(),
        }
    }

    fn process(&mut self) -> Result<()> {
        while let Some(batch) = self.host.next_batch(MAIN)? {
            let mut out = Output::default();
            match self.outline.kind {
                Kind::Ordered => self.work.process_in_order(&batch, self.work.prepare(&batch)?, &mut out)?,
                _ => self.work.process(&batch, &mut out)?,
            }
            let satisfied = out.satisfied;
            self.collect(out, Call::Batch(batch.len))?;
            if satisfied {
                break;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let mut out = Output::default();
        self.work.finish(&mut out)?;
        self.collect(out, Call::Other)
    }

    fn read(&mut self) -> Result<()> {
        for number in 0.. {
            let Some(split) = self.work.split(number)? else { break };
            let mut out = Output::default();
            self.work.read(split, &mut out)?;
            self.collect(out, Call::Read)?;
        }
        Ok(())
    }

    fn merge(&mut self) -> Result<()> {
        loop {
            let mut out = Output::default();
            let need = self.work.advance(&mut out)?;
            self.collect(out, Call::Other)?;
            match need {
                Need::Input(input) => self.work.receive(input, self.host.next_batch(input)?)?,
                Need::Call | Need::Later => {}
                Need::Done => return Ok(()),
            }
        }
    }

    fn collect(&mut self, mut out: Output, call: Call) -> Result<()> {
        let rejected: HashSet<usize> = out.rejects.iter().map(|reject| reject.row).collect();
        let mut call_rows = if let Call::Batch(len) = call { len } else { 0 };
        for rows in &out.rows {
            let sources: Vec<Option<usize>> = match (&rows.taken, call) {
                (Taken::Same, Call::Batch(len)) => (0..len).map(Some).collect(),
                (Taken::Picked(picked), Call::Batch(len)) if picked.iter().all(|row| (*row as usize) < len) => {
                    picked.iter().map(|row| Some(*row as usize)).collect()
                }
                (Taken::New(len), Call::Read) => {
                    call_rows += len;
                    (call_rows - len..call_rows).map(Some).collect()
                }
                (Taken::New(len), _) => vec![None; *len],
                _ => return Err(Error::new("the step takes rows that are not in its batch")),
            };
            let kept = sources.iter().copied().enumerate();
            let kept: Vec<_> = kept.filter(|(_, source)| source.is_none_or(|row| !rejected.contains(&row))).collect();
            let texts = self.spell(rows, sources.len(), &kept)?;
            self.ran.outputs[rows.output].1.extend(texts);
        }
        if rejected.iter().any(|row| *row >= call_rows) {
            return Err(Error::new("the step rejects a row that is not in its batch"));
        }
        out.rejects.sort_by_key(|reject| reject.row);
        let in_whole = |Reject { row, error }| Reject { row: self.rows_before + row, error };
        self.ran.rejects.extend(out.rejects.into_iter().map(in_whole));
        self.rows_before += call_rows;
        Ok(())
    }

    /// The `kept` ones of `len` rows as text. Each is its index among them, and the row of the batch that it came from.
    fn spell(&self, rows: &Rows, len: usize, kept: &[(usize, Option<usize>)]) -> Result<Vec<Vec<String>>> {
        let unplanned = || Error::new(format!("the step emits rows to output {}, which its plan lacks", rows.output));
        let layout = &self.outline.outputs.get(rows.output).ok_or_else(unplanned)?.layout;
        let made = Batch { len, number: 0, columns: rows.columns.clone() };
        let mut texts = vec![Vec::new(); kept.len()];
        for (index, output) in layout.iter().enumerate() {
            let fault = |message: &str| Error::new(message).with_field(&output.field.name);
            let as_text = Field::new(&output.field.name, Type::String);
            let field = if output.origin == Origin::Lazy { &as_text } else { &output.field };
            let fits = |column: &crate::arrow::array::ArrayRef| {
                column.len() == len && *column.data_type() == field.kind.storage()
            };
            for (text, (row, source)) in texts.iter_mut().zip(kept) {
                text.push(match (output.origin, source) {
                    (Origin::Carried(carried), Some(source)) if !matches!(rows.taken, Taken::New(_)) => {
                        spelling::spell(field, self.main, carried, self.rows_before + source)?
                    }
                    (Origin::Carried(_), _) => return Err(fault("it is carried, but the step's rows are new")),
                    _ if made.column(index).is_ok_and(fits) => spelling::spell(field, &made, index, *row)?,
                    _ => return Err(fault("the step gives no column of its type with a value for each row")),
                });
            }
        }
        Ok(texts)
    }
}
