//! Which workbook is edited, which of its sheets, and from which row.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Host, Planner, Result, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::address::{Address, check_sheet_name};
use crate::workbook::{FileFormat, Workbook, too_large};
use crate::{xls, xlsx};

/// Where in a workbook the rows go.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Placement {
    /// The name of the sheet. Without it, the workbook's first sheet, or a new `Sheet1`.
    pub sheet: Option<Template>,
    /// The cell at which the header, or else the first row, starts.
    pub start_cell: Template,
    /// What to do if the file is there already.
    pub if_file_exists: IfFileExists,
    /// What to do if the sheet is there already. Without it, a template's is overwritten and any other replaced.
    pub if_sheet_exists: Option<IfSheetExists>,
    /// On a sheet that the file already had, start this many rows further down, or up if it is negative.
    pub row_offset: i32,
    /// Whether to write the header on a sheet that the file already had. Without it, only appending leaves it out.
    pub repeat_header: Option<bool>,
    /// Fail if the sheet has cells in or below the first row that would be written.
    pub guard_rows: bool,
    /// A workbook of the same format, of which a new file starts as a copy.
    #[schemars(extend("format" = "path"))]
    pub template: Option<Template>,
    /// Start below the last row of the template's sheet.
    pub below_template: bool,
    /// A sheet of the workbook, of which a new or replaced sheet starts as a copy.
    pub template_sheet: Option<Template>,
    /// Hide that sheet once it is copied.
    pub hide_template_sheet: bool,
    /// Write to the workbook's first or last sheet whatever it is called, and rename it to `sheet`.
    pub take_sheet: Option<End>,
    /// Make it the sheet that shows when the workbook is opened.
    pub activate: bool,
    /// When a sheet of an `.xlsx` is changed, remove the stored results of all formulas, which may be out of date.
    pub forget_results: bool,
    /// The largest existing workbook to open, and the largest part of it to unpack, in MiB.
    pub max_workbook_mib: u32,
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            sheet: None,
            start_cell: "A1".into(),
            if_file_exists: IfFileExists::Replace,
            if_sheet_exists: None,
            row_offset: 0,
            repeat_header: None,
            guard_rows: false,
            template: None,
            below_template: false,
            template_sheet: None,
            hide_template_sheet: false,
            take_sheet: None,
            activate: false,
            forget_results: true,
            max_workbook_mib: 1024,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IfFileExists {
    /// Write a new workbook.
    Replace,
    /// Change one sheet, and keep all else.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IfSheetExists {
    /// Put a new sheet in its place.
    Replace,
    /// Write over its cells from `start-cell`, and keep the others.
    Overwrite,
    /// Write below its last row.
    Append,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    First,
    Last,
}

/// Where a workbook or a sheet comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Blank,
    Template,
    /// The file that is written.
    Target,
}

/// A [`Placement`] with its variables filled in.
pub struct Place {
    options: Placement,
    sheet: Option<String>,
    template_sheet: Option<String>,
    pub template: Option<PathBuf>,
    pub start: Address,
    pub format: FileFormat,
}

impl Placement {
    pub fn plan(self, format: FileFormat, planner: &Planner) -> Result<Place> {
        let text = |option: &Option<Template>| option.as_ref().map(|text| planner.text(text)).transpose();
        let sheet = text(&self.sheet)?;
        sheet.as_deref().map_or(Ok(()), check_sheet_name).map_err(|error| error.with_key("sheet"))?;
        let start = Address::parse(&planner.text(&self.start_cell)?).map_err(|error| error.with_key("start-cell"))?;
        let template = self.template.as_ref().map(|path| planner.path(path)).transpose()?;
        Ok(Place { sheet, template_sheet: text(&self.template_sheet)?, template, start, format, options: self })
    }
}

impl Place {
    /// The workbook from which `target` starts. It is read whole, so that the file can be written over.
    pub fn workbook(&self, host: &dyn Host, target: &Path) -> Result<(Box<dyn Workbook>, Origin)> {
        let updates = self.options.if_file_exists == IfFileExists::Update && target != Path::new("-");
        let has_content = |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
        let (origin, bytes) = match (updates.then(|| host.readable(target)).filter(has_content), &self.template) {
            (Some(path), _) => (Origin::Target, Some(self.read(&path, target)?)),
            (None, Some(path)) => (Origin::Template, Some(self.read(&host.readable(path), path)?)),
            (None, None) => (Origin::Blank, None),
        };
        let workbook: Box<dyn Workbook> = match self.format {
            FileFormat::Xlsx => Box::new(xlsx::Book::open(bytes, target, self.limit())?),
            FileFormat::Xls => Box::new(xls::Book::open(bytes)?),
        };
        Ok((workbook, origin))
    }

