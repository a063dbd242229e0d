//! Reads the chosen sheets of each file, and hands their rows out in pieces.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::sync::{Arc, mpsc};

use samovar_plugin_api::{Error, Host, LogLevel, Result};
use samovar_reading::{Format, Listed, NoteFiles, Piece, Pieces, ReadField, Records, piece};

use crate::cells::Block;
use crate::rows::{Rows, Sheet};
use crate::table::{Bounds, End, Heading, Layout, Walk};
use crate::values::Converter;
use crate::workbook::{Limits, Workbook};

/// The most values in a piece, empty ones included.
const PIECE_VALUES: usize = 1 << 16;
/// How many pieces the reading may be ahead of the run.
const AHEAD: usize = 16;

#[derive(Clone)]
pub enum Choice {
    /// The first visible sheet that holds something.
    First(Bounds),
    All(Bounds),
    Named {
        sheets: Vec<(String, Bounds)>,
        may_be_missing: bool,
    },
}

impl Choice {
    /// The sheets to try, in order.
    pub fn among(&self, book: &Workbook) -> Result<Vec<(String, Bounds)>> {
        let names = || book.sheets.iter().map(|sheet| sheet.name.as_str());
        match self {
            Self::First(bounds) => {
                Ok(book.sheets.iter().filter(|it| it.is_visible).map(|it| (it.name.clone(), *bounds)).collect())
            }
            Self::All(bounds) => Ok(names().map(|name| (name.to_owned(), *bounds)).collect()),
            Self::Named { sheets, may_be_missing } => {
                let find = |(wanted, bounds): &(String, Bounds)| {
                    let alike = || names().find(|name| name.to_lowercase() == wanted.to_lowercase());
                    let found = names().find(|name| name == wanted).or_else(alike).ok_or_else(|| {
                        let error = Error::new(format!("{} has no sheet `{wanted}`", book.name));
                        error.with_key("sheets").suggesting(wanted, "sheets", names())
                    });
                    found.map(|name| (name.to_owned(), *bounds))
                };
                sheets.iter().map(find).filter(|found| found.is_ok() || !may_be_missing).collect()
            }
        }
    }
}

/// Which tables a step reads, and how.
pub struct Tables {
    pub choice: Choice,
    pub layout: Layout,
    pub limits: Limits,
    pub fields: Vec<ReadField>,
    /// By field.
    pub converters: Vec<Converter>,
    /// The step lists no fields and so promises every column: a value outside them is a bad one.
    pub reads_all: bool,
    pub bad_lines: Option<NoteFiles>,
    /// Takes the warnings.
    pub host: Option<Arc<dyn Host>>,
}

impl Format for Tables {
    /// calamine's cell reader borrows its workbook, and so cannot be kept between pieces. A thread holds both.
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let ((sender, receiver), file, wanted) = (mpsc::sync_channel(AHEAD), file.clone(), wanted.clone());
        let read = move || {
            if let Err(error) = self.read(&file, &wanted, &|piece| sender.send(Ok(self.noting(&file, piece))).is_ok()) {
                sender.send(Err(error)).ok();
            }
        };
        let thread = std::thread::Builder::new().name("workbook".into()).spawn(read).map_err(Error::new)?;
        // A thread that panics must not pass for the end of the file.
        let ending = std::iter::once_with(|| {
            thread.join().err().map(|_| Err(Error::new("the reading of a workbook broke off")))
        });
        Ok(Box::new(receiver.into_iter().chain(ending.flatten())))
    }

    fn fields(&self) -> &[ReadField] {
        &self.fields
    }

    fn needs_turns(&self) -> bool {
        match &self.choice {
            _ if self.bad_lines.is_some() => true,
            Choice::First(bounds) | Choice::All(bounds) => bounds.last_row.is_some(),
            Choice::Named { sheets, .. } => sheets.iter().any(|(_, bounds)| bounds.last_row.is_some()),
        }
    }
}

impl Tables {
    fn noting(&self, file: &Listed, read: Piece) -> Piece {
        let Some(notes) = self.bad_lines.clone() else { return read };
        let file = file.clone();
        piece(move || read().map(|records| Records { in_turn: notes.listing(&file, &records), ..records }))
    }

