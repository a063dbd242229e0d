//! Opens a workbook by what it holds, whatever its name, and reads the cells of its sheets.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Ods, Reader, SheetType, SheetVisible, Sheets};
use calamine::{Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError};
use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::blocks::{self, Take};
use crate::package::{self, Kind, Unchecked};
use crate::shared_file::{Bytes, SharedFile};

/// An error that does not yet name its file.
pub type Trouble = Error;

pub fn unreadable(file: &str, mut trouble: Trouble) -> Error {
    trouble.message = format!("cannot read {file}: {}", trouble.message);
    trouble
}

pub fn damaged(cause: impl Display) -> Trouble {
    Error::new(format!("the workbook is damaged or incomplete ({cause})"))
}

pub fn encrypted() -> Trouble {
    Error::new("the workbook is encrypted").with_help("open it with its password, and save a copy that has none")
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Limits {
    /// The most text that a row may hold, in MiB, up to 256.
    #[schemars(range(min = 1, max = 256))]
    max_row_mib: u32,
    /// The most cells, empty ones included, that the sheets of an `.xls` or `.ods` may reach over. By default it is 4
    /// million, or one for each 4 bytes of the unpacked file if that is more.
    max_cells: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_row_mib: 16, max_cells: None }
    }
}

impl Limits {
    #[inline]
    pub fn check_row(self, bytes: usize) -> Result<(), Trouble> {
        let mib = self.max_row_mib.clamp(1, 256);
        if bytes <= (mib as usize) << 20 {
            return Ok(());
        }
        Err(Error::new(format!("a row holds more than {mib} MiB")).with_help("if that is right, raise `max-row-mib`"))
    }

    pub fn cells(self, unpacked: u64) -> u64 {
        self.max_cells.unwrap_or((unpacked / 4).max(4_000_000))
    }

    pub fn too_many_cells(most: u64) -> Trouble {
        Error::new(format!("its sheets reach over more than {most} cells"))
            .with_help("delete any stray cell far from the table, save it as .xlsx, or raise `max-cells`")
    }
}

pub struct SheetName {
    pub name: String,
    pub is_visible: bool,
}

pub struct Workbook {
    /// For messages.
    pub name: String,
    /// Those that have cells, unlike charts.
    pub sheets: Vec<SheetName>,
    /// Whoever reads rows for good must take and check these.
    pub unchecked: Option<Unchecked>,
    content: Sheets<Bytes>,
    limits: Limits,
}

impl Workbook {
    pub fn open(listed: &Listed, limits: Limits) -> Result<Self> {
        let (opened, name) = (listed.open()?, listed.name());
        let is_zip = opened.is_zip();
        if !is_zip && !opened.is_compound() {
            return Err(unreadable(&name, impostor(&opened.start)));
        }
        let file = SharedFile::new(opened.into_file()?).map_err(|cause| unreadable(&name, Error::new(cause)))?;
        let (kind, unchecked) = is_zip.then(|| package::inspect(&file, listed, limits)).transpose()?.unzip();
        let content = guarded(|| load(&file, kind, limits)).map_err(|trouble| unreadable(&name, trouble))?;
        let sheets = content.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets =
            sheets.map(|it| SheetName { name: it.name.clone(), is_visible: it.visible == SheetVisible::Visible });
        Ok(Self { name, sheets: sheets.collect(), unchecked, content, limits })
    }

    /// Gives `take` the rows of a sheet from the index `first` on, until it has had enough. The first block starts at the
    /// first row that is mentioned, and is long enough to look for a header in.
    pub fn read(&mut self, sheet: &str, first: u32, take: Take) -> Result<()> {
        blocks::read(&mut self.content, sheet, first, self.limits, take).map_err(|trouble| {
            let mut error = unreadable(&format!("the sheet `{sheet}` of {}", self.name), trouble);
            error.file = error.line.map(|_| self.name.clone());
            error
        })
    }
}

/// Says what a file is that is no workbook. Many programs export such files under the name `.xls`.
fn impostor(start: &[u8]) -> Trouble {
    let text = String::from_utf8_lossy(start).replace('\0', "").to_lowercase();
    let save = "open it in a spreadsheet program and save it as .xlsx";
    let (what, help) = match start {
        [] => return Error::new("the file is empty").with_help("`skip-empty-files` passes over such files"),
        [0x09, 0 | 2 | 4 | 8, ..] => ("a worksheet of Excel 4 or older", save),
        _ if text.contains("<workbook") || text.contains("<office:document") => ("a spreadsheet in plain XML", save),
        _ if text.contains("<html") || text.contains("<table") => ("an HTML page, not a workbook", save),
        [0xFF, 0xFE, ..] => ("text, not a workbook", "read it with `csv-input`"),
        _ if !start.contains(&0) => ("text, not a workbook", "read it with `csv-input`"),
        _ => ("not a workbook", "the step reads .xlsx, .xlsm, .xlsb, .xls and .ods"),
    };
    Error::new(format!("it is {what}")).with_help(help)
}

/// calamine trusts some of the lengths and offsets in a file, and panics where they are wrong.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Trouble>) -> Result<T, Trouble> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("its records contradict each other")))
}

/// Without a `kind` it is a compound file.
fn load(file: &SharedFile, kind: Option<Kind>, limits: Limits) -> Result<Sheets<Bytes>, Trouble> {
    match kind {
        Some(Kind::Xlsx) => Xlsx::new(file.bytes()).map(Sheets::Xlsx).map_err(damaged),
        Some(Kind::Xlsb) => Xlsb::new(file.bytes()).map(Sheets::Xlsb).map_err(damaged),
        Some(Kind::Ods) => Ods::new(file.bytes()).map(Sheets::Ods).map_err(damaged),
        None => {
            let (most, mut options) = (limits.cells(file.len), XlsOptions::default());
            options.max_cells = usize::try_from(most).unwrap_or(usize::MAX);
            match Xls::new_with_options(file.bytes(), options) {
                Ok(content) => Ok(Sheets::Xls(content)),
                Err(XlsError::Password) => Err(encrypted()),
                Err(XlsError::CellLimitExceeded { .. }) => Err(Limits::too_many_cells(most)),
                // An encrypted `.xlsx` is wrapped in a compound file.
                Err(_) if matches!(Xlsx::new(file.bytes()), Err(XlsxError::Password)) => Err(encrypted()),
                Err(cause) => Err(damaged(cause)),
            }
        }
    }
}
