//! Proposes columns of fixed width: those that the user has measured, or else those that spaces set apart.

use std::io::Read;
use std::ops::Range;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::{Error, Result};
use samovar_reading::inference::{declared, named};
use samovar_reading::{Decoded, Opened};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::guessing::Subject;

use crate::scan::{self, is_break};

const TOP_BYTES: u64 = 128 << 10;

/// The user's fields, if there are any. Those with no type are to be guessed at.
pub fn measured(probe: &Probe) -> Option<Vec<Subject>> {
    let own = declared(probe).into_iter().map(|field| Subject { is_declared: field.contains_key("type"), field });
    Some(own.collect::<Vec<_>>()).filter(|own| !own.is_empty())
}

/// The columns of lines of characters or bytes. Each starts after a place where all lines have a space.
pub fn columns<T: PartialEq>(lines: &[impl AsRef<[T]>], space: &T) -> Vec<Range<usize>> {
    let mut is_gap = Vec::new();
    for line in lines.iter().map(AsRef::as_ref) {
        is_gap.resize(is_gap.len().max(line.len()), true);
        is_gap.iter_mut().zip(line).for_each(|(is_gap, unit)| *is_gap &= unit == space);
    }
    let mut starts: Vec<usize> = (0..is_gap.len()).filter(|&at| !is_gap[at] && (at == 0 || is_gap[at - 1])).collect();
    starts.iter_mut().take(1).for_each(|first| *first = 0);
    let ends = starts.iter().copied().skip(1).chain([is_gap.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

/// A field for each column, with its width under `key`.
pub fn subjects(
    columns: Vec<Range<usize>>,
    key: &str,
    heading: impl Fn(Range<usize>) -> String,
    inference: &mut Inference,
) -> Vec<Subject> {
    inference
        .remarks
        .push(format!("the columns are cut where all lines at the top have a space, so check each `{key}`"));
    let subject = |(column, place): (usize, Range<usize>)| {
        let name = heading(place.clone());
        let mut field =
            named(&if name.trim().is_empty() { format!("column_{}", column + 1) } else { name.trim().into() });
        field.extend([(key.into(), place.len().into()), ("trim".into(), "both".into())]);
        Subject { field, is_declared: false }
    };
    columns.into_iter().enumerate().map(subject).collect()
}

/// The fields of `fixed-input`.
pub fn in_bytes(
    probe: &Probe,
    opened: Opened,
    encoding: &Encoding,
    mut has_header: bool,
    inference: &mut Inference,
) -> Result<Vec<Subject>> {
    if let Some(own) = measured(probe) {
        return Ok(own);
    }
    let mut top = Vec::new();
    let read = Decoded::new(opened, &Encoding::UTF_8).take(TOP_BYTES).read_to_end(&mut top);
    let is_whole = read.map_err(|cause| Decoded::fault(&cause))? < TOP_BYTES as usize;
    let top = if is_whole { &top } else { &top[..scan::whole_lines(&top)] };
    let lines: Vec<&[u8]> = top.split(|&byte| is_break(byte)).filter(|line| !line.is_empty()).collect();
    let [first, _, ..] = lines[..] else {
        return Err(Error::new("records with no line ends cannot be measured").with_help("give each field its `width`"));
    };
    let starts_with_digit = |word: &[u8]| word.first().is_some_and(u8::is_ascii_digit);
    if !probe.is_set("header") && first.split(|&byte| byte == b' ').any(starts_with_digit) {
        has_header = false;
        inference.options.insert("header".into(), false.into());
    }
    let heading = |place: Range<usize>| {
        let name = first.get(place.start..place.end.min(first.len())).filter(|_| has_header);
        encoding.decode(name.unwrap_or_default()).unwrap_or_default().into_owned()
    };
    Ok(subjects(columns(&lines, &b' '), "width", heading, inference))
}
