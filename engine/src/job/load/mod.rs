//! Reads a job's file, TOML or Kettle's XML, into the one model.

pub(crate) mod kettle;
pub(crate) mod toml;

use super::model::Job;
use crate::Document;
use crate::load::Heading;

/// A job with the file that it came from.
#[derive(Clone, Debug)]
pub struct LoadedJob {
    pub job: Job,
    pub document: Document,
    /// What the file holds that the model does not, none of which would have run.
    pub left_out: Vec<String>,
}

impl LoadedJob {
    pub fn heading(&self) -> Heading<'_> {
        Heading { header: &self.job.header, document: &self.document }
    }

    pub fn name(&self) -> String {
        self.heading().name()
    }
}
