//! The fields of the rows on a hop, and which of them are still the text of a file.

use std::sync::Arc;

use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::{Error, Field, Fields, Input, Layout, Origin, Read, Result, Type};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamField {
    pub field: Field,
    pub lazy: Option<Box<Lazy>>,
}

/// How a column that is still the text of a file becomes values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lazy {
    /// The field as it was declared, under which its text is parsed.
    pub declared: Field,
    /// Its rows were rejected already, perhaps for this very text, so a bad value is null and no second error.
    pub forgiving: bool,
}

impl StreamField {
    pub fn eager(field: Field) -> Self {
        Self { field, lazy: None }
    }

    /// The Arrow type of its column.
    pub fn storage(&self) -> DataType {
        if self.lazy.is_some() { Type::String.storage() } else { self.field.kind.storage() }
    }
}

/// A graph holds each several times, so copies share their fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stream(pub Arc<[StreamField]>);

impl Stream {
    pub fn columns_mut(&mut self) -> &mut [StreamField] {
        Arc::make_mut(&mut self.0)
    }

    /// The stream that a step with these inputs gives, or what is wrong with the layout that it planned.
    pub fn of_output(layout: &Layout, inputs: &[Stream], reads: &[Read]) -> Result<Self> {
        let resolve = |field: &Field, origin: Origin| -> Result<_> {
            let (input, index, parsed) = match origin {
                Origin::Made => return Ok(None),
                Origin::Lazy => return Ok(Some(Box::new(Lazy { declared: field.clone(), forgiving: false }))),
                Origin::Carried(index) => (0, index, false),
                Origin::Held { input, field } => (input, field, reads.contains(&Read { input, field, as_text: false })),
            };
            let source = inputs.get(input).and_then(|input| input.0.get(index));
            let source = source.filter(|source| source.field.kind == field.kind).ok_or_else(|| {
                Error::new("the step's plan passes on an input field that has another type or does not exist")
                    .with_field(&field.name)
            })?;
            Ok(source.lazy.clone().filter(|_| !parsed))
        };
        let fields = layout.iter().map(|output| {
            Ok(StreamField { lazy: resolve(&output.field, output.origin)?, field: output.field.clone() })
        });
        fields.collect::<Result<_>>().map(Self)
    }

    pub fn fields(&self) -> Fields {
        self.0.iter().map(|column| column.field.clone()).collect()
    }

    /// The stream as a step sees it.
    pub fn as_input(&self, steps: Vec<String>) -> Input {
        let untouched =
            |column: &StreamField| column.lazy.as_ref().is_some_and(|to| to.declared.format == column.field.format);
        let lazy = self.0.iter().enumerate().filter(|(_, column)| untouched(column)).map(|(index, _)| index).collect();
        Input { steps, fields: self.fields(), lazy }
    }

    /// Why the rows of `other` cannot be taken for rows of this stream, if they cannot. Fields meet by position.
    pub fn clash(&self, other: &Stream) -> Option<String> {
        if self.0.len() != other.0.len() {
            return Some(format!("the first has {} fields and the second {}", self.0.len(), other.0.len()));
        }
        self.0.iter().zip(other.0.iter()).enumerate().find_map(|(index, (ours, theirs))| {
            let (ours, theirs, place) = (&ours.field, &theirs.field, index + 1);
            let moved = || self.0.iter().position(|column| column.field.is_named(&theirs.name));
            if !ours.is_named(&theirs.name)
                && let Some(moved) = moved()
            {
                return Some(format!(
                    "`{}` is field {} of the first and {place} of the second",
                    theirs.name,
                    moved + 1
                ));
            }
            (ours.kind != theirs.kind).then(|| {
                let (ours, theirs) = (describe(ours), describe(theirs));
                format!("field {place} is {ours} in the first and {theirs} in the second")
            })
        })
    }

    /// Takes in a stream with no [`clash`](Self::clash). A column stays lazy only if both would parse it alike.
    pub fn meet(&mut self, other: &Stream) {
        if Arc::ptr_eq(&self.0, &other.0) {
            return;
        }
        for (ours, theirs) in self.columns_mut().iter_mut().zip(other.0.iter()) {
            let alike = |(ours, theirs): (&Lazy, &Lazy)| {
                ours.declared.format == theirs.declared.format && ours.forgiving == theirs.forgiving
            };
            if !ours.lazy.as_deref().zip(theirs.lazy.as_deref()).is_some_and(alike) {
                ours.lazy = None;
            }
        }
    }
}

fn describe(field: &Field) -> String {
    format!("the {} `{}`", field.kind, field.name)
}
