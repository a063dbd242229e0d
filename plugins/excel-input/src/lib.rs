//! The step that reads workbooks.
//!
//! A [`workbook`] gives the [`cells`] of a sheet in blocks, whatever its format. [`table`] finds the header and the rows
//! in them, on a thread that [`reader`] keeps ahead of the run, and [`values`] converts those rows on any core.

mod blocks;
mod cells;
mod dates;
mod excel_input;
mod inference;
mod package;
mod reader;
mod rows;
mod shared_file;
mod table;
mod values;
mod workbook;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("excel-input").step::<excel_input::ExcelInput>()
}
