//! The columns of a file of fixed width: those that the user has measured, or else those that spaces set apart.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::guessing::Subject;

use super::{Proposal, Top};
use crate::input::options::LineLayout;
use samovar_reading::inference::{declared, named};

pub fn subjects(proposal: &mut Proposal, top: &Top) -> Result<Vec<Subject>> {
    let own = declared(proposal.probe);
    if !own.is_empty() {
        return Ok(own.into_iter().map(|field| Subject { is_declared: field.contains_key("type"), field }).collect());
    }
    let (spec, text) = (proposal.spec()?, String::from_utf8_lossy(&top.text));
    if spec.lines.layout == LineLayout::FixedBytes && spec.encoding.is_utf8() && !text.is_ascii() {
        return Err(Error::new("columns that count bytes cannot be measured").with_help("give each field its `length`"));
    }
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let lines: Vec<Vec<char>> =
        lines.skip(spec.lines.header_lines.max(1) - 1).map(|line| line.chars().collect()).collect();
    let width = lines.iter().map(Vec::len).max().unwrap_or(0);
    let is_gap: Vec<bool> =
        (0..width).map(|at| lines.iter().all(|line| line.get(at).is_none_or(|&c| c == ' '))).collect();
    let mut starts: Vec<usize> = (0..width).filter(|&at| !is_gap[at] && (at == 0 || is_gap[at - 1])).collect();
    starts.iter_mut().take(1).for_each(|first| *first = 0);
    let header = lines.first().filter(|_| spec.lines.header_lines > 0);
    let subject = |(column, (&start, end)): (usize, (&usize, usize))| {
        let name: String = header.into_iter().flatten().take(end).skip(start).collect();
        let mut field =
            named(&if name.trim().is_empty() { format!("column_{}", column + 1) } else { name.trim().into() });
        field.extend([("length".into(), (end - start).into()), ("trim".into(), "both".into())]);
        Subject { field, is_declared: false }
    };
    let remark = "the columns are cut where all lines at the top have a space, so check each `length`";
    proposal.inference.remarks.push(remark.into());
    Ok(starts.iter().zip(starts.iter().copied().skip(1).chain([width])).enumerate().map(subject).collect())
}
