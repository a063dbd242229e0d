//! Turns what calamine reads from a sheet into blocks of cells. An `.xlsx` or `.xlsb` sheet is never held whole.

use std::ops::ControlFlow;

use calamine::{Data, DataRef, Reader, Sheets};
use samovar_reading::PIECE_BYTES;
use samovar_reading::header::TITLE_LINES;

use crate::cells::{Address, Block, COLUMNS, Content, ROWS};
use crate::dates;
use crate::shared_file::Bytes;
use crate::workbook::{Limits, Trouble, damaged, guarded};

pub type Take<'a> = &'a mut dyn FnMut(Block) -> ControlFlow<()>;

pub fn read(content: &mut Sheets<Bytes>, sheet: &str, first: u32, limits: Limits, take: Take) -> Result<(), Trouble> {
    let mut blocks = Blocks { block: Block::default(), row_start: 0, filled: 0, first, limits, take };
    let ending = match guarded(|| blocks.fill(content, sheet)) {
        Ok(ControlFlow::Break(())) => return Ok(()),
        Ok(ControlFlow::Continue(())) => Ok(()),
        // The rows before a fault are good, but for the one that it may be in.
        Err(mut trouble) => {
            trouble.line = blocks.block.rows.pop().map(|row| row.number());
            Err(trouble)
        }
    };
    let has_had_enough = !blocks.block.rows.is_empty() && (blocks.take)(blocks.block).is_break();
    if has_had_enough { Ok(()) } else { ending }
}

struct Blocks<'a> {
    block: Block,
    /// The size of the block when its last row started.
    row_start: usize,
    /// How many rows of the sheet have held something.
    filled: usize,
    first: u32,
    limits: Limits,
    take: Take<'a>,
}

impl Blocks<'_> {
    fn fill(&mut self, content: &mut Sheets<Bytes>, sheet: &str) -> Result<ControlFlow<()>, Trouble> {
        macro_rules! add {
            ($place:expr, $content:expr) => {
                if self.add($place, $content)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            };
        }
        let is_1904 = match content {
            Sheets::Xlsx(book) => book.has_1904_epoch(),
            Sheets::Xlsb(book) => book.has_1904_epoch(),
            Sheets::Xls(book) => book.has_1904_epoch(),
            Sheets::Ods(_) => false,
        };
        let mut spare = String::new();
        match content {
            Sheets::Xlsx(book) => {
                let mut cells = book.worksheet_cells_reader(sheet).map_err(damaged)?;
                while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                    let lacks_result = cell.formula.is_some() && matches!(cell.value, DataRef::Empty);
                    let content = content_of(&cell.value, is_1904, &mut spare);
                    add!(cell.pos, if lacks_result { Some(Content::Uncalculated) } else { content });
                }
            }
            Sheets::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(sheet).map_err(damaged)?;
                while let Some(cell) = cells.next_cell().map_err(damaged)? {
                    add!(cell.get_position(), content_of(cell.get_value(), is_1904, &mut spare));
                }
            }
            whole => {
                let range = whole.worksheet_range(sheet).map_err(damaged)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, data) in range.used_cells() {
                    add!((top + row as u32, left + column as u32), content_of(&borrowed(data), is_1904, &mut spare));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    fn add(&mut self, (row, column): (u32, u32), content: Option<Content<&str>>) -> Result<ControlFlow<()>, Trouble> {
        let last = self.block.rows.last();
        if column >= COLUMNS || row >= ROWS || last.is_some_and(|last| last.index > row) {
            return Err(damaged(format!("the cell {} is out of place", Address { row, column })));
        }
        if row < self.first {
            return Ok(ControlFlow::Continue(()));
        }
        if last.is_none_or(|last| last.index != row) {
            self.filled += usize::from(last.is_some_and(|last| !last.is_empty()));
            let is_full = self.block.bytes() >= PIECE_BYTES && self.filled > TITLE_LINES + 1;
            if is_full {
                let next = self.block.successor();
                if (self.take)(std::mem::replace(&mut self.block, next)).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            self.block.start_row(row);
            self.row_start = self.block.bytes();
        }
        if let Some(content) = content {
            self.block.push(column, content);
            self.limits.check_row(self.block.bytes() - self.row_start)?;
        }
        Ok(ControlFlow::Continue(()))
    }
}

#[inline]
fn content_of<'a>(data: &'a DataRef, is_1904: bool, spare: &'a mut String) -> Option<Content<&'a str>> {
    let text = |text: &'a str| (!text.is_empty()).then_some(Content::Text(text));
    match data {
        DataRef::Empty => None,
        DataRef::Int(number) => Some(Content::Number(*number as f64)),
        DataRef::Float(number) => Some(Content::Number(*number)),
        DataRef::String(own) => text(own),
        DataRef::SharedString(shared) => text(shared),
        DataRef::Bool(is_true) => Some(Content::Boolean(*is_true)),
        DataRef::DateTime(date) => Some(dates::of_serial(date.as_f64(), date.is_duration(), is_1904)),
        DataRef::DateTimeIso(iso) => text(iso).map(|text| dates::of_iso(iso).unwrap_or(text)),
        DataRef::DurationIso(iso) => text(iso).map(|text| dates::of_iso_duration(iso).unwrap_or(text)),
        DataRef::Error(error) => {
            *spare = error.to_string();
            Some(Content::Error(spare))
        }
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Empty => DataRef::Empty,
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(is_true) => DataRef::Bool(*is_true),
        Data::DateTime(date) => DataRef::DateTime(*date),
        Data::DateTimeIso(iso) => DataRef::DateTimeIso(iso.clone()),
        Data::DurationIso(iso) => DataRef::DurationIso(iso.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
    }
}
