//! The report as one web page, with no script and nothing to fetch.

use std::path::Path;

use samovar_engine::audit::{Audited, Group, Weight, grouped};

use super::{SECTIONS, count_of_files, summary};

const STYLE: &str = "
    :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
    body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
    details { border-top: 1px solid #8884; padding: .4rem 0 }
    summary { cursor: pointer }
    summary b { display: inline-block; min-width: 5.5rem }
    details p { margin: .3rem 0 .3rem 1.1rem }
    table { border-collapse: collapse; width: 100% }
    th, td { border-top: 1px solid #8884; padding: .3rem .6rem .3rem 0; text-align: left; vertical-align: top }
    td, li { overflow-wrap: anywhere }
    ul { margin: 0; padding-left: 2.2rem }
    td ul { padding-left: 1rem }
    .blocked { color: light-dark(#b3261e, #ff8a80) }
    .blocked, .runs { white-space: nowrap }";

fn escaped(text: impl ToString) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("<ul>{}</ul>", items.map(|item| format!("<li>{}</li>", escaped(item))).collect::<String>())
}

pub fn page(folder: &Path, files: &[Audited]) -> String {
    let title = escaped(format_args!("Audit of {}", folder.display()));
    let summary: String = summary(files).iter().map(|line| format!("<p><b>{line}</b></p>\n")).collect();
    let section = |(weight, heading): (Weight, &str)| {
        let groups: String = grouped(files, weight).iter().map(group).collect();
        if groups.is_empty() { groups } else { format!("<h2>{heading}</h2>\n{groups}") }
    };
    let (sections, rows) = (SECTIONS.map(section).concat(), files.iter().map(row).collect::<String>());
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <h1>{title}</h1>\n{summary}{sections}<h2>Files</h2>\n\
         <table>\n<tr><th>File</th><th>State</th><th>Findings</th></tr>\n{rows}</table>\n</html>\n"
    )
}

fn group(Group { cause, help, places }: &Group) -> String {
    let help = help.map(|help| format!("<p>To do: {}</p>", escaped(help))).unwrap_or_default();
    let each = places
        .iter()
        .flat_map(|(path, findings)| findings.iter().map(|it| format!("{} {}", path.display(), it.place())));
    format!(
        "<details><summary><b>{}</b> {}</summary>{help}{}</details>\n",
        count_of_files(places.len()),
        escaped(cause),
        list(each)
    )
}

fn row(file: &Audited) -> String {
    let state = if file.is_supported() { "runs" } else { "blocked" };
    let findings = list(file.findings.iter().map(ToString::to_string));
    format!("<tr><td>{}</td><td class=\"{state}\">{state}</td><td>{findings}</td></tr>\n", escaped(file.path.display()))
}
