//! The engine's side of a call to a step: it gathers the columns that the step reads, checks what comes back against
//! the plan, and carries the other columns along.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::buffer::ScalarBuffer;
use samovar_plugin_api::{Batch, Error, Origin, Output, Reject, Result, Rows, Taken};

use super::Run;
use super::chunk::{Chunk, Column, NO_POSITION, Selection, at};
use super::lazy::LazyColumn;
use super::morsel::Morsel;
use crate::plan::graph::{Instance, NodeId};

/// Rows as a step is shown them.
pub struct Presented {
    pub batch: Batch,
    /// The rows as they came in.
    input: Chunk,
    /// Which of those the batch holds: all but the ones with a bad lazy value, which are in `rejects`.
    shown: Selection,
    rejects: Vec<Reject>,
}

impl Presented {
    pub fn new(instance: &Instance, input: Chunk, number: u64) -> Result<Self> {
        let (mut parsed, rejects) = LazyColumn::parse(&instance.parses, input.clone())?;
        let shown = (!rejects.is_empty()).then(|| rows_other_than(&rejects, input.len));
        if let Some(rows) = &shown {
            parsed = parsed.pick(rows);
        }
        Ok(Self { batch: parsed.to_batch(number, &instance.given)?, input, shown, rejects })
    }

    /// The position of the batch's row `row`, if it has that many.
    pub fn position(&self, row: usize) -> Option<u32> {
        (row < self.batch.len).then(|| self.input.position(at(&self.shown, row) as usize))
    }
}

fn flags(rejects: &[Reject], len: usize) -> Vec<bool> {
    let mut flags = vec![false; len];
    rejects.iter().for_each(|reject| flags[reject.row] = true);
    flags
}

fn rows_other_than(rejects: &[Reject], len: usize) -> ScalarBuffer<u32> {
    flags(rejects, len).iter().zip(0..).filter(|(rejected, _)| !**rejected).map(|(_, row)| row).collect()
}

fn broken(fault: impl std::fmt::Display) -> Error {
    Error::new(format!("the step does not keep to its plan: {fault}"))
}

