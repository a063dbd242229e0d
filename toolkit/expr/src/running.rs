//! How a script takes a batch: chunk by chunk on the compiled code, or row by row on the interpreter.

mod step;

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Batch, Column, Error, Host, Output, PerThread, Result};
use samovar_toolkit::values::Value;

use crate::columns::{InputColumn, OutputColumn, seal};
use crate::compile::Phase;
use crate::heap::Heap;
use crate::interpreter::{Interpreter, MAX_EMITS_AT_ONCE, Passed, Variables, stopped};
use crate::machine::Machine;
use crate::operators::shown;
use crate::program::{Made, Program};
use crate::register::LANES;
use crate::source::with_deep_stack;
pub(crate) use step::{ordered, row_wise};

/// The rows of a chunk after a full one has taken too much time or memory.
const FEW_LANES: usize = 64;
/// The compiled code copies a text to add to it. State with a longer one is left to the interpreter, which does not.
const LONG_STATE: usize = 4 << 10;
/// How many of a row's fields an error lists.
const SHOWN_FIELDS: usize = 12;

pub(crate) struct Running {
    program: Program,
    /// The positions among the made fields of those to build.
    wanted: Vec<usize>,
    host: Arc<dyn Host>,
    /// What `start` has left, if no row changes it. Each thread has a copy.
    constants: Variables,
    workers: PerThread<Worker>,
}

/// What one thread runs a script with.
pub(crate) struct Worker {
    variables: Variables,
    machine: Option<Machine>,
    interpreter: Option<Interpreter>,
}

impl Worker {
    fn new(variables: Variables) -> Self {
        Self { variables, machine: None, interpreter: None }
    }
}

/// The results of a batch so far.
struct Results {
    /// The input row of each output row.
    kept: Vec<u32>,
    columns: Vec<OutputColumn>,
    rejects: Vec<(usize, Error)>,
}

impl Results {
    fn check_size(&self) -> Result<()> {
        if self.kept.len() <= MAX_EMITS_AT_ONCE {
            return Ok(());
        }
        let error =
            Error::new(format!("the script emits more than {MAX_EMITS_AT_ONCE} rows for one batch of its input"));
        Err(error.with_help("emit fewer rows for each row, or give the step its input in several runs"))
    }

    fn finish(self, heap: &Heap) -> (Vec<u32>, Vec<ArrayRef>) {
        (self.kept, self.columns.into_iter().map(|column| column.finish(heap)).collect())
    }
}

impl Running {
    pub fn new(wanted: Vec<usize>, program: Program, host: Arc<dyn Host>) -> Self {
        Self { program, wanted, host, constants: Variables::default(), workers: PerThread::default() }
    }

    fn wanted(&self) -> impl Iterator<Item = &Made> {
        self.wanted.iter().map(|made| &self.program.script.made[*made])
    }

    fn results(&self, rows: usize) -> Results {
        let columns = self.wanted().map(|made| OutputColumn::new(made.delivery.field.kind, rows)).collect();
        Results { kept: Vec::with_capacity(rows), columns, rejects: Vec::new() }
    }

    /// Runs what comes before the first row.
    fn start(&self) -> Result<Variables> {
        if !self.program.script.has(Phase::Start) {
            return Ok(Variables::default());
        }
        with_deep_stack(|| Interpreter::start(&self.program.script, &self.host))
    }

    /// Runs `end`, and gives the count of its rows and their wanted columns.
    fn end(&self, worker: &mut Worker) -> Result<(usize, Vec<ArrayRef>)> {
        let (mut results, mut heap) = (self.results(0), Heap::default());
        self.with_interpreter(worker, |interpreter, variables| {
            self.collect(0, &mut interpreter.end(variables)?, &mut heap, &mut results)
        })?;
        seal(&mut heap, &mut results.columns);
        let (kept, columns) = results.finish(&heap);
        Ok((kept.len(), columns))
    }

    /// The input row of each output row, unless each gives just itself, and the wanted columns.
    pub fn run(&self, batch: &Batch, out: &mut Output) -> Result<(Option<Vec<u32>>, Vec<ArrayRef>)> {
        self.workers.with(|| Worker::new(self.constants.copy()), |worker| self.run_on(worker, batch, out))
    }

    fn run_on(
        &self,
        worker: &mut Worker,
        batch: &Batch,
        out: &mut Output,
    ) -> Result<(Option<Vec<u32>>, Vec<ArrayRef>)> {
        let Program { script, registers, labels, lasting, .. } = &self.program;
        let (mut results, mut heap) = (self.results(batch.len), Heap::default());
        if self.program.is_compiled() {
            let create = || Machine::new(registers.clone(), *labels, lasting, script.emits.clone(), self.host.clone());
            let mut machine = worker.machine.take().unwrap_or_else(create);
            self.run_compiled(&mut machine, worker, batch, &mut results)?;
            heap.buffers = std::mem::take(&mut machine.heap.buffers);
            worker.machine = Some(machine);
        } else {
            self.interpret(worker, batch, 0..batch.len, &mut heap, &mut results)?;
        }
        results.rejects.drain(..).for_each(|(row, error)| out.reject(row, self.with_values(error, batch, row)));
        let (kept, columns) = results.finish(&heap);
        Ok(((kept.len() < batch.len || script.emits_in(Phase::Row)).then_some(kept), columns))
    }

    fn with_values(&self, mut error: Error, batch: &Batch, row: usize) -> Error {
        let value = |Column { index, field }: &Column| {
            Some((field.name.clone(), shown(&Value::at(batch.column(*index).ok()?, field.kind, row))))
        };
        if self.program.shows_rows {
            error.values = self.program.script.reads.iter().take(SHOWN_FIELDS).filter_map(value).collect();
        }
        error
    }

