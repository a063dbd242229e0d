//! The rows of one piece, and how they become records.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::{Error, Locate, Place, Reject};
use samovar_reading::Records;

use crate::cells::{Address, Block, Row};
use crate::reader::Tables;

/// A sheet that is being read.
pub struct Sheet {
    pub tables: Arc<Tables>,
    pub wanted: Arc<[bool]>,
    pub file: String,
    pub name: Arc<str>,
    /// For each column, its field.
    pub fields: Vec<Option<usize>>,
    /// The columns that are read, or left out on purpose.
    pub known: Range<u32>,
}

pub struct Rows {
    pub sheet: Arc<Sheet>,
    pub block: Arc<Block>,
    pub rows: Vec<Row>,
}

impl Rows {
    pub fn records(self: Arc<Self>) -> Records {
        let (sheet, len, mut rejects) = (&self.sheet, self.rows.len(), Vec::new());
        let mut reject = |row: usize, column: usize, mut error: Error| {
            let address = Address { row: self.rows[row].index, column: column as u32 };
            error.message = format!("cell {address} of sheet `{}`: {}", sheet.name, error.message);
            rejects.push(Reject { row, error });
        };
        // Field by field, each with a place for every row.
        let mut grid = vec![None; sheet.tables.fields.len() * len];
        for (at, row) in self.rows.iter().enumerate() {
            for (column, content) in self.block.cells(row) {
                if let Some(Some(field)) = sheet.fields.get(column as usize) {
                    grid[field * len + at] = Some(content);
                } else if sheet.tables.reads_all && !sheet.known.contains(&column) {
                    let error = Error::new("the value is outside the table's columns").with_value(content);
                    reject(
                        at,
                        column as usize,
                        error.with_help("give its column a name, or list the `fields` to read"),
                    );
                }
            }
        }
        let convert = |(field, cells): (usize, &[_])| {
            let column = || sheet.fields.iter().position(|it| *it == Some(field)).unwrap_or(0);
            let mut reject = |row, error| reject(row, column(), error);
            sheet.tables.converters[field].column(cells, sheet.wanted[field], &mut reject)
        };
        let columns = grid.chunks(len).enumerate().map(convert).collect();
        Records {
            len,
            columns,
            rejects,
            part: Some(sheet.name.clone()),
            places: Some(self.clone()),
            ..Records::default()
        }
    }
}

impl Locate for Rows {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let place = |row: &Row| {
            let texts: Vec<String> = self.block.cells(row).map(|(_, content)| content.to_string()).collect();
            Place { file: self.sheet.file.clone(), line: row.number(), text: texts.join("\t") }
        };
        rows.iter().map(|&row| place(&self.rows[row as usize])).collect()
    }
}
