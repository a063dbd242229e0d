//! A planned script: its compiled code, and what the interpreter needs of it.

use std::sync::Arc;

use rhai::Position;
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::{Column, Layout, MAIN, Plan, Planner, Result};

use crate::code::{Op, Slot};
use crate::compile::{Compiler, Kept, Part, Phase};
use crate::delivery::Delivery;
use crate::heap::{Heap, Text};
use crate::machine::MOVE;
use crate::register::Register;
use crate::running;

/// An output field that the script makes.
pub(crate) struct Made {
    /// Its position in the layout.
    pub index: usize,
    pub slot: Slot,
    pub delivery: Arc<Delivery>,
}

/// One `emit()`, whose variables may be others, and of other types, than those of the next.
pub(crate) struct Emit {
    pub position: Position,
    pub phase: Phase,
    /// What puts the fields' values into the registers of `made`.
    pub conversions: Vec<Op>,
    pub made: Vec<Made>,
}

/// What the interpreter needs of a script.
pub(crate) struct Interpreted {
    pub reads: Vec<Column>,
    /// The names that it assigns to without reading or declaring them.
    pub blanks: Vec<String>,
    /// The names of all input fields.
    pub inputs: Vec<String>,
    pub kept: Vec<Kept>,
    pub parts: Vec<Part>,
    pub made: Vec<Made>,
    pub emits: Arc<[Emit]>,
}

impl Interpreted {
    /// Whether only `emit()` gives rows in this phase.
    pub fn emits_in(&self, phase: Phase) -> bool {
        self.emits.iter().any(|emit| emit.phase == phase)
    }

    pub fn has(&self, phase: Phase) -> bool {
        self.parts.iter().any(|part| part.phase == phase)
    }
}

/// A script or some formulas, typed against their input and ready to run.
pub struct Program {
    layout: Layout,
    pub(crate) script: Arc<Interpreted>,
    pub(crate) ops: Vec<Op>,
    /// The registers with their constants, and the long texts among those.
    pub(crate) registers: Vec<Register>,
    pub(crate) constant_text: Buffer,
    pub(crate) labels: usize,
    pub(crate) lasting: Vec<Slot>,
    /// The positions of the input fields that come as the text of their file.
    pub(crate) as_text: Vec<usize>,
    /// Its errors list the fields that it reads, with their values.
    pub(crate) shows_rows: bool,
    /// Why the interpreter runs it.
    pub(crate) uncovered: Option<String>,
}

impl Program {
    /// Whether it may read text as a field of another type, which is all that a script's `conversions` bear on.
    pub fn converts_text(&self) -> bool {
        let emitted = self.script.emits.iter().flat_map(|emit| &emit.made);
        self.script.made.iter().chain(emitted).any(|made| made.delivery.reads_text())
    }

    /// Notes the fields that it reads.
    pub(crate) fn new(
        mut compiler: Compiler,
        planner: &mut Planner,
        layout: Layout,
        made: Vec<Made>,
        emits: Vec<Emit>,
    ) -> Result<Self> {
        compiler.widen_inputs()?;
        let Compiler { inputs, frame, ops, parts, mut blanks, kept, lasting, .. } = compiler;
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
        let as_text = planner.inputs()[MAIN].lazy.iter().copied().filter(|input| !frame.variables[*input].read);
        let inputs = inputs.iter().map(|field| field.name.clone()).collect();
        Ok(Self {
            layout,
            script: Arc::new(Interpreted { reads, blanks, inputs, kept, parts, made, emits: emits.into() }),
            lasting,
            as_text: as_text.collect(),
            shows_rows: false,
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

    /// Why it must take its rows in order, if it must.
    pub(crate) fn order(&self) -> Option<String> {
        let changed = self.script.kept.iter().find(|kept| kept.changes).map(|kept| format!("changes `{}`", kept.name));
        changed.or_else(|| self.script.has(Phase::End).then(|| "has an `end`".to_owned()))
    }

    /// The plan of a step that does just this.
    pub fn into_plan(self) -> Plan {
        let remark = self.remark();
        match self.order() {
            None => running::row_wise(self).with_remark(remark),
            Some(cause) => running::ordered(self)
                .with_remark(remark)
                .with_remark(format!("takes its rows in order, on one core, because it {cause}")),
        }
    }
}
