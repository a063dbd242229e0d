//! The fields of a step's output, and who supplies each.

use serde::{Deserialize, Serialize};

use crate::{Field, Fields};

/// Who supplies an output field's column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The step makes it.
    Made,
    /// The step makes it as text, which the engine parses under the field's format when a later step reads it.
    Lazy,
    /// The engine carries the main input's field at this position, for the rows that the step takes.
    Carried(usize),
    /// The step keeps rows between calls, so it passes this input field on itself.
    ///
    /// The column is in its batches only if a later step needs it or the step also reads it. Unless the step reads it,
    /// it may still be lazy text, so the step goes by the array's own type.
    Held { input: usize, field: usize },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputField {
    #[serde(flatten)]
    pub field: Field,
    pub origin: Origin,
}

/// The fields of one output, in order. [`Planner::carried`](crate::Planner::carried) gives one to start from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout(pub Vec<OutputField>);

impl Layout {
    /// Appends a field that the step makes, and returns its position.
    pub fn make(&mut self, field: Field) -> usize {
        self.push(field, Origin::Made)
    }

    /// Appends a field and returns its position. A name that is taken, in any letter case, gets `_1`, then `_2`.
    pub fn push(&mut self, field: Field, origin: Origin) -> usize {
        self.insert(self.0.len(), field, origin)
    }

    /// As [`push`](Self::push), before the field at `index`.
    pub fn insert(&mut self, index: usize, mut field: Field, origin: Origin) -> usize {
        let stem = field.name.clone();
        for suffix in 1.. {
            if self.position(&field.name).is_none() {
                break;
            }
            field.name = format!("{stem}_{suffix}");
        }
        self.0.insert(index, OutputField { field, origin });
        index
    }

    /// Puts a field that the step makes in place of the one at `index`.
    pub fn replace(&mut self, index: usize, field: Field) -> usize {
        self.0.remove(index);
        self.insert(index, field, Origin::Made)
    }

    /// The position of the field `name`, in any letter case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|output| output.field.is_named(name))
    }

    pub fn fields(&self) -> Fields {
        self.0.iter().map(|output| output.field.clone()).collect()
    }
}

impl std::ops::Deref for Layout {
    type Target = [OutputField];

    fn deref(&self) -> &[OutputField] {
        &self.0
    }
}