    /// `send` says whether more pieces are wanted.
    fn read(self: &Arc<Self>, file: &Listed, wanted: &Arc<[bool]>, send: &dyn Fn(Piece) -> bool) -> Result<()> {
        let mut book = Workbook::open(file, self.limits)?;
        std::thread::scope(|scope| {
            let checking = book.unchecked.take().map(|parts| scope.spawn(|| parts.check()));
            let read = self.read_sheets(&mut book, wanted, send);
            // Damage is the cause of whatever else went wrong.
            checking.map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))?;
            if read? == End::OfStep {
                send(piece(|| Ok(Records { is_final: true, ..Records::default() })));
            }
            Ok(())
        })
    }

    fn read_sheets(
        self: &Arc<Self>,
        book: &mut Workbook,
        wanted: &Arc<[bool]>,
        send: &dyn Fn(Piece) -> bool,
    ) -> Result<End> {
        let sheets = self.choice.among(book)?;
        if let (Choice::Named { sheets: named, .. }, true) = (&self.choice, sheets.is_empty()) {
            self.warn(&format!("{} has no sheet `{}`, and gives no rows", book.name, named[0].0));
        }
        for (name, bounds) in sheets {
            let (file, mut table, mut ending) = (book.name.clone(), None, Ok::<_, Error>(None));
            let mut take = |block: Block| {
                if table.is_none() {
                    table = self.table(&file, &name, &block, bounds, wanted)?;
                }
                let Some((sheet, walk)) = &mut table else { return Ok(None) };
                let block = Arc::new(block);
                Ok(walk.through(&block, PIECE_VALUES / self.fields.len().max(1), |rows| {
                    let rows = Arc::new(Rows { sheet: sheet.clone(), block: block.clone(), rows });
                    send(piece(move || Ok(rows.records())))
                }))
            };
            book.read(&name, bounds.start.unwrap_or_default().row, &mut |block| {
                ending = take(block);
                if matches!(ending, Ok(None)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            if ending? == Some(End::OfStep) {
                return Ok(End::OfStep);
            }
            if table.is_some() && matches!(self.choice, Choice::First(_)) {
                break;
            }
        }
        Ok(End::OfSheet)
    }

    /// The table that starts in `top`, unless the sheet is empty.
    fn table(
        self: &Arc<Self>,
        file: &str,
        name: &str,
        top: &Block,
        bounds: Bounds,
        wanted: &Arc<[bool]>,
    ) -> Result<Option<(Arc<Sheet>, Walk<'_>)>> {
        let placed = |line: u64, error: Error| {
            let place = |mut error: Error| {
                error.message = format!("sheet `{name}`: {}", error.message);
                let line = error.line.unwrap_or(line);
                error.with_place(file, line)
            };
            Error::all(error.clone().split().into_iter().map(place)).unwrap_or(error)
        };
        let Some(heading) = self.layout.heading(top, bounds.start).map_err(|error| placed(1, error))? else {
            return Ok(None);
        };
        let Heading { data, is_under_title, .. } = heading;
        let (columns, warning) = self.layout.columns(&heading).map_err(|error| placed(data.into(), error))?;
        let title = is_under_title.then(|| format!("passing over the title above the header in row {data}"));
        title.iter().chain(&warning).for_each(|warning| self.warn(&format!("{file}, sheet `{name}`: {warning}")));

        let mut fields = vec![None; columns.iter().flatten().max().map_or(0, |last| *last as usize + 1)];
        for (field, column) in columns.into_iter().enumerate() {
            column.into_iter().for_each(|column| fields[column as usize] = Some(field));
        }
        let known = bounds.start.map_or(heading.columns.start, |_| 0)..heading.columns.end;
        let sheet =
            Sheet { tables: self.clone(), wanted: wanted.clone(), file: file.into(), name: name.into(), fields, known };
        Ok(Some((Arc::new(sheet), Walk { layout: &self.layout, last_row: bounds.last_row, next: data })))
    }

    fn warn(&self, message: &str) {
        self.host.iter().for_each(|host| host.log(LogLevel::Warning, message));
    }

    /// The first table that would be read: its sheet, its bounds and its first block.
    pub fn top(&self, book: &mut Workbook) -> Result<(String, Bounds, Block)> {
        for (name, bounds) in self.choice.among(book)? {
            let mut top = Block::default();
            book.read(&name, bounds.start.unwrap_or_default().row, &mut |block| {
                top = block;
                ControlFlow::Break(())
            })?;
            if top.filled().next().is_some() {
                return Ok((name, bounds, top));
            }
        }
        Err(Error::new(format!("{} has no cells to take fields from", book.name)).with_key("path"))
    }
}
