//! Runs [compiled code](crate::code) on one chunk of rows.

mod emitted;
mod join;
mod selection;
mod store;
mod turns;

use std::sync::Arc;

use samovar_plugin_api::{Error, Host, LogLevel, Type};
use samovar_toolkit::values::Value;

use crate::code::{Op, SKIPPED, Slot};
use crate::heap::{Heap, Text, is_runaway};
use crate::library::lift::{TEXT_BUDGET, Task};
use crate::library::site::Site;
use crate::operators::{null_condition, shown};
use crate::program::Emit;
use crate::register::{Lane, Register};
use emitted::Emitted;
pub(crate) use join::MOVE;
use selection::{is_within, partition, rejoin};

/// What the loops of one chunk may take: operations, operations times rows, and bytes of text. These are below the
/// limits of the interpreter, which takes over such a chunk. So it alone decides that a script does not end.
const MAX_OPERATIONS: usize = 1_000_000;
const MAX_WORK: usize = 100_000_000;
const MAX_MADE: usize = 128 << 20;

/// The chunk has taken too much time or memory.
pub(crate) struct Overrun;

/// How many rows a variable holds a value for. An assignment to as many rows is one to all of them.
#[derive(Clone, Copy, PartialEq)]
enum Holders {
    None,
    Rows(usize),
    Unknown,
}

pub(crate) struct Machine {
    pub registers: Vec<Register>,
    pub heap: Heap,
    /// The selected rows.
    pub rows: Vec<Lane>,
    pub failures: Vec<(Lane, Error)>,
    pub emitted: Emitted,
    /// Lines wait until the chunk is done, since it may be done anew, and so that they come in the order of the rows.
    printed: Vec<(Lane, String)>,
    emits: Arc<[Emit]>,
    /// By register: whether it holds a value for each row also while rows take turns.
    lasting: Vec<bool>,
    host: Arc<dyn Host>,
    text: Text,
    len: usize,
    holders: Vec<Holders>,
    /// By the result of a call that is made once: the rows that it has been made for.
    computed: Vec<Vec<Lane>>,
    /// By label: the rows that have left for it, and those that entered its block.
    waiting: Vec<Vec<Lane>>,
    entered: Vec<Vec<Lane>>,
    operations: usize,
    work: usize,
}

impl Machine {
    pub fn new(
        registers: Vec<Register>,
        labels: usize,
        lasting: &[Slot],
        emits: Arc<[Emit]>,
        host: Arc<dyn Host>,
    ) -> Self {
        let mut is_lasting = vec![false; registers.len()];
        lasting.iter().for_each(|slot| is_lasting[*slot] = true);
        Self {
            emitted: Emitted::default(),
            printed: Vec::new(),
            emits,
            lasting: is_lasting,
            holders: vec![Holders::Unknown; registers.len()],
            computed: vec![Vec::new(); registers.len()],
            registers,
            heap: Heap::default(),
            rows: Vec::new(),
            failures: Vec::new(),
            host,
            text: Text::default(),
            len: 0,
            waiting: vec![Vec::new(); labels],
            entered: vec![Vec::new(); labels],
            operations: 0,
            work: 0,
        }
    }

    /// Runs `ops` on `len` rows, whose fields are in the registers `inputs`. The rows that pass stay selected.
    pub fn run_chunk(&mut self, ops: &[Op], inputs: impl Iterator<Item = Slot>, len: usize) -> Result<(), Overrun> {
        inputs.for_each(|input| self.holders[input] = Holders::Rows(len));
        self.rows.clear();
        self.rows.extend(0..len as Lane);
        self.failures.clear();
        self.waiting[SKIPPED].clear();
        self.emitted.clear();
        self.printed.clear();
        (self.len, self.operations, self.work) = (len, 0, 0);
        self.run(ops).inspect_err(|_| {
            self.waiting.iter_mut().for_each(Vec::clear);
            self.text = Text::default();
            self.heap.made = Vec::new();
        })?;
        self.printed.sort_by_key(|(lane, _)| *lane);
        self.printed.iter().for_each(|(_, line)| self.host.log(LogLevel::Info, line));
        self.failures.sort_by_key(|(lane, _)| *lane);
        Ok(())
    }

    /// Makes a register hold one value for all rows.
    pub fn hold(&mut self, slot: Slot, kind: Type, value: Value) -> samovar_plugin_api::Result<()> {
        self.registers[slot].hold(kind, value, &mut self.text, &self.heap)?;
        self.text.flush(&mut self.heap);
        Ok(())
    }

    fn check_effort(&self) -> Result<(), Overrun> {
        if self.operations > MAX_OPERATIONS || self.work > MAX_WORK { Err(Overrun) } else { Ok(()) }
    }

