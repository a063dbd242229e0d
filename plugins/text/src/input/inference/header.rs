//! Finds the line of names, if there is one, and what stands above it.

use samovar_plugin_api::Result;
use samovar_plugin_api::inference::{Answer, Options, Question};
use samovar_reading::header::Matching;
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::guessing::Look;

use super::dialect::{Cut, Record};
use super::{Proposal, Top};
use crate::input::options::SkippedLines;
use crate::input::reader::top;
use crate::scan;

/// How far down a header is looked for.
const MOST_TITLES: usize = 40;

/// What the first line of a table is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Names,
    LikelyNames,
    LikelyData,
    Data,
}

#[derive(Clone, Copy)]
pub struct Heading {
    /// The position of the record that starts the table.
    pub line: usize,
    pub verdict: Verdict,
}

pub fn find(cut: &Cut) -> Heading {
    let records = &cut.records;
    let leading = |is_title: &dyn Fn(&Record) -> bool| {
        Some(records.iter().take_while(|record| is_title(record)).count())
            .filter(|&count| count <= MOST_TITLES && count < records.len())
    };
    let at = |line: usize| Heading { line, verdict: verdict(&records[line..]) };
    let top = at(0);
    if cut.width == 1 {
        return top;
    }
    // Lines of several values may be short rows, so only a sure header makes a title of them.
    let narrow = leading(&|record| record.values.len() < cut.width || record.filled() * 2 <= cut.width).map(at);
    let single = leading(&|record| record.reach() <= 1).map(at);
    let bare = leading(&|record| record.values.len() == 1).map(at);
    let has_names = |heading: &Heading| matches!(heading.verdict, Verdict::Names | Verdict::LikelyNames);
    (narrow.filter(|heading| heading.verdict == Verdict::Names && heading.line + 1 < records.len()))
        .or(single.filter(has_names))
        .or(bare.map(|below| if has_names(&below) { below } else { Heading { line: 0, ..below } }))
        .unwrap_or(top)
}

/// Names are told from data by not being of their columns' types.
fn verdict(records: &[Record]) -> Verdict {
    let Some((first, rows)) = records.split_first() else { return Verdict::Data };
    let is_year = |text: &str| text.trim().parse().is_ok_and(|year: u32| (1900..=2100).contains(&year));
    let (mut names, mut data, mut odd_years, mut repeats) = (0, 0, 0, 0);
    for (column, (value, &look)) in first.values.iter().zip(&first.looks).enumerate() {
        let below = rows.iter().filter_map(|row| Some((row.values.get(column)?, *row.looks.get(column)?)));
        let below = below.filter(|(_, look)| *look != Look::Null);
        let count =
            |sought: &dyn Fn(&str, Look) -> bool| below.clone().filter(|(text, look)| sought(text, *look)).count();
        let is_typed = count(&|_, look| look != Look::Text) * 2 > below.clone().count();
        match look {
            Look::Null => {}
            Look::Text if is_typed => names += 1,
            Look::Text => repeats += usize::from(count(&|text, _| text == value) > 0),
            _ if is_typed && count(&|_, other| other == look) == 0 => (names, data) = (names + 1, data + 1),
            _ => {
                data += 1;
                odd_years += usize::from(is_year(value) && count(&|text, _| is_year(text)) == 0);
            }
        }
    }
    let numbers: Vec<i64> = first.values.iter().filter_map(|value| value.trim().parse().ok()).collect();
    let counts_up = numbers.len() >= 3
        && numbers.len() == data
        && numbers.is_sorted_by(|left, right| left.checked_add(1) == Some(*right));
    match (names, data) {
        (1.., 0) => Verdict::Names,
        (0, 0) if rows.is_empty() => Verdict::Names,
        (0, 0) if repeats > 0 => Verdict::LikelyData,
        (0, 0) => Verdict::LikelyNames,
        _ if names >= data || (odd_years == data && !rows.is_empty()) => Verdict::LikelyNames,
        _ if names > 0 || counts_up => Verdict::LikelyData,
        _ => Verdict::Data,
    }
}

