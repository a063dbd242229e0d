//! The key fields of a step.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::spread::{KeyField, Spread};
use samovar_plugin_api::{Batch, Column, Error, Field, Layout, MAIN, Output, Planner, Result};
use samovar_toolkit::keys::{HashKeys, KeyFormat, KeyPart};
use samovar_toolkit::values::{Formatter, Value};

/// Some fields of the main input, and how they compare.
#[derive(Clone, Default)]
pub struct Key {
    pub columns: Vec<Column>,
    pub format: KeyFormat,
}

impl Key {
    /// Compares each of `columns` as its field is marked.
    pub fn new(columns: Vec<Column>) -> Self {
        Self { format: columns.iter().map(|column| KeyPart::marked(&column.field)).collect(), columns }
    }

    pub fn plan(planner: &mut Planner, names: &[String]) -> Result<Self> {
        planner.each(names, |planner, name| planner.read(name)).map(Self::new)
    }

    /// As [`plan`](Self::plan), where no names stand for all fields.
    pub fn plan_or_whole_row(planner: &mut Planner, names: &[String]) -> Result<Self> {
        if names.is_empty() { Ok(Self::new(read_all(planner, MAIN))) } else { Self::plan(planner, names) }
    }

    /// Rejects the rows of `batch` that are not among `kept`, which rise.
    pub fn reject_all_but(&self, kept: &[u32], batch: &Batch, message: &str, out: &mut Output) -> Result<()> {
        let (arrays, mut kept) = (self.arrays(batch)?, kept.iter().peekable());
        for row in (0..batch.len).filter(|row| kept.next_if(|kept| **kept as usize == *row).is_none()) {
            out.reject(row, self.blame(Error::new(message), &arrays, row));
        }
        Ok(())
    }

    /// The same fields, minding case whatever a sort has left on them.
    pub fn exact(self) -> Self {
        Self { format: self.columns.iter().map(|column| KeyPart::exact(column.field.kind)).collect(), ..self }
    }

    /// The names under `<group>`, as all of Kettle's grouping steps have them.
    pub fn kettle_group(step: &Element) -> Result<Vec<String>> {
        step.each("group/field", |field| field.required("name"))
    }

    /// The fields as the engine is told of them.
    pub fn fields(&self) -> Vec<KeyField> {
        let field = |(column, part): (&Column, &KeyPart)| KeyField { marks: part.marks, ..column.into() };
        self.columns.iter().zip(self.format.parts()).map(field).collect()
    }

    /// That of a step which works on each run of rows with this key by itself.
    pub fn runs(&self) -> Spread {
        Spread::Runs { key: self.fields() }
    }

    pub fn arrays(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.columns.iter().map(|column| batch.column(column.index).cloned()).collect()
    }

    pub fn hashed(&self, batch: &Batch) -> Result<HashKeys> {
        self.format.hash_keys(&self.arrays(batch)?, batch.len)
    }

    pub fn types(&self) -> Vec<DataType> {
        self.columns.iter().map(|column| column.field.kind.storage()).collect()
    }

    /// An output that starts with the key's fields.
    pub fn layout(&self) -> Layout {
        let mut layout = Layout::default();
        self.columns.iter().for_each(|column| _ = layout.make(column.field.clone()));
        layout
    }

    /// Adds the key's fields to `error`, and their values in `row` of `arrays`.
    pub fn blame(&self, error: Error, arrays: &[ArrayRef], row: usize) -> Error {
        let names: Vec<&str> = self.columns.iter().map(|column| column.field.name.as_str()).collect();
        let values = self.columns.iter().zip(arrays).map(|(column, array)| shown(&column.field, array, row));
        error.with_field(names.join(", ")).with_value(values.collect::<Vec<_>>().join(", "))
    }
}

pub fn read_all(planner: &mut Planner, input: usize) -> Vec<Column> {
    (0..planner.inputs()[input].fields.len()).map(|index| planner.read_at(input, index)).collect()
}

fn shown(field: &Field, array: &ArrayRef, row: usize) -> String {
    match (Formatter::new(field), Value::at(array, field.kind, row)) {
        (Ok(formatter), value) if !value.is_null() => formatter.text(&value),
        _ => "null".to_owned(),
    }
}
