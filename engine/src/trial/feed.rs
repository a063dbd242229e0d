//! The source that hands a step the rows of an example, in the shape that a trial asks for.

use std::iter::repeat_n;
use std::time::Duration;

use samovar_plugin_api::arrow::array::{ArrayRef, make_array};
use samovar_plugin_api::arrow::buffer::NullBuffer;
use samovar_plugin_api::{Field, Layout, Output, Plan, Result, Rows, Source, Split, TextRows};
use samovar_toolkit::values::{Parser, Rules, Value};

/// The rows of one input of an example.
#[derive(Clone)]
pub struct Table {
    pub fields: Vec<Field>,
    rows: Vec<Vec<Value>>,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self> {
        let TextRows { fields, rows } = TextRows::parse(text)?;
        let parsers = fields.iter().map(|field| Parser::new(field, Rules::Kettle)).collect::<Result<Vec<_>>>()?;
        let values = |cells: Vec<&str>| parsers.iter().zip(cells).map(|(parser, cell)| parser.value(cell)).collect();
        let rows = rows.into_iter().map(values).collect::<Result<_>>()?;
        Ok(Self { fields, rows })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

/// A table, and how it is handed over.
#[derive(Clone)]
pub struct Feed {
    pub table: Table,
    /// How often each row comes.
    pub repeats: usize,
    pub batch_rows: usize,
    /// An empty batch comes before and after each other one.
    pub gaps: bool,
    /// Each array is a slice, with this many nulls before it, and as many copies of its first row after it.
    pub margin: usize,
    /// Some batches are late, so that others overtake them.
    pub uneven: bool,
    pub nulls: Option<Nulls>,
}

#[derive(Clone, Copy)]
pub struct Nulls {
    /// The column that gets them, or else all.
    pub column: Option<usize>,
    /// How many rows get them, from the first.
    pub rows: usize,
    /// The slots keep the values that they had, in place of zeros.
    pub stale: bool,
}

impl Feed {
    pub fn new(table: Table) -> Self {
        let batch_rows = Split::ROWS as usize;
        Self { table, repeats: 1, batch_rows, gaps: false, margin: 0, uneven: false, nulls: None }
    }

    pub fn plan(&self) -> Result<Plan> {
        let mut layout = Layout::default();
        for field in &self.table.fields {
            layout.make(field.clone());
        }
        let rows: Vec<&[Value]> = self.table.rows.iter().flat_map(|row| repeat_n(&row[..], self.repeats)).collect();
        let mut batches = Vec::from_iter(self.gaps.then(|| Rows::new(0)));
        for (number, rows) in rows.chunks(self.batch_rows).enumerate() {
            let column = |index| self.column(index, number * self.batch_rows, rows).map(Some);
            let columns = (0..layout.len()).map(column).collect::<Result<_>>()?;
            batches.push(Rows { columns, ..Rows::new(rows.len()) });
            batches.extend(self.gaps.then(|| Rows::new(0)));
        }
        let batches = Batches { batches, uneven: self.uneven };
        Ok(Plan::source(layout, |_| Ok(batches)))
    }

    /// One column of `rows`, which start at the row `first` of the input.
    fn column(&self, index: usize, first: usize, rows: &[&[Value]]) -> Result<ArrayRef> {
        let nulls = self.nulls.filter(|nulls| nulls.column.is_none_or(|column| column == index));
        let (nulled, stale) = nulls.map_or((0, false), |nulls| (nulls.rows.saturating_sub(first), nulls.stale));
        let value =
            |(at, row): (usize, &&[Value])| if at < nulled && !stale { Value::Null } else { row[index].clone() };
        let (before, after) = (repeat_n(Value::Null, self.margin), repeat_n(rows[0][index].clone(), self.margin));
        let values = before.chain(rows.iter().enumerate().map(value)).chain(after);
        let column = Value::column(self.table.fields[index].kind, values).slice(self.margin, rows.len());
        if !stale {
            return Ok(column);
        }
        let valid: NullBuffer = (0..rows.len()).map(|at| at >= nulled && column.is_valid(at)).collect();
        Ok(make_array(column.to_data().into_builder().nulls(Some(valid)).build()?))
    }
}

struct Batches {
    batches: Vec<Rows>,
    uneven: bool,
}

impl Source for Batches {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number < self.batches.len() as u64).then(|| Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        if self.uneven && split.number.is_multiple_of(8) {
            std::thread::sleep(Duration::from_millis(2));
        }
        out.emit(self.batches[split.number as usize].clone());
        Ok(())
    }
}