    fn limit(&self) -> u64 {
        u64::from(self.options.max_workbook_mib) << 20
    }

    fn read(&self, path: &Path, named: &Path) -> Result<Vec<u8>> {
        let failed = |cause| Error::io("read", named, &cause);
        let mut file = File::open(path).map_err(failed)?;
        if file.metadata().map_err(failed)?.len() > self.limit() {
            return Err(too_large(self.limit()));
        }
        let mut bytes = Vec::new();
        file.by_ref().take(4).read_to_end(&mut bytes).map_err(failed)?;
        let signature: &[u8] = if self.format == FileFormat::Xls { b"\xD0\xCF\x11\xE0" } else { b"PK\x03\x04" };
        if bytes != signature {
            let message = format!("{} is not an {} workbook", named.display(), self.format.extension());
            return Err(Error::new(message).with_help("save it in that format, with no password"));
        }
        file.take(self.limit()).read_to_end(&mut bytes).map_err(failed)?;
        Ok(bytes)
    }

    /// Finds or makes the sheet, and says where its cells come from.
    pub fn sheet(&self, book: &mut dyn Workbook, origin: Origin) -> Result<(usize, Origin)> {
        let names = book.sheet_names();
        let found = match (self.options.take_sheet, &self.sheet) {
            (Some(End::Last), _) => names.len().checked_sub(1),
            (None, Some(name)) => position(&names, name),
            _ => (!names.is_empty()).then_some(0),
        };
        let sheet = found.unwrap_or(names.len());
        match (found, &self.sheet) {
            (None, name) => book.add_sheet(name.as_deref().unwrap_or("Sheet1"))?,
            (Some(_), Some(name)) => match position(&names, name) {
                None => book.rename_sheet(sheet, name)?,
                Some(named) if named == sheet => {}
                Some(_) => return Err(Error::new("another sheet has this name already").with_value(name)),
            },
            (Some(_), None) => {}
        }
        let mut activate = self.options.activate;
        let origin = if found.is_some() && self.if_sheet_exists(origin) != IfSheetExists::Replace {
            origin
        } else if let Some(name) = &self.template_sheet {
            let template = find_sheet(&names, name)?;
            if template != sheet {
                book.reset_sheet(sheet, Some(template))?;
                if self.options.hide_template_sheet {
                    book.hide_sheet(template);
                    activate |= book.active_sheet()? == template;
                }
            }
            Origin::Template
        } else {
            book.reset_sheet(sheet, None)?;
            Origin::Blank
        };
        // No formula refers to a sheet that is new and empty.
        if self.options.forget_results && (found.is_some() || origin == Origin::Template) {
            book.forget_results()?;
        }
        if activate || names.is_empty() {
            book.activate_sheet(sheet)?;
        }
        Ok((sheet, origin))
    }

    fn if_sheet_exists(&self, origin: Origin) -> IfSheetExists {
        let usual = if origin == Origin::Template { IfSheetExists::Overwrite } else { IfSheetExists::Replace };
        self.options.if_sheet_exists.unwrap_or(usual)
    }

    /// The first row to write on a sheet that has `used` rows, and whether a header belongs there.
    pub fn first_row(&self, origin: Origin, used: u32) -> Result<(u32, bool)> {
        let options = &self.options;
        let (below, offset) = match origin {
            Origin::Target => (self.if_sheet_exists(origin) == IfSheetExists::Append, options.row_offset),
            Origin::Template | Origin::Blank => (options.below_template, 0),
        };
        let below = below && used > 0;
        let row = if below { used } else { self.start.row }.checked_add_signed(offset);
        let row = row.ok_or_else(|| Error::new("`row-offset` leads above the first row of the sheet"))?;
        if options.guard_rows && row < used {
            let error = Error::new(format!("the sheet has cells down to row {used}, and rows cannot be moved down"));
            return Err(error.with_help("start below them, or overwrite them (`guard-rows = false`)"));
        }
        Ok((row, origin != Origin::Target || options.repeat_header.unwrap_or(!below)))
    }
}

/// Names of sheets match in any letter case.
fn position(names: &[String], name: &str) -> Option<usize> {
    names.iter().position(|other| other.to_lowercase() == name.to_lowercase())
}

pub fn find_sheet(names: &[String], name: &str) -> Result<usize> {
    let missing = || Error::new(format!("the workbook has no sheet `{name}`"));
    position(names, name).ok_or_else(|| missing().suggesting(name, "sheets", names.iter().map(String::as_str)))
}
