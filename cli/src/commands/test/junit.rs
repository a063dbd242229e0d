//! The results as the XML that CI servers read.

use std::path::PathBuf;

use samovar_engine::without_controls;

use super::{Status, Tried};

pub fn report(suites: &[(PathBuf, Vec<Tried>)]) -> String {
    let suite = |(file, tried): &(PathBuf, Vec<Tried>)| {
        let file = escaped(&file.display().to_string());
        let cases: String = tried.iter().map(|tried| case(&file, tried)).collect();
        format!("  <testsuite name=\"{file}\" {}>\n{cases}  </testsuite>\n", totals(tried.iter()))
    };
    let (all, suites) = (suites.iter().flat_map(|(_, tried)| tried), suites.iter().map(suite).collect::<String>());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{suites}</testsuites>\n", totals(all))
}

fn totals<'a>(all: impl Iterator<Item = &'a Tried> + Clone) -> String {
    let count = |status| all.clone().filter(|tried| tried.status == status).count();
    let (failures, errors) = (count(Status::Failed), count(Status::Broken));
    let time: f64 = all.clone().map(|tried| tried.time.as_secs_f64()).sum();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{:.3}\"", all.count(), time.abs())
}

fn case(file: &str, Tried { name, time, status, details }: &Tried) -> String {
    let start =
        format!("    <testcase classname=\"{file}\" name=\"{}\" time=\"{:.3}\"", escaped(name), time.as_secs_f64());
    let tag = match status {
        Status::Passed | Status::Updated => return format!("{start}/>\n"),
        Status::Failed => "failure",
        Status::Broken => "error",
    };
    let message = escaped(details.lines().next().unwrap_or_default());
    format!("{start}>\n      <{tag} message=\"{message}\">{}</{tag}>\n    </testcase>\n", escaped(details))
}

/// XML has no way to hold the last two characters of the basic plane, or most control characters.
fn escaped(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(without_controls).collect();
    quick_xml::escape::escape(lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}
