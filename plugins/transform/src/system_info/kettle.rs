//! Kettle's names for the facts.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

use super::{Fact, Info, Period};

const FACTS: [(&str, Fact); 42] = [
    ("system date (variable)", Fact::Clock),
    ("system date (fixed)", Fact::Now),
    ("start date range", Fact::RangeStart),
    ("end date range", Fact::RangeEnd),
    ("job start date range", Fact::JobRangeStart),
    ("job end date range", Fact::JobRangeEnd),
    ("copy of step", Fact::Copy),
    ("transformation name", Fact::Pipeline),
    ("transformation file name", Fact::File),
    ("batch ID", Fact::BatchId),
    ("job batch ID", Fact::JobBatchId),
    ("Hostname", Fact::HostName),
    ("Hostname real", Fact::HostName),
    ("IP address", Fact::IpAddress),
    ("kettle version", Fact::Version),
    ("kettle build version", Fact::Version),
    ("Current PID", Fact::ProcessId),
    ("jvm max memory", Fact::TotalMemory),
    ("jvm total memory", Fact::ProcessMemory),
    ("jvm free memory", Fact::FreeMemory),
    ("jvm available memory", Fact::FreeMemory),
    ("available processors", Fact::Processors),
    ("jvm cpu time", Fact::CpuTime),
    ("total physical memory size", Fact::TotalMemory),
    ("total swap space size", Fact::TotalSwap),
    ("committed virtual memory size", Fact::ProcessVirtualMemory),
    ("free physical memory size", Fact::FreeMemory),
    ("free swap space size", Fact::FreeSwap),
    ("previous result result", Fact::PreviousSuccess),
    ("previous result exist status", Fact::PreviousExitStatus),
    ("previous result nr errors", Fact::PreviousErrors),
    ("previous result nr lines input", Fact::PreviousLinesInput),
    ("previous result nr lines output", Fact::PreviousLinesOutput),
    ("previous result nr lines read", Fact::PreviousLinesRead),
    ("previous result nr lines updated", Fact::PreviousLinesUpdated),
    ("previous result nr lines written", Fact::PreviousLinesWritten),
    ("previous result nr lines deleted", Fact::PreviousLinesDeleted),
    ("previous result nr lines rejeted", Fact::PreviousLinesRejected),
    ("previous result nr rows", Fact::PreviousRows),
    ("previous result is stopped", Fact::PreviousStopped),
    ("previous result nr files", Fact::PreviousFiles),
    ("previous result log text", Fact::PreviousLog),
];

pub fn info(field: &Element) -> Result<Info> {
    let (name, code): (String, String) = (field.required("name")?, field.required("type")?);
    let info = |value| Info { name: name.clone(), value, period: None, offset: None, number: None };
    let code = code.to_ascii_lowercase();
    if let Some(number) = code.strip_prefix("command line argument ").and_then(|number| number.parse().ok()) {
        Ok(Info { number: Some(number), ..info(Fact::Argument) })
    } else if let Some((value, period, offset)) = bound(&code) {
        Ok(Info { period: Some(period), offset: Some(offset).filter(|offset| *offset != 0), ..info(value) })
    } else {
        field.choice("type", &FACTS)?.map(info).ok_or_else(|| Error::new("the field has no type").with_field(&name))
    }
}

/// Such as `last month end`. Weeks are those of the language `en_US`, as in masks.
fn bound(code: &str) -> Option<(Fact, Period, i16)> {
    let words: Vec<&str> = code.trim_end_matches(" us").split(' ').collect();
    let (last, words) = words.split_last()?;
    let offset = match *words.first()? {
        "yesterday" | "last" | "prev" => -1,
        "today" | "this" => 0,
        "tomorrow" | "next" => 1,
        _ => return None,
    };
    let period = match words[1..] {
        [] => Period::Day,
        ["week"] => Period::UsWeek,
        ["week", "open"] => Period::WorkingWeek,
        ["month"] => Period::Month,
        ["quarter"] => Period::Quarter,
        ["year"] => Period::Year,
        _ => return None,
    };
    [("start", Fact::Start), ("end", Fact::End)]
        .into_iter()
        .find(|(word, _)| word == last)
        .map(|(_, fact)| (fact, period, offset))
}
