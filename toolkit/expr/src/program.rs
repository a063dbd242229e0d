//! A planned script, and how it takes a batch: chunk by chunk on the compiled code, or row by row on the interpreter.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::{Batch, Column, Host, Layout, MAIN, Output, PerThread, Plan, Planner, Result, Rows};
use samovar_toolkit::values::Value;

use crate::code::{Op, Slot};
use crate::columns::{InputColumn, OutputColumn, seal};
use crate::compile::{Compiler, Part};
use crate::delivery::Delivery;
use crate::heap::{Heap, Text};
use crate::interpreter::{Interpreter, Verdict, stopped};
use crate::machine::{MOVE, Machine};
use crate::register::{LANES, Register};
use crate::source::with_deep_stack;

/// The rows of a chunk after a full one has taken too much time or memory.
const FEW_LANES: usize = 64;

/// An output field that the script makes.
pub(crate) struct Made {
    /// Its position in the layout.
    pub index: usize,
    pub slot: Slot,
    pub delivery: Arc<Delivery>,
}

/// What the interpreter needs of a script.
pub(crate) struct Interpreted {
    pub reads: Vec<Column>,
    /// The names that it assigns to without reading or declaring them.
    pub blanks: Vec<String>,
    pub parts: Vec<Part>,
    pub made: Vec<Made>,
}

/// A script or some formulas, typed against their input and ready to run.
pub struct Program {
    layout: Layout,
    script: Arc<Interpreted>,
    ops: Vec<Op>,
    /// The registers with their constants, and the long texts among those.
    registers: Vec<Register>,
    constant_text: Buffer,
    labels: usize,
    /// Why the interpreter runs it.
    pub(crate) uncovered: Option<String>,
}

impl Program {
    /// Notes the fields that it reads.
    pub(crate) fn new(mut compiler: Compiler, planner: &mut Planner, layout: Layout, made: Vec<Made>) -> Result<Self> {
        compiler.widen_inputs()?;
        let Compiler { inputs, frame, ops, parts, mut blanks, .. } = compiler;
        let mut reads = Vec::new();
        for (index, (field, variable)) in inputs.iter().zip(&frame.variables).enumerate() {
            if variable.read {
                reads.push(planner.read_at(MAIN, index));
            } else if variable.assigned {
                blanks.push(field.name.clone());
            }
        }
        let (mut registers, mut text, mut heap) =
            (vec![Register::default(); frame.slots], Text::default(), Heap::default());
        for (slot, value) in frame.constants {
            match value.kind() {
                Some(kind) => registers[slot].hold(kind, value, &mut text, &heap)?,
                None => registers[slot] = Register::null(),
            }
        }
        text.flush(&mut heap);
        heap.made.extend([0; MOVE]);
        Ok(Self {
            layout,
            script: Arc::new(Interpreted { reads, blanks, parts, made }),
            ops,
            registers,
            constant_text: Buffer::from_vec(heap.made),
            labels: frame.labels,
            uncovered: frame.uncovered,
        })
    }

    /// The output fields.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether it runs on columns, and not on the interpreter.
    pub fn is_compiled(&self) -> bool {
        self.uncovered.is_none()
    }

    /// Which way it runs, and why.
    pub fn remark(&self) -> String {
        match &self.uncovered {
            None => "compiled to column operations".to_owned(),
            Some(cause) => format!("runs on the interpreter, which is much slower, because of {cause}"),
        }
    }

    /// The plan of a row-wise step that does just this.
    pub fn into_plan(self) -> Plan {
        let remark = self.remark();
        let plan = Plan::row_wise(self.layout.clone(), move |start| {
            let wanted = (0..self.script.made.len()).filter(|made| start.wants(self.script.made[*made].index));
            let running = Running::new(wanted.collect(), self, start.host);
            Ok(move |batch: &Batch, out: &mut Output| {
                let (kept, columns) = running.run(batch, out)?;
                let mut rows = kept.map_or_else(Rows::same, Rows::picked);
                for (made, column) in running.wanted.iter().zip(columns) {
                    rows.set(running.program.script.made[*made].index, column);
                }
                out.emit(rows);
                Ok(())
            })
        });
        plan.with_remark(remark)
    }
}

