//! Reads the sample with the real reader, each column as text, and has the columns guessed at.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::{Error, Format, Output, Result, Source};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::guessing::{Subject, Visit, guess};

use super::Proposal;
use super::fields::name_of;
use crate::input::options::{BadValues, InputField};
use crate::input::reader::{Reader, Spec};

/// What one reading of the sample has met.
#[derive(Default)]
struct Reading {
    rows: u64,
    has_more: bool,
    rejected: u64,
    /// Where the first rejected row is, and why.
    first_rejected: Option<String>,
}

pub fn scan(proposal: &mut Proposal, subjects: Vec<Subject>, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
    let as_text = |Subject { field, is_declared }: &Subject| {
        let size = |key| field.get(key).and_then(|size| size.as_u64()?.try_into().ok());
        let format = Format { length: size("length"), ..Format::default() };
        let declared = DeclaredField { name: name_of(field).into(), format, ..DeclaredField::default() };
        (InputField { optional: *is_declared, ..declared.into() }, size("position"))
    };
    proposal.request.fields = subjects.iter().map(as_text).collect();
    proposal.request.reading.add.clear();
    let lines = &mut proposal.request.lines;
    // The one row more tells whether the sample is the whole.
    lines.limit = lines.limit.into_iter().chain(proposal.probe.rows.map(|rows| rows.saturating_add(1))).min();
    (lines.bad_values, lines.limit_counts_header) = (BadValues::Reject, false);

    let (mut inference, mut reading) = (std::mem::take(&mut proposal.inference), Reading::default());
    guess(subjects, &mut inference, |visit| {
        reading = read(proposal, visit, is_cancelled)?;
        Ok(())
    })?;
    (inference.rows, inference.is_whole) = (reading.rows, !reading.has_more);
    inference.remarks.extend(reading.first_rejected.map(|first| match reading.rejected {
        1 => format!("a run would reject {first}"),
        count => format!("a run would reject {count} of these rows, first {first}"),
    }));
    if proposal.files.len() > 1 {
        inference.findings.push(("Files".into(), proposal.files.len().to_string()));
    }
    proposal.inference = inference;
    Ok(())
}

fn read(proposal: &Proposal, visit: Visit, is_cancelled: &dyn Fn() -> bool) -> Result<Reading> {
    let spec = Spec { fields: proposal.request.read_fields()?, ..proposal.spec()? };
    let wanted = vec![true; spec.fields.len()];
    let (reader, mut reading) = (Reader::new(spec, proposal.files.clone(), wanted, |_| ()), Reading::default());
    for number in 0.. {
        let Some(split) = reader.split(number)? else { break };
        if is_cancelled() {
            return Err(Error::new("the scan was stopped"));
        }
        let mut out = Output::default();
        reader.read(split, &mut out)?;
        let place = |row: usize| match out.locator.as_ref().and_then(|lines| lines.locate(&[row as u32]).pop()) {
            Some(place) if proposal.files.len() > 1 => format!("line {} of {}", place.line, place.file),
            Some(place) => format!("line {}", place.line),
            None => "some line".into(),
        };
        let columns: Vec<_> = out.rows.iter().flat_map(|rows| rows.columns.iter().flatten()).collect();
        let given = columns.first().map_or(0, |column| column.len());
        let len = proposal.probe.rows.map_or(given, |most| (most - reading.rows).min(given as u64) as usize);
        (reading.rows, reading.has_more) = (reading.rows + len as u64, reading.has_more || len < given);

        // The values of a rejected row may stand in the wrong columns.
        let mut is_good = vec![true; len];
        for reject in out.rejects.iter().filter(|reject| reject.row < len) {
            reading.rejected += u64::from(std::mem::take(&mut is_good[reject.row]));
            reading.first_rejected.get_or_insert_with(|| format!("{}: {}", place(reject.row), reject.error.message));
        }
        for (index, column) in columns.into_iter().enumerate() {
            for (row, text) in column.as_string_view().iter().take(len).enumerate().filter(|(row, _)| is_good[*row]) {
                visit(index, text.unwrap_or_default(), &|| place(row));
            }
        }
    }
    Ok(reading)
}
