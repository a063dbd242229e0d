//! Files over SFTP. A `login` gives a `session`, and `host_key` sees to it that the server is the one that was meant.

mod afterwards;
pub mod get;
mod host_key;
mod login;
pub mod put;
pub mod put_step;
mod session;

use samovar_expr::Pattern;
use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Result, Template};
use samovar_toolkit::result_rows;

use crate::given::filled_if_any;

/// Whether a name matches `pattern`, if there is one.
fn matcher(turn: &Turn, pattern: &Option<Template>) -> Result<impl Fn(&str) -> Result<bool> + use<>> {
    let pattern = filled_if_any(&**turn.host(), pattern)?.as_deref().map(Pattern::whole).transpose();
    let help = r"write `.*\.txt` for all names that end in `.txt`";
    let pattern = pattern.map_err(|error| error.with_key("pattern").with_help(help))?;
    Ok(move |name: &str| pattern.as_ref().map_or(Ok(true), |pattern| pattern.is_match(name)))
}

/// The first field of each of the result's rows, where that is not null.
fn first_values(turn: &Turn) -> Result<Vec<String>> {
    let rows = &turn.outcome.rows;
    let count = if rows.fields.is_empty() { 0 } else { rows.batch.len };
    let texts = (0..count).map(|row| result_rows::text(rows, row, 0));
    texts.filter(|text| !text.as_ref().is_ok_and(String::is_empty)).collect()
}
