//! Lays a table out on one sheet: its titles, its rows, their styles and the widths of the columns.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use samovar_plugin_api::{Error, Host, Result};

use crate::address::Reference;
use crate::cells::Reader;
use crate::placement::{Origin, Place, find_sheet};
use crate::style::Look;
use crate::workbook::{Cell, OpenSheet, StyleId, Width};

/// What a step writes to each of its files.
pub struct Table {
    pub place: Place,
    pub columns: Vec<TableColumn>,
    pub header: bool,
    pub footer: bool,
    pub header_height: Option<f64>,
    pub keep_styles: bool,
    pub fit_columns: Option<bool>,
    pub protect: bool,
}

pub struct TableColumn {
    pub reader: Reader,
    pub title: String,
    pub width: Option<f64>,
    /// By [`Role`].
    pub dresses: [Dress; 2],
}

/// The style that the options ask for: a change to that of the cell `like`.
pub struct Dress {
    pub look: Look,
    pub like: Option<Reference>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Title,
    Value,
}

/// The styles that the workbook has been given for one [`Dress`].
#[derive(Default)]
struct Styles {
    like: Option<StyleId>,
    /// By the style that the cell had, if it was there.
    derived: BTreeMap<Option<StyleId>, StyleId>,
}

#[derive(Default)]
struct Written {
    styles: [Styles; 2],
    widest_text: usize,
    largest_number: Option<f64>,
}

pub struct Sheet {
    open: Box<dyn OpenSheet>,
    row: u32,
    fits_columns: bool,
    columns: Vec<Written>,
}

impl Sheet {
    /// Opens the sheet in the workbook that `target` starts from, and writes the header.
    pub fn begin(table: &Table, host: &dyn Host, target: &Path) -> Result<Self> {
        let (mut book, origin) = table.place.workbook(host, target)?;
        let (index, origin) = table.place.sheet(&mut *book, origin)?;
        let names = book.sheet_names();
        let mut columns = Vec::new();
        for column in &table.columns {
            let mut written = Written::default();
            for (dress, styles) in column.dresses.iter().zip(&mut written.styles) {
                if let Some(Reference { sheet, address }) = &dress.like {
                    let sheet = sheet.as_deref().map_or(Ok(index), |name| find_sheet(&names, name))?;
                    styles.like = book.style_at(sheet, *address)?;
                }
            }
            columns.push(written);
        }
        let open = book.open_sheet(index, temporary_file(host)?)?;
        let (row, takes_header) = table.place.first_row(origin, open.rows_used())?;
        let mut sheet = Self { open, row, fits_columns: table.fit_columns.unwrap_or(origin == Origin::Blank), columns };
        if table.header && takes_header {
            sheet.titles(table, table.header_height)?;
        }
        Ok(sheet)
    }

    pub fn is_1904(&self) -> bool {
        self.open.is_1904()
    }

    fn titles(&mut self, table: &Table, height: Option<f64>) -> Result<()> {
        self.start_row(table, height)?;
        for (index, column) in table.columns.iter().enumerate() {
            self.put(table, index, Role::Title, Cell::Text(&column.title))?;
        }
        self.end_row()
    }

    pub fn start_row(&mut self, table: &Table, height: Option<f64>) -> Result<()> {
        let format = table.place.format;
        let rows = format.size().0;
        if self.row >= rows {
            let error = Error::new(format!("an {} sheet holds no more than {rows} rows", format.extension()));
            return Err(error.with_help("split the rows with `rows-per-file`, or write another format"));
        }
        self.open.start_row(self.row, height)
    }

    pub fn put(&mut self, table: &Table, index: usize, role: Role, cell: Cell) -> Result<()> {
        let (column, written) = (table.place.start.column + index as u32, &mut self.columns[index]);
        let present = self.open.clear(column)?;
        let styles = &mut written.styles[role as usize];
        let style = match styles.derived.get(&present) {
            Some(style) => *style,
            None => {
                let TableColumn { dresses, reader, .. } = &table.columns[index];
                let look = &dresses[role as usize].look;
                let style = if let Some(kept) = present.filter(|_| table.keep_styles) {
                    let fallback = look.format_over(true).filter(|_| reader.kind().is_instant()).map(str::to_owned);
                    self.open.derive_style(kept, &Look { fallback, ..Look::default() })?
                } else {
                    let base = styles.like.or(present).unwrap_or_else(|| self.open.column_style(column));
                    self.open.derive_style(base, look)?
                };
                *styles.derived.entry(present).or_insert(style)
            }
        };
        match cell {
            Cell::Text(text) if text.len() > written.widest_text => {
                written.widest_text = text.lines().map(columns_of).fold(written.widest_text, usize::max);
            }
            Cell::Number(number) => {
                written.largest_number = Some(written.largest_number.unwrap_or(0.0).max(number.abs()));
            }
            _ => {}
        }
        self.open.put(column, style, cell)
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.row += 1;
        self.open.end_row()
    }

    /// Writes the footer, and gives the workbook as a temporary file.
    pub fn finish(mut self, table: &Table, host: &dyn Host) -> Result<File> {
        if table.footer {
            self.titles(table, None)?;
        }
        for ((column, written), position) in table.columns.iter().zip(&self.columns).zip(table.place.start.column..) {
            let fitted = self.fits_columns.then(|| Width::AtLeast(written.width(column)));
            if let Some(width) = column.width.map(Width::Exactly).or(fitted) {
                self.open.set_width(position, width)?;
            }
        }
        if table.protect {
            self.open.protect()?;
        }
        let mut file = temporary_file(host)?;
        self.open.save(&mut file)?;
        Ok(file)
    }
}

impl Written {
    /// An estimate, as the true width depends on the font. It errs on the wide side, for a number that does not fit
    /// shows as `###`.
    fn width(&self, column: &TableColumn) -> f64 {
        const USUAL: usize = 8;
        const WIDEST: usize = 80;
        let format = column.dresses[Role::Value as usize].look.format_over(true).unwrap_or("0.00");
        let format = format.split(';').next().unwrap_or(format);
        let number = self.largest_number.map_or(0, |largest| {
            if column.reader.kind().is_instant() {
                return format.len() + 5 * (format.matches("mmmm").count() + format.matches("dddd").count());
            }
            let digits = (largest.max(1.0).log10() as usize + 1).min(20);
            let around = format.trim_start_matches(['#', '0', ',']).len();
            digits + if format.contains(',') { digits / 3 } else { 0 } + around + 1
        });
        (self.widest_text.max(number).clamp(USUAL, WIDEST) + 2) as f64
    }
}

/// East Asian characters are twice as wide as others.
fn columns_of(line: &str) -> usize {
    line.chars().map(|character| if character >= '\u{2E80}' { 2 } else { 1 }).sum()
}

/// It has no name, so it is freed when it is dropped.
fn temporary_file(host: &dyn Host) -> Result<File> {
    let path = host.temporary_path()?;
    let file = File::options().read(true).write(true).create_new(true).open(&path);
    file.and_then(|file| std::fs::remove_file(&path).map(|()| file)).map_err(|cause| Error::io("create", &path, &cause))
}
