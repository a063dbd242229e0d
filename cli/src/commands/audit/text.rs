//! The report for a terminal.

use samovar_engine::audit::{Audited, grouped};
use samovar_engine::without_controls;

use super::{SECTIONS, count_of_files, summary};

/// How many files are named for each cause, unless all are asked for.
const NAMED: usize = 5;
/// The same for the files that run.
const LISTED: usize = 20;

pub fn report(files: &[Audited], all: bool) -> String {
    let mut lines = summary(files);
    let first = |names: Vec<String>, most: usize, indent: &str| {
        let more = names.len().saturating_sub(if all { usize::MAX } else { most });
        let shown = names[..names.len() - more].iter().map(|name| format!("{indent}{name}"));
        shown.chain((more > 0).then(|| format!("{indent}and {more} more, which --all lists"))).collect::<Vec<_>>()
    };
    for (weight, heading) in SECTIONS {
        let groups = grouped(files, weight);
        lines.extend((!groups.is_empty()).then(|| [String::new(), heading.to_owned()]).into_iter().flatten());
        for group in groups {
            lines.push(format!("  {}: {}", count_of_files(group.places.len()), group.cause));
            lines.extend(group.help.map(|help| format!("    to do: {help}")));
            let places = group.places.iter().map(|(path, findings)| {
                let places: Vec<String> =
                    findings.iter().map(|it| it.place()).filter(|place| !place.is_empty()).collect();
                format!("{}{}{}", path.display(), if places.is_empty() { "" } else { ": " }, places.join(", "))
            });
            lines.extend(first(places.collect(), NAMED, "    "));
        }
    }
    let running: Vec<String> =
        files.iter().filter(|file| file.is_supported()).map(|file| file.path.display().to_string()).collect();
    if !running.is_empty() {
        lines.extend([String::new(), "What runs as it is".to_owned()]);
        lines.extend(first(running, LISTED, "  "));
    }
    lines.iter().map(|line| without_controls(line) + "\n").collect()
}
