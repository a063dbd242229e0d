//! The start of a file as text, for what looks at a file without reading rows.

use std::sync::Arc;

use samovar_plugin_api::Result;
use samovar_reading::Listed;

use super::heading::Heading;
use super::{Spec, blocks, frame};
use crate::scan;

/// Calls `take` with the whole lines of each block of the first file or entry, decoded unless `spec` says UTF-8, until
/// that gives `false`. The result is whether the file has ended.
pub fn lines(spec: &Spec, listed: Listed, mut take: impl FnMut(&[u8]) -> bool) -> Result<bool> {
    let (mut text, mut line) = (Vec::new(), 1);
    for block in blocks::of(spec, listed) {
        let file = Arc::clone(&block.file);
        let loaded = block.load()?;
        text.extend_from_slice(&loaded.text[loaded.lead..]);
        let whole = if loaded.is_last { text.len() } else { scan::whole_lines(&text) };
        if !take(&text[..whole]) || loaded.is_last {
            return Ok(loaded.is_last);
        }
        line += scan::count_lines(&text[..whole]);
        text.drain(..whole);
        if let Some(error) = loaded.fault.or_else(|| (text.len() > spec.max_row).then(|| frame::too_long(spec.max_row)))
        {
            return Err(error.with_place(&file.name, line));
        }
    }
    Ok(true)
}

/// The names that a reader finds in `top`, and the offset of its first row.
pub fn header(spec: &Spec, top: &[u8]) -> Result<(Vec<String>, usize)> {
    Ok(Heading::read(spec, top, true)?.map(|heading| (heading.names, heading.end)).unwrap_or_default())
}
