//! Reads the sample with the real reader, each column as text, and has the columns guessed at.

use std::collections::HashMap;

use samovar_plugin_api::{Format, Result};
use samovar_reading::inference::{Sample, name_of};
use samovar_reading::{BadValues, InputField};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::guessing::Subject;

use super::Proposal;
use crate::input::reader::Reader;

pub fn scan(proposal: &mut Proposal, subjects: Vec<Subject>, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
    let as_text = |Subject { field, is_declared }: &Subject| {
        let size = |key| field.get(key).and_then(|size| size.as_u64()?.try_into().ok());
        let format = Format { length: size("length"), ..Format::default() };
        let declared = DeclaredField { name: name_of(field).into(), format, ..DeclaredField::default() };
        (InputField { optional: *is_declared, ..declared.into() }, size("position"))
    };
    proposal.request.fields = subjects.iter().map(as_text).collect();
    let sample = Sample { files: &proposal.files, rows: proposal.probe.rows, is_cancelled };
    let lines = &mut proposal.request.lines;
    lines.taking.limit = lines.taking.limit.into_iter().chain(sample.limit()).min();
    (lines.taking.bad_values, lines.limit_counts_header) = (BadValues::Reject, false);

    let (mut inference, wanted) = (std::mem::take(&mut proposal.inference), vec![true; subjects.len()]);
    let reader =
        || Ok(Reader::new(proposal.request.with_fields(proposal.spec()?)?, proposal.files.clone(), wanted.clone()));
    sample.scan(subjects, &HashMap::new(), reader, &mut inference)?;
    proposal.inference = inference;
    Ok(())
}