    /// The results point into the buffers of the machine's heap.
    fn run_compiled(
        &self,
        machine: &mut Machine,
        worker: &mut Worker,
        batch: &Batch,
        results: &mut Results,
    ) -> Result<()> {
        let reads = &self.program.script.reads;
        machine.heap.buffers = vec![self.program.constant_text.clone()];
        let input = |read: &Column| Ok(InputColumn::new(batch.column(read.index)?, read.field.kind, &mut machine.heap));
        let inputs: Vec<InputColumn> = reads.iter().map(input).collect::<Result<_>>()?;
        let (mut next, mut lanes) = (0, LANES);
        while next < batch.len {
            let (start, rows) = (next, next..batch.len.min(next + lanes));
            next = rows.end;
            for (input, read) in inputs.iter().zip(reads) {
                input.load(rows.clone(), &mut machine.registers[read.index]);
            }
            if self.host.cancelled() {
                return Err(stopped());
            } else if !self.load_variables(machine, &worker.variables)? {
                self.interpret(worker, batch, start..batch.len, &mut machine.heap, results)?;
                break;
            } else if machine.run_chunk(&self.program.ops, reads.iter().map(|read| read.index), rows.len()).is_ok() {
                self.take_chunk(machine, start, &mut worker.variables, results)?;
            } else if rows.len() > FEW_LANES {
                (next, lanes) = (start, FEW_LANES);
            } else {
                self.interpret(worker, batch, rows, &mut machine.heap, results)?;
            }
        }
        Ok(())
    }

    /// Puts the kept variables into their registers, unless the interpreter should have them. They stay as they are
    /// until a chunk is done, so one that is given up leaves no trace.
    fn load_variables(&self, machine: &mut Machine, variables: &Variables) -> Result<bool> {
        for kept in &self.program.script.kept {
            let Some(kind) = kept.ty.kind() else { continue };
            match variables.value(&kept.name, kind) {
                Some(Value::String(text)) if kept.changes && text.len() > LONG_STATE => return Ok(false),
                Some(value) => machine.hold(kept.slot, kind, value)?,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Takes the results of a chunk that starts at the row `start`.
    fn take_chunk(
        &self,
        machine: &mut Machine,
        start: usize,
        variables: &mut Variables,
        results: &mut Results,
    ) -> Result<()> {
        let script = &self.program.script;
        for kept in script.kept.iter().filter(|kept| kept.changes) {
            if let Some(kind) = kept.ty.kind() {
                variables.set(&kept.name, machine.registers[kept.slot].value(kind, 0, &machine.heap));
            }
        }
        let row_of = |lane: &u16| start as u32 + u32::from(*lane);
        if !script.emits_in(Phase::Row) {
            results.kept.extend(machine.rows.iter().map(row_of));
            for (column, made) in results.columns.iter_mut().zip(self.wanted()).filter(|_| !machine.rows.is_empty()) {
                column.extend(&machine.registers[made.slot], &machine.rows);
            }
        } else if !machine.emitted.lanes.is_empty() {
            let (emitted, order) = (&machine.emitted, machine.emitted.order(&machine.failures));
            results.kept.extend(order.iter().map(|position| row_of(&emitted.lanes[*position as usize])));
            for (column, made) in results.columns.iter_mut().zip(&self.wanted) {
                column.gather(&emitted.columns[*made], &order);
            }
        }
        seal(&mut machine.heap, &mut results.columns);
        results.rejects.extend(machine.failures.drain(..).map(|(lane, error)| (start + usize::from(lane), error)));
        results.check_size()
    }

    fn with_interpreter(
        &self,
        worker: &mut Worker,
        work: impl FnOnce(&mut Interpreter, &mut Variables) -> Result<()> + Send,
    ) -> Result<()> {
        let Worker { variables, interpreter, .. } = worker;
        with_deep_stack(|| {
            let create = || Interpreter::new(&self.program.script, &self.host, variables);
            work(interpreter.get_or_insert_with(create), variables)
        })
    }

    fn interpret(
        &self,
        worker: &mut Worker,
        batch: &Batch,
        rows: Range<usize>,
        heap: &mut Heap,
        results: &mut Results,
    ) -> Result<()> {
        self.with_interpreter(worker, |interpreter, variables| {
            for row in rows {
                if self.host.cancelled() {
                    return Err(stopped());
                }
                match interpreter.run(batch, row, variables) {
                    Ok(Ok(mut passed)) => self.collect(row, &mut passed, heap, results)?,
                    Ok(Err(error)) => results.rejects.push((row, error)),
                    Err(mut error) => {
                        error.row = Some(row);
                        return Err(self.with_values(error, batch, row));
                    }
                }
            }
            Ok(())
        })?;
        seal(heap, &mut results.columns);
        Ok(())
    }

    /// Takes the rows that the interpreter gives for the input row `row`.
    fn collect(&self, row: usize, passed: &mut Passed, heap: &mut Heap, results: &mut Results) -> Result<()> {
        /// How much text makes a buffer.
        const BUFFER: usize = 1 << 20;
        let width = self.program.script.made.len();
        for index in 0..passed.rows {
            results.kept.push(row as u32);
            for (column, made) in results.columns.iter_mut().zip(&self.wanted) {
                column.push(std::mem::take(&mut passed.values[index * width + made]), heap)?;
            }
            if heap.made.len() > BUFFER {
                seal(heap, &mut results.columns);
            }
        }
        results.check_size()
    }
}
