//! The edits that both file formats offer.

use std::fs::File;

use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::address::Address;
use crate::style::Look;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileFormat {
    /// Excel 2007 and later.
    Xlsx,
    /// Excel 97 to 2003.
    Xls,
}

impl FileFormat {
    /// The rows and columns of a sheet.
    pub fn size(self) -> (u32, u32) {
        match self {
            Self::Xlsx => (1 << 20, 1 << 14),
            Self::Xls => (1 << 16, 1 << 8),
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Xlsx => ".xlsx",
            Self::Xls => ".xls",
        }
    }
}

/// What a cell holds. A date is a number under a date format.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Empty,
    Number(f64),
    Boolean(bool),
    Text(&'a str),
    Formula(&'a str),
}

/// The position of a cell format in the workbook's table of them.
pub type StyleId = u32;

/// The width of a column, in characters.
#[derive(Clone, Copy, Debug)]
pub enum Width {
    Exactly(f64),
    AtLeast(f64),
}

impl Width {
    pub fn given(self, present: Option<f64>) -> f64 {
        match self {
            Self::Exactly(width) => width,
            Self::AtLeast(width) => width.max(present.unwrap_or(0.0)),
        }
    }
}

/// A workbook in which sheets are arranged first, and one of them is then opened.
pub trait Workbook {
    fn sheet_names(&self) -> Vec<String>;

    /// Adds an empty sheet after the others.
    fn add_sheet(&mut self, name: &str) -> Result<()>;

    /// Makes a sheet empty, or a copy of another.
    fn reset_sheet(&mut self, sheet: usize, like: Option<usize>) -> Result<()>;

    fn rename_sheet(&mut self, sheet: usize, name: &str) -> Result<()>;

    fn hide_sheet(&mut self, sheet: usize);

    /// The sheet that shows when the workbook is opened.
    fn active_sheet(&mut self) -> Result<usize>;

    fn activate_sheet(&mut self, sheet: usize) -> Result<()>;

    /// Removes the stored results of formulas, where the format lets a formula have none.
    fn forget_results(&mut self) -> Result<()> {
        Ok(())
    }

    /// The style of a cell, if the sheet stores one there.
    fn style_at(&mut self, sheet: usize, address: Address) -> Result<Option<StyleId>>;

    /// `rows` is an empty file that the sheet may keep its rows in.
    fn open_sheet(self: Box<Self>, sheet: usize, rows: File) -> Result<Box<dyn OpenSheet>>;
}

/// A sheet that is written from top to bottom, and each row from left to right.
pub trait OpenSheet: Send {
    /// The rows down to the last that had a cell.
    fn rows_used(&self) -> u32;

    /// Whether dates count from 1904.
    fn is_1904(&self) -> bool;

    /// The style of a new cell in this column.
    fn column_style(&self, column: u32) -> StyleId;

    /// A style that is `base` changed by `look`.
    fn derive_style(&mut self, base: StyleId, look: &Look) -> Result<StyleId>;

    /// `height` is in points.
    fn start_row(&mut self, row: u32, height: Option<f64>) -> Result<()>;

    /// Removes a cell of the present row, and gives its style if there was one. It precedes each `put`.
    fn clear(&mut self, column: u32) -> Result<Option<StyleId>>;

    fn put(&mut self, column: u32, style: StyleId, cell: Cell) -> Result<()>;

    fn end_row(&mut self) -> Result<()>;

    fn set_width(&mut self, column: u32, width: Width) -> Result<()>;

    /// Locks the cells against edits, with no password.
    fn protect(&mut self) -> Result<()>;

    fn save(self: Box<Self>, to: &mut File) -> Result<()>;
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the workbook is damaged: {cause}"))
}

pub fn too_large(limit: u64) -> Error {
    Error::new(format!("the workbook, or a part of it, is larger than {} MiB", limit >> 20))
        .with_help("raise `max-workbook-mib` if the file is sound")
}

pub fn shares_its_formula(address: Address) -> Error {
    Error::new(format!("the cell {address} holds a formula that other cells share, and cannot be overwritten"))
        .with_help("clear those cells in the workbook, or write elsewhere")
}

pub fn cannot_copy(what: &str) -> Error {
    Error::new(format!("the template sheet has {what}, which cannot be copied"))
        .with_help("write into that sheet itself: name it in `sheet`, with `if-sheet-exists = \"overwrite\"`")
}

pub fn not_a_worksheet() -> Error {
    Error::new("the sheet is a chart or a macro, and has no cells")
}