    fn run(&mut self, ops: &[Op]) -> Result<(), Overrun> {
        for op in ops {
            if self.rows.is_empty() {
                break;
            }
            self.operations += 1;
            self.work += self.rows.len();
            match op {
                Op::Call { site, arguments, result, once: false } => self.call(site, arguments, *result)?,
                Op::Call { site, arguments, result, once: true } => {
                    if !is_within(&self.rows, &self.computed[*result]) {
                        self.call(site, arguments, *result)?;
                        self.computed[*result].clone_from(&self.rows);
                    }
                }
                Op::Join { parts, result, null_is_empty } => self.join(parts, *result, *null_is_empty)?,
                Op::Open(variable) => self.holders[*variable] = Holders::None,
                Op::Set { target, value, kind, whole, last_use } => self.set(*target, *value, *kind, *whole, *last_use),
                Op::Keep { test, wanted, others, source, position } => {
                    let test = &self.registers[*test];
                    if !test.nulls.is_empty() {
                        let nulls = self.rows.extract_if(.., |lane| test.is_null(usize::from(*lane)));
                        self.failures.extend(nulls.map(|lane| (lane, source.blame(null_condition(), *position))));
                    }
                    partition(&mut self.rows, test, *wanted, &mut self.waiting[*others]);
                }
                Op::Leave(label) => self.waiting[*label].append(&mut self.rows),
                Op::Block { label, body } => {
                    self.entered[*label].clone_from(&self.rows);
                    self.run(body)?;
                    rejoin(&mut self.rows, &mut self.waiting[*label], &mut self.entered[*label]);
                }
                Op::Loop { body, once } => {
                    once.iter().for_each(|result| self.computed[*result].clear());
                    while !self.rows.is_empty() {
                        self.check_effort()?;
                        self.run(body)?;
                    }
                }
                Op::Emit(number) => self.emit(*number, Self::run)?,
                Op::Print(text) => self.print(*text)?,
                Op::InTurn(body) => self.in_turn(body)?,
            }
        }
        Ok(())
    }

    fn emit<T>(&mut self, number: usize, run: impl Fn(&mut Self, &[Op]) -> Result<T, Overrun>) -> Result<(), Overrun> {
        let emit = &self.emits.clone()[number];
        run(self, &emit.conversions)?;
        self.emitted.add(&emit.made, &self.registers, &self.rows)
    }

    fn print(&mut self, text: Slot) -> Result<(), Overrun> {
        for &lane in &self.rows {
            let line = shown(&self.registers[text].value(Type::String, lane.into(), &self.heap)).unwrap_or_default();
            self.work += size_of::<(Lane, String)>() + line.len();
            self.printed.push((lane, line));
            self.check_effort()?;
        }
        Ok(())
    }

    /// Lets `compute` fill the register `result` from others: for one row if they are all uniform, and so for all.
    fn compute(
        &mut self,
        arguments: &[Slot],
        result: Slot,
        volatile: bool,
        compute: impl FnOnce(&mut Task, &Arc<dyn Host>) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        let mut register = std::mem::take(&mut self.registers[result]);
        // Rows that take turns make a call each, which must not allocate.
        let (few, many): ([&Register; 4], Vec<&Register>);
        let arguments = if arguments.len() <= 4 {
            few = std::array::from_fn(|index| &self.registers[*arguments.get(index).unwrap_or(&result)]);
            &few[..arguments.len()]
        } else {
            many = arguments.iter().map(|argument| &self.registers[*argument]).collect();
            &many[..]
        };
        let uniform = !volatile && arguments.iter().all(|argument| argument.uniform);
        register.uniform = uniform;
        register.nulls.clear();
        let (rows, mut failures) = (if uniform { &[0] } else { &self.rows[..] }, Vec::new());
        let (heap, text) = (&self.heap, &mut self.text);
        compute(&mut Task { arguments, rows, heap, text, result: &mut register, failures: &mut failures }, &self.host)?;
        self.registers[result] = register;
        let runaway = failures.iter().any(|(_, error)| is_runaway(error, self.heap.made.len()));
        if runaway || self.text.bytes.len() > TEXT_BUDGET || self.heap.made.len() > MAX_MADE {
            return Err(Overrun);
        }
        self.text.flush(&mut self.heap);
        match &failures[..] {
            [] => {}
            [(_, error)] if uniform => self.failures.extend(self.rows.drain(..).map(|lane| (lane, error.clone()))),
            _ => {
                self.rows.retain(|lane| failures.binary_search_by_key(lane, |(failed, _)| *failed).is_err());
                self.failures.append(&mut failures);
            }
        }
        Ok(())
    }

    fn call(&mut self, site: &Site, arguments: &[Slot], result: Slot) -> Result<(), Overrun> {
        self.compute(arguments, result, site.overload.volatile, |task, host| {
            site.run(task, host);
            Ok(())
        })
    }

    fn join(&mut self, parts: &[Slot], result: Slot, null_is_empty: bool) -> Result<(), Overrun> {
        self.compute(parts, result, false, |task, _| join::join(task, null_is_empty))
    }
}
