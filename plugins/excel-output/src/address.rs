//! The names of cells and sheets.

use samovar_plugin_api::{Error, Result};
pub use samovar_toolkit::sheets::{Address, push_letters};

/// A cell such as `B3` or `'Style sheet'!B3`.
#[derive(Clone, Debug)]
pub struct Reference {
    pub sheet: Option<String>,
    pub address: Address,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
        let (sheet, cell) = text.rsplit_once('!').map_or((None, text), |(sheet, cell)| (Some(sheet), cell));
        let sheet = sheet.map(|name| name.trim_matches('\'').replace("''", "'"));
        Ok(Self { sheet, address: Address::parse(cell)? })
    }
}

/// Excel does not open a workbook that breaks these rules.
pub fn check_sheet_name(name: &str) -> Result<()> {
    let fault = if !(1..=31).contains(&name.encode_utf16().count()) {
        "the name of a sheet must have from 1 to 31 characters"
    } else if name.contains(|c: char| c.is_control() || r"\/?*[]:".contains(c)) {
        r"the name of a sheet cannot hold a control character or any of \ / ? * [ ] :"
    } else if name.starts_with('\'') || name.ends_with('\'') {
        "the name of a sheet cannot start or end with an apostrophe"
    } else {
        return Ok(());
    };
    Err(Error::new(fault).with_value(name))
}
