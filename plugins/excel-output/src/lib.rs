//! The step that writes workbooks.
//!
//! Every write is an edit: a new file is a blank workbook with a sheet added. `xlsx` and `xls` each keep what they do
//! not understand as it is, and offer the same few edits, which are those of `workbook::Workbook`.

mod address;
mod cells;
mod kettle;
mod masks;
mod placement;
mod sheet;
mod step;
mod style;
#[cfg(test)]
mod tests;
mod workbook;
mod writer;
mod xls;
mod xlsx;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("excel-output").step::<step::ExcelOutput>()
}