impl Run<'_> {
    /// Takes what a step gave for the rows that it was shown, or at its finish for none.
    pub(super) fn deliver(
        &self,
        morsel: &mut Morsel,
        node: NodeId,
        shown: Option<Presented>,
        out: Output,
    ) -> Result<()> {
        let instance = self.instance_of(node);
        let nothing = || Presented {
            batch: Batch::default(),
            input: Chunk { len: 0, columns: vec![None; instance.given.len()], positions: None },
            shown: None,
            rejects: Vec::new(),
        };
        let Presented { batch, input, shown, mut rejects } = shown.unwrap_or_else(nothing);
        if out.rejects.iter().any(|reject| reject.row >= batch.len) {
            return Err(broken("it rejects a row that it was not given"));
        }
        let rejected = (!out.rejects.is_empty()).then(|| flags(&out.rejects, batch.len));
        let seen = shown.as_ref().map(|rows| input.pick(rows));
        let outputs = self.assemble(instance, out.rows, seen.as_ref().unwrap_or(&input), rejected.as_deref())?;
        self.metrics.0[instance.step].read.add(input.len);
        self.pass_on(morsel, instance, outputs);
        rejects.extend(out.rejects.into_iter().map(|reject| Reject { row: at(&shown, reject.row) as usize, ..reject }));
        self.reject(morsel, node, &input, rejects)
    }

    /// Takes the rows of a stage's root, which become the rows of the morsel.
    pub(super) fn deliver_root(&self, morsel: &mut Morsel, node: NodeId, out: Output) -> Result<()> {
        let instance = self.instance_of(node);
        let none = Chunk { len: 0, columns: Vec::new(), positions: None };
        let mut outputs = self.assemble(instance, out.rows, &none, None)?;
        let rows = Chunk { positions: None, ..outputs[0].take().unwrap_or(none) };
        if out.rejects.iter().any(|reject| reject.row >= rows.len) {
            return Err(broken("it rejects a row that it did not emit"));
        }
        outputs[0] = Some(if out.rejects.is_empty() {
            rows.clone()
        } else {
            rows.pick(&rows_other_than(&out.rejects, rows.len))
        });
        (morsel.rows, morsel.locator) = (rows.len, out.locator);
        if instance.outline.kind == samovar_plugin_api::Kind::Source {
            self.metrics.0[instance.step].read.add(rows.len);
        }
        self.pass_on(morsel, instance, outputs);
        self.reject(morsel, node, &rows, out.rejects)
    }

    fn pass_on(&self, morsel: &mut Morsel, instance: &Instance, outputs: Vec<Option<Chunk>>) {
        for (port, chunk) in instance.outputs.iter().zip(outputs) {
            self.metrics.0[instance.step].written.add(chunk.as_ref().map_or(0, |chunk| chunk.len));
            morsel.put(*port, chunk.filter(|_| !self.graph.ports[*port].takers.is_empty()));
        }
    }

    /// The rows of each output, less those that came from a `rejected` row of `input`.
    fn assemble(
        &self,
        instance: &Instance,
        emitted: Vec<Rows>,
        input: &Chunk,
        rejected: Option<&[bool]>,
    ) -> Result<Vec<Option<Chunk>>> {
        let mut outputs = vec![Vec::new(); instance.outputs.len()];
        for rows in emitted {
            let chunks = outputs.get_mut(rows.output).ok_or_else(|| broken("it emits to an output that it lacks"))?;
            let Some(chunk) = self.complete(instance, &rows, input)? else { continue };
            chunks.push(match (rejected, &rows.taken) {
                (Some(rejected), Taken::Same) => chunk.filter(|row| !rejected[row]),
                (Some(rejected), Taken::Picked(picked)) => chunk.filter(|row| !rejected[picked[row] as usize]),
                _ => chunk,
            });
        }
        outputs.into_iter().map(Chunk::concatenate).collect()
    }

    /// The columns that the step made, and beside them those that are carried, if there are any rows.
    fn complete(&self, instance: &Instance, rows: &Rows, input: &Chunk) -> Result<Option<Chunk>> {
        let taken = match &rows.taken {
            Taken::Same => input.clone(),
            Taken::Picked(picked) if picked.iter().copied().max().is_some_and(|last| last as usize >= input.len) => {
                return Err(broken("it picks a row that it was not given"));
            }
            Taken::Picked(picked) => input.pick(picked),
            Taken::New(len) if *len >= NO_POSITION as usize => return Err(broken("it emits too many rows at once")),
            Taken::New(len) => {
                // A root's rows get their positions afterwards, and most rows are a root's.
                let is_root = input.columns.is_empty() && rows.output == 0 && instance.inputs[0].is_none();
                Chunk { len: *len, columns: Vec::new(), positions: (!is_root).then(|| vec![NO_POSITION; *len].into()) }
            }
        };
        if taken.len == 0 {
            return Ok(None);
        }
        let port = &self.graph.ports[instance.outputs[rows.output]];
        let layout = &instance.outline.outputs[rows.output].layout;
        let column = |index: usize| {
            let (field, storage) = (&layout[index].field.name, port.stream.0[index].storage());
            let made = |array: &ArrayRef| match array.len() == taken.len && *array.data_type() == storage {
                true => Ok(Column::whole(array.clone())),
                false => {
                    let (len, kind) = (array.len(), array.data_type());
                    Err(broken(format!("it gives {len} of {kind} for {} of {storage}", taken.len)).with_field(field))
                }
            };
            let column = match layout[index].origin {
                Origin::Carried(from) => taken.columns.get(from).cloned().flatten().map(Ok),
                _ => rows.columns.get(index).and_then(Option::as_ref).map(made),
            };
            column.unwrap_or_else(|| Err(broken("it gives no column for the field").with_field(field)))
        };
        let columns = (0..layout.len()).map(|index| port.needed[index].then(|| column(index)).transpose());
        Ok(Some(Chunk { columns: columns.collect::<Result<_>>()?, ..taken }))
    }
}