/// Gives the names of the columns.
pub fn settle(proposal: &mut Proposal, top: &Top, cut: &Cut) -> Result<Vec<String>> {
    let (probe, Heading { line, verdict }) = (proposal.probe, find(cut));
    let is_told = probe.is_set("header") || probe.is_set("header-lines");
    if !is_told {
        let has_names = matches!(verdict, Verdict::Names | Verdict::LikelyNames);
        if !has_names {
            proposal.request.reading.header = false;
            proposal.set("header", false);
        }
        if let (Verdict::LikelyNames | Verdict::LikelyData, Some(record)) = (verdict, cut.records.get(line)) {
            proposal.inference.questions.push(question(top, record, has_names));
        }
    }
    let unnamed = |columns: std::ops::Range<usize>| columns.map(|column| format!("column_{}", column + 1));
    let reach = |records: &[Record]| records.iter().map(Record::reach).max().unwrap_or(0);
    if !proposal.request.reading.header {
        proposal.found("Header", "none");
        return Ok(unnamed(0..reach(&cut.records).max(1)).collect());
    }

    let has_title = line > 0 && !probe.is_set("header-lines");
    if has_title {
        let above = &top.text[..cut.records[line].start];
        proposal.request.lines.header_lines = 1 + match proposal.request.reading.skip_lines {
            SkippedLines::None => scan::count_lines(above) as usize,
            skipped => above.split(|&byte| scan::is_break(byte)).filter(|line| !skipped.include(line)).count(),
        };
    }
    let (mut names, end) = top::header(&proposal.spec()?, &top.text).map_err(|error| proposal.blame(error))?;
    let rows = cut.records.partition_point(|record| record.start < end);
    let header = rows.checked_sub(1).map(|header| &cut.records[header]);
    let number = header.map_or(1, |header| 1 + scan::count_lines(&top.text[..header.start]));
    proposal.found("Header", format!("line {number}"));

    // The reader drops empty names at the end, so values under them can only be found by position.
    let width = header.map_or(0, |header| header.values.len()).min(reach(&cut.records[rows..]));
    if width > names.len() && !probe.is_set("match") {
        names.extend(unnamed(names.len()..width));
        proposal.request.reading.matching = Matching::Position;
        proposal.set("match", "position");
    }
    if has_title {
        let header_lines = std::mem::replace(&mut proposal.request.lines.header_lines, 1);
        if !finds_header_at(proposal, top, &names, end)? {
            proposal.request.lines.header_lines = header_lines;
            proposal.set("header-lines", header_lines);
        }
        proposal.inference.remarks.push(format!("what stands above the header on line {number} is passed over"));
    }
    Ok(names)
}

/// Whether the reader passes over the title by itself, once it has these fields.
fn finds_header_at(proposal: &mut Proposal, top: &Top, names: &[String], end: usize) -> Result<bool> {
    let field = |name: &String| (DeclaredField { name: name.clone(), ..DeclaredField::default() }.into(), None);
    proposal.request.fields = names.iter().map(field).collect();
    let spec = proposal.request.with_fields(proposal.spec()?)?;
    Ok(top::header(&spec, &top.text).is_ok_and(|(_, found)| found == end))
}

fn question(top: &Top, record: &Record, has_names: bool) -> Question {
    let answer = |header: bool| Answer {
        label: if header { "names" } else { "data" }.into(),
        example: match header {
            true => format!("the columns are {}", record.shown()),
            false => "it is a row, and the columns are `column_1` and so on".into(),
        },
        changes: Options::from_iter([("header".into(), header.into())]),
    };
    let text = format!("does line {} hold names or data?", 1 + scan::count_lines(&top.text[..record.start]));
    Question { text, column: None, answers: vec![answer(has_names), answer(!has_names)] }
}
