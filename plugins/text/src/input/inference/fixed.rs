//! The columns of a file of fixed width in characters.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::guessing::Subject;

use super::{Proposal, Top};
use crate::input::measuring;
use crate::input::options::LineLayout;

pub fn subjects(proposal: &mut Proposal, top: &Top) -> Result<Vec<Subject>> {
    if let Some(own) = measuring::measured(proposal.probe) {
        return Ok(own);
    }
    let (spec, text) = (proposal.spec()?, String::from_utf8_lossy(&top.text));
    if spec.lines.layout == LineLayout::FixedBytes && spec.encoding.is_utf8() && !text.is_ascii() {
        return Err(Error::new("columns that count bytes cannot be measured").with_help("give each field its `length`"));
    }
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let lines: Vec<Vec<char>> =
        lines.skip(spec.lines.header_lines.max(1) - 1).map(|line| line.chars().collect()).collect();
    let header = lines.first().filter(|_| spec.lines.header_lines > 0);
    let heading = |place: Range<usize>| header.into_iter().flatten().take(place.end).skip(place.start).collect();
    Ok(measuring::subjects(measuring::columns(&lines, &' '), "length", heading, &mut proposal.inference))
}