pub(crate) struct Running {
    program: Program,
    /// The positions among the made fields of those to build.
    wanted: Vec<usize>,
    host: Arc<dyn Host>,
    machines: PerThread<Machine>,
    interpreters: PerThread<Interpreter>,
}

/// The results of a batch so far.
struct Results<'a> {
    kept: Vec<u32>,
    columns: Vec<OutputColumn>,
    out: &'a mut Output,
}

impl Running {
    pub fn new(wanted: Vec<usize>, program: Program, host: Arc<dyn Host>) -> Self {
        Self { program, wanted, host, machines: PerThread::default(), interpreters: PerThread::default() }
    }

    fn wanted(&self) -> impl Iterator<Item = &Made> {
        self.wanted.iter().map(|made| &self.program.script.made[*made])
    }

    /// The rows that are neither skipped nor rejected, unless that is all, and the wanted columns for those.
    pub fn run(&self, batch: &Batch, out: &mut Output) -> Result<(Option<Vec<u32>>, Vec<ArrayRef>)> {
        let columns = self.wanted().map(|made| OutputColumn::new(made.delivery.field.kind, batch.len)).collect();
        let mut results = Results { kept: Vec::with_capacity(batch.len), columns, out };
        let heap = if self.program.is_compiled() {
            let create = || Machine::new(self.program.registers.clone(), self.program.labels, self.host.clone());
            self.machines.with(create, |machine| self.run_compiled(machine, batch, &mut results))?
        } else {
            let mut heap = Heap::default();
            self.interpret(batch, 0..batch.len, &mut heap, &mut results)?;
            heap
        };
        let columns = results.columns.into_iter().map(|column| column.finish(&heap)).collect();
        Ok(((results.kept.len() < batch.len).then_some(results.kept), columns))
    }

    /// Gives the buffers that the results point into.
    fn run_compiled(&self, machine: &mut Machine, batch: &Batch, results: &mut Results) -> Result<Heap> {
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
            if machine.run_chunk(&self.program.ops, reads.iter().map(|read| read.index), rows.len()).is_err() {
                if rows.len() > FEW_LANES {
                    (next, lanes) = (start, FEW_LANES);
                } else {
                    self.interpret(batch, rows, &mut machine.heap, results)?;
                }
                continue;
            }
            results.kept.extend(machine.rows.iter().map(|&lane| start as u32 + u32::from(lane)));
            for (column, made) in results.columns.iter_mut().zip(self.wanted()) {
                column.extend(&machine.registers[made.slot], &machine.rows);
            }
            seal(&mut machine.heap, &mut results.columns);
            machine.failures.sort_by_key(|(lane, _)| *lane);
            machine.failures.drain(..).for_each(|(lane, error)| results.out.reject(start + usize::from(lane), error));
        }
        Ok(Heap { buffers: std::mem::take(&mut machine.heap.buffers), made: Vec::new() })
    }

    fn interpret(&self, batch: &Batch, rows: Range<usize>, heap: &mut Heap, results: &mut Results) -> Result<()> {
        /// How much text makes a buffer.
        const BUFFER: usize = 1 << 20;
        let run = |interpreter: &mut Interpreter| {
            for row in rows {
                if self.host.cancelled() {
                    return Err(stopped());
                }
                match interpreter.run(batch, row)? {
                    Verdict::Skipped => {}
                    Verdict::Rejected(error) => results.out.reject(row, error),
                    Verdict::Passed(mut values) => {
                        results.kept.push(row as u32);
                        for (column, made) in results.columns.iter_mut().zip(&self.wanted) {
                            column.push(std::mem::replace(&mut values[*made], Value::Null), heap)?;
                        }
                    }
                }
                if heap.made.len() > BUFFER {
                    seal(heap, &mut results.columns);
                }
            }
            seal(heap, &mut results.columns);
            Ok(())
        };
        let create = || Interpreter::new(&self.program.script, &self.host);
        self.interpreters.with(create, |interpreter| with_deep_stack(|| run(interpreter)))
    }
}
