//! Where a task starts that reads a part of a file.
//!
//! As a split does, a task owns the rows that end in its bytes, and guesses where the first of them starts. It tells the
//! engine of that guess and of where it has left off, and is run again if the task before it has left off elsewhere.

use std::fs::File;
use std::sync::Arc;

use samovar_plugin_api::spread::{Seam, Told};
use samovar_plugin_api::{Error, Result};
use samovar_reading::{Cut, Listed, Within};
use samovar_toolkit::encoding::Encoding;

use super::blocks::read_at;
use super::{OpenFile, Spec, heading_of};
use crate::input::filter::Action;
use crate::scan;

/// How far back the start of a row is sought.
const LOOK_BACK: u64 = 1 << 20;

/// Whether tasks can share the file. They cannot if a line's fate depends on lines far from it.
pub fn cut(spec: &Spec, file: &Listed) -> Cut {
    let stops = spec.lines.filters.iter().any(|filter| filter.action == Action::Stop);
    let is_plain = |opened: samovar_reading::Opened| {
        let encoding = Encoding::from_bom(&opened.start).map_or(spec.encoding.clone(), |(encoding, _)| encoding);
        opened.ordinary.is_some() && encoding.is_ascii_compatible()
    };
    let is_even = cfg!(unix) && !stops && spec.lines.footer_lines == 0 && spec.unfolding.is_none();
    if is_even && file.open_texts().next().is_some_and(|first| first.is_ok_and(is_plain)) {
        Cut::ByGuess
    } else {
        Cut::Never
    }
}

/// Where to start reading, in a file whose text starts at `top`. Further down, `file` is given its heading.
pub fn start(spec: &Spec, file: &OpenFile, handle: &File, within: &Within, top: u64) -> Result<Seam> {
    let at_top = Seam { offset: top, lines: 0 };
    if within.bytes.start == 0 || within.seam.is_some_and(|seam| seam.offset == top) {
        return Ok(at_top);
    }
    let mut whole = Listed::clone(&file.listed);
    whole.within = None;
    let heading =
        heading_of(spec, whole)?.ok_or_else(|| Error::io("read", &file.listed.path, &samovar_reading::cut_short()))?;
    let seam = match within.seam {
        Some(seam) => seam,
        None => {
            let from = within.bytes.start.saturating_sub(LOOK_BACK).max(top);
            let before = read_at(handle, from..within.bytes.start.max(from));
            let before = before.map_err(|cause| Error::io("read", &file.listed.path, &cause))?;
            let offset = from + scan::guess_last_record(&heading.scanned, &before).unwrap_or(0) as u64;
            file.listed.tell(Told::Began(offset));
            Seam { offset, lines: 0 }
        }
    };
    if seam.offset > top {
        file.heading.get_or_init(|| Arc::new(heading));
    }
    Ok(seam)
}

/// Tells where the next task goes on. `rest` is the decoded text that this one leaves, up to the offset `end`.
pub fn leave_off(file: &OpenFile, encoding: &Encoding, end: u64, rest: &[u8], lines: u64) {
    // Any other encoding that can be cut has one byte a character.
    let bytes = rest.iter().filter(|byte| encoding.is_utf8() || **byte & 0xC0 != 0x80).count();
    file.listed.tell(Told::Ended(Seam { offset: end - bytes as u64, lines }));
}
