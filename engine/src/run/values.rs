//! Values as text, for people to read: those of collected rows, and those of the row that a run fails on.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::{Error, Kind, Result};
use samovar_toolkit::values::Formatter;

use super::chunk::{Chunk, Column};
use super::{Collected, Run};
use crate::plan::graph::{NodeId, Op};
use crate::stream::StreamField;

/// The name under which the text of a row's line stands among its values.
pub const LINE: &str = "(line)";

impl Collected {
    /// For each batch, the values of the field at `index` under its format.
    pub fn texts(&self, index: usize) -> Result<Vec<StringViewArray>> {
        let formatter = Formatter::new(&self.fields[index])?;
        self.batches.iter().map(|batch| Ok(formatter.column(batch.column(index)?).as_string_view().clone())).collect()
    }
}

impl Run<'_> {
    /// Adds the columns that are at hand of the row `row` of what came into `node`, if the settings ask for them.
    pub(super) fn with_values(&self, mut error: Error, node: NodeId, input: &Chunk, row: usize) -> Error {
        let node = &self.graph.nodes[node];
        // The columns of a row that a root has rejected may hold anything.
        let is_root = |step: usize| matches!(self.graph.instances[step].outline.kind, Kind::Source | Kind::Merging);
        if !self.resources.settings.shows_failing_row || node.instance().is_some_and(is_root) {
            return error;
        }
        let port = if matches!(node.op, Op::Parse(_)) { node.outputs[0] } else { node.inputs[0] };
        let value = |(field, column): (&StreamField, &Option<Column>)| {
            let array = column.as_ref()?.array().ok()?.slice(row, 1);
            let texts = if field.lazy.is_some() { array } else { Formatter::new(&field.field).ok()?.column(&array) };
            let text = texts.as_string_view_opt()?.iter().next()?.map(str::to_owned);
            let is_bad = text.is_none() && error.field.as_ref() == Some(&field.field.name);
            Some((field.field.name.clone(), if is_bad { error.value.clone() } else { text }))
        };
        let values: Vec<_> = self.graph.ports[port].stream.0.iter().zip(&input.columns).filter_map(value).collect();
        if values.len() > error.values.len() {
            error.values = values;
        }
        error
    }
}
