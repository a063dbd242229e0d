//! The engine's side of a call to a step: it gathers the columns that the step reads, checks what comes back against
//! the plan, and carries the other columns along.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::buffer::ScalarBuffer;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::{Batch, Error, Kind, Layout, Origin, Output, Reject, Result, Rows, Taken, Type};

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

    /// The rows as they came in, and the index there of the batch's row `row`, if it has that many.
    pub fn find(&self, row: usize) -> Option<(&Chunk, usize)> {
        (row < self.batch.len).then(|| (&self.input, at(&self.shown, row) as usize))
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

pub fn broken(fault: impl std::fmt::Display) -> Error {
    Error::new(format!("the step does not keep to its plan: {fault}"))
}

fn describe(len: usize, storage: &DataType) -> String {
    let kind = Type::ALL.into_iter().find(|kind| kind.storage() == *storage);
    format!("{len} values of type {}", kind.map_or_else(|| storage.to_string(), |kind| kind.to_string()))
}

/// A BigNumber travels as text, so only the plan says which columns must hold decimals.
fn check_big_numbers(layout: &Layout, chunk: &Chunk) -> Result<()> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_decimal = |text: &&str| text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(is_digits);
    for (output, column) in layout.iter().zip(&chunk.columns) {
        if let Some(column) = column
            && (output.field.kind, output.origin) == (Type::BigNumber, Origin::Made)
            && let Some(text) = column.array()?.as_string_view().iter().flatten().find(|text| !is_decimal(text))
        {
            let error = broken("a BigNumber must be decimal text such as -12.50");
            return Err(error.with_field(&output.field.name).with_value(text));
        }
    }
    Ok(())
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
        } else if instance.outline.kind == Kind::Global && !out.rows.is_empty() {
            return Err(broken("it is global, and emits rows before its input has ended"));
        }
        let rejected = (!out.rejects.is_empty()).then(|| flags(&out.rejects, batch.len));
        let seen = shown.as_ref().map(|rows| input.pick(rows));
        let outputs = self.assemble(instance, out.rows, seen.as_ref().unwrap_or(&input), rejected.as_deref())?;
        self.metrics.0[instance.step].read.add(input.len);
        self.pass_on(morsel, instance, outputs)?;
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
        if instance.outline.kind == Kind::Source {
            self.metrics.0[instance.step].read.add(rows.len);
        }
        self.pass_on(morsel, instance, outputs)?;
        self.reject(morsel, node, &rows, out.rejects)
    }

    fn pass_on(&self, morsel: &mut Morsel, instance: &Instance, outputs: Vec<Option<Chunk>>) -> Result<()> {
        for ((port, output), chunk) in instance.outputs.iter().zip(&instance.outline.outputs).zip(outputs) {
            // By now the rejected rows are gone, whose columns may hold anything.
            if let Some(chunk) = chunk.as_ref().filter(|_| instance.from_library) {
                check_big_numbers(&output.layout, chunk)?;
            }
            self.metrics.0[instance.step].written.add(chunk.as_ref().map_or(0, |chunk| chunk.len));
            morsel.put(*port, chunk.filter(|_| !self.graph.ports[*port].takers.is_empty()));
        }
        Ok(())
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
        let mut taken = match &rows.taken {
            Taken::Same if input.len == 0 => return Err(broken("it passes on a batch where it was given none")),
            Taken::Same => input.clone(),
            Taken::Picked(picked) if picked.iter().copied().max().is_some_and(|last| last as usize >= input.len) => {
                return Err(broken("it picks a row that it was not given"));
            }
            Taken::Picked(picked) => input.pick(picked),
            Taken::New(len) if *len >= NO_POSITION as usize => return Err(broken("it emits too many rows at once")),
            Taken::New(len) => Chunk { len: *len, columns: Vec::new(), positions: None },
        };
        if taken.len == 0 {
            return Ok(None);
        }
        let port = &self.graph.ports[instance.outputs[rows.output]];
        let layout = &instance.outline.outputs[rows.output].layout;
        let is_own = |index: usize| layout.get(index).is_some_and(|to| !matches!(to.origin, Origin::Carried(_)));
        if let Some(index) = (0..rows.columns.len()).find(|index| rows.columns[*index].is_some() && !is_own(*index)) {
            return Err(broken(format!("it gives a column {index}, and makes no field there")));
        }
        let column = |index: usize| {
            let (field, storage) = (&layout[index].field.name, port.stream.0[index].storage());
            let made = |array: &ArrayRef| match array.len() == taken.len && *array.data_type() == storage {
                true => Ok(Column::whole(array.clone())),
                // A step that has had no row of an input cannot know which of the fields that it holds are lazy.
                false if matches!(layout[index].origin, Origin::Held { .. }) && array.null_count() == taken.len => {
                    Ok(Column::whole(samovar_plugin_api::arrow::array::new_null_array(&storage, taken.len)))
                }
                false => {
                    let (given, due) = (describe(array.len(), array.data_type()), describe(taken.len, &storage));
                    Err(broken(format!("it gives {given} where {due} are due")).with_field(field))
                }
            };
            let column = match layout[index].origin {
                Origin::Carried(from) => taken.columns.get(from).cloned().flatten().map(Ok),
                _ => rows.columns.get(index).and_then(Option::as_ref).map(made),
            };
            column.unwrap_or_else(|| Err(broken("it gives no column for the field").with_field(field)))
        };
        let columns = (0..layout.len()).map(|index| port.needed[index].then(|| column(index)).transpose());
        taken.columns = columns.collect::<Result<_>>()?;
        // A root's rows get their positions afterwards, and most rows are a root's.
        let is_root = input.columns.is_empty() && rows.output == 0 && instance.inputs[0].is_none();
        if matches!(rows.taken, Taken::New(_)) && !is_root {
            taken.positions = Some(vec![NO_POSITION; taken.len].into());
        }
        Ok(Some(taken))
    }
}
