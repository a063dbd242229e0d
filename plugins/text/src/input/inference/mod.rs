//! Proposes the options of a text input from a look at its file.
//!
//! The top of the first file settles the [`encoding`], the [`dialect`] and the [`header`]. The real reader then reads
//! the [`sample`] under those options, so that what is proposed has been seen to work.

mod dialect;
mod encoding;
mod fields;
mod fixed;
mod header;
mod sample;

#[cfg(test)]
mod tests;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::{Error, Planner, Result, Template};
use samovar_reading::Listed;
use serde_json::Value;

use super::plan::Request;
use super::reader::{Spec, top};
use crate::scan;

/// The top of a file has at least this many bytes and lines.
const TOP_BYTES: usize = 128 << 10;
const TOP_LINES: u64 = 50;

/// The options so far, both as the reader needs them and as changes to the user's.
struct Proposal<'a> {
    probe: &'a Probe,
    fill: &'a dyn Fn(&Template) -> Result<String>,
    request: Request,
    files: Vec<Listed>,
    inference: Inference,
}

/// The first whole lines of a file.
struct Top {
    text: Vec<u8>,
    is_whole: bool,
}

impl Request {
    /// `longer_headers` is the type of step to turn to if this one has no `header-lines`, and the file needs them.
    pub fn infer(self, probe: &Probe, planner: &Planner, longer_headers: Option<&str>) -> Result<Inference> {
        let files = self.reading.files.to_sample(planner)?;
        let fill = |template: &Template| planner.text(template);
        let request = self.under_default_encoding(planner);
        let proposal = Proposal { probe, fill: &fill, request, files, inference: Inference::default() };
        let mut inference = proposal.complete(&|| planner.host().cancelled())?;
        if inference.options.contains_key("header-lines") {
            inference.better_type = longer_headers.map(str::to_owned);
        }
        Ok(inference)
    }
}

impl Proposal<'_> {
    fn complete(mut self, is_cancelled: &dyn Fn() -> bool) -> Result<Inference> {
        let top = encoding::settle(&mut self)?;
        if top.text.trim_ascii().is_empty() {
            return Err(Error::new(format!("{} is empty", self.files[0].path.display())));
        }
        let subjects = if self.request.lines.layout.is_fixed() {
            fixed::subjects(&mut self, &top)?
        } else {
            let cut = dialect::settle(&mut self, &top)?;
            let names = header::settle(&mut self, &top, &cut)?;
            fields::subjects(&mut self, names)
        };
        sample::scan(&mut self, subjects, is_cancelled)?;
        Ok(self.inference)
    }

    fn spec(&self) -> Result<Spec> {
        self.request.spec(self.fill)
    }

    fn top(&self) -> Result<Top> {
        let (mut text, mut lines) = (Vec::new(), 0);
        let spec = self.spec()?;
        let is_whole = top::lines(&spec, self.files[0].clone(), |more| {
            text.extend_from_slice(more);
            lines += scan::count_lines(more);
            text.len() < TOP_BYTES || (lines < TOP_LINES && text.len() < spec.max_row)
        })?;
        Ok(Top { text, is_whole })
    }

    /// The place of a line of the first file.
    fn blame(&self, error: Error) -> Error {
        let line = error.line.unwrap_or(1);
        error.with_place(self.files[0].path.display().to_string(), line)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.inference.options.insert(key.into(), value.into());
    }

    fn found(&mut self, label: &str, text: impl Into<String>) {
        self.inference.findings.push((label.into(), text.into()));
    }
}
