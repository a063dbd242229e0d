//! Finds the separator and the quote, by cutting the top of a file under each and seeing which gives a table.

use std::collections::BTreeMap;

use samovar_plugin_api::Result;
use samovar_plugin_api::inference::{Answer, Options, Question};
use samovar_toolkit::guessing::{Look, look, quoted};

use super::header::{self, Verdict};
use super::{Proposal, Top};
use crate::input::options::SkippedLines;
use crate::input::reader::announced_separator;
use crate::scan::{self, Dialect, machine};

/// Of two that do equally well, the earlier is less likely to stand in the data by chance.
const SEPARATORS: [(&str, &str); 6] = [
    ("\t", "tab"),
    ("|", "pipe"),
    (";", "semicolon"),
    (",", "comma"),
    ("; ", "semicolon and space"),
    (", ", "comma and space"),
];
const MOST_RECORDS: usize = 200;
/// Two separators whose merits differ by less are asked about.
const CLOSE: f64 = 0.02;

/// The top of a file under one dialect.
#[derive(Clone)]
pub struct Cut {
    dialect: Dialect,
    pub records: Vec<Record>,
    /// The commonest count of cells above one, or else one.
    pub width: usize,
    /// The count of cells that are properly enclosed.
    enclosed: usize,
    /// The count of records with a quote that is not closed, or closes in the middle of a cell.
    strays: usize,
}

#[derive(Clone)]
pub struct Record {
    pub start: usize,
    pub values: Vec<String>,
    pub looks: Vec<Look>,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.values.iter().filter(|value| !value.trim().is_empty()).count()
    }

    /// The count of cells, less the empty ones at the end.
    pub fn reach(&self) -> usize {
        self.values.iter().rposition(|value| !value.trim().is_empty()).map_or(0, |last| last + 1)
    }

    /// Its first values, to show how it is cut.
    pub fn shown(&self) -> String {
        let values = self.values.iter().take(4).map(|value| value.trim()).filter(|value| !value.is_empty());
        values.map(quoted).chain((self.values.len() > 4).then(|| "…".into())).collect::<Vec<_>>().join(" ")
    }
}

impl Cut {
    fn new(dialect: Dialect, top: &Top, mut start: usize, skipped: SkippedLines) -> Self {
        let (text, mut records, mut enclosed, mut strays) = (&top.text[..], Vec::new(), 0, 0);
        while start < text.len() && records.len() < MOST_RECORDS {
            let Some((values, end)) = machine::values(&dialect, text, start, usize::MAX) else {
                // Near its end, the top may just have cut the record short.
                strays += usize::from(top.is_whole || start < text.len() / 2);
                break;
            };
            let (mut at, mut is_stray) = (start, false);
            while let Some(cell) = (at < end).then(|| machine::cell(&dialect, text, at, false)).flatten() {
                let is_proper = cell.closed.map(|closed| text[closed..cell.end].trim_ascii().is_empty());
                enclosed += usize::from(is_proper == Some(true));
                is_stray |= is_proper == Some(false);
                at = cell.end + dialect.separator.len();
            }
            strays += usize::from(is_stray);
            if !skipped.include(&text[start..end]) {
                records.push(Record { start, looks: values.iter().map(|value| look(value)).collect(), values });
            }
            start = if end < text.len() { scan::past_break(text, end) } else { end };
        }
        let mut widths = BTreeMap::new();
        let cut = records.iter().map(|record| record.values.len()).filter(|&width| width > 1);
        cut.for_each(|width| *widths.entry(width).or_insert(0) += 1);
        let width = widths.into_iter().max_by_key(|&(_, count)| count).map_or(1, |(width, _)| width);
        Self { dialect, records, width, enclosed, strays }
    }

    /// The share of records that have the common width. Other records of several cells count half.
    fn evenness(&self) -> f64 {
        let rows = &self.records[header::find(self).line.min(self.records.len())..];
        let weight = |record: &Record| match record.values.len() {
            1 => 0.0,
            width if width == self.width => 1.0,
            _ => 0.5,
        };
        rows.iter().map(weight).sum::<f64>() / rows.len().max(1) as f64
    }

    fn merit(&self) -> f64 {
        let looks = self.records.iter().flat_map(|record| &record.looks);
        let cells = looks.clone().count().max(1) as f64;
        let typed = looks.filter(|look| **look != Look::Text).count() as f64 / cells;
        let strays = self.strays as f64 / self.records.len().max(1) as f64;
        let heading = header::find(self);
        // A header that says what the rows are speaks for a dialect, and one that must be searched for against it.
        let header = if heading.verdict == Verdict::Names { 0.25 } else { 0.0 };
        let title = if heading.line > 0 { 0.1 } else { 0.0 };
        self.evenness() + header - title + 0.25 * typed + 0.25 * self.enclosed as f64 / cells - 0.5 * strays
    }

    fn separator(&self) -> String {
        String::from_utf8_lossy(&self.dialect.separator).into_owned()
    }

    fn separator_name(&self) -> String {
        let separator = self.separator();
        match SEPARATORS.iter().find(|(mark, _)| *mark == separator) {
            Some((_, name)) => (*name).into(),
            None if separator.is_empty() => "none".into(),
            None => separator,
        }
    }

    fn answer(&self) -> Answer {
        let example = self.records.last().map(Record::shown).unwrap_or_default();
        let changes = Options::from_iter([("separator".into(), self.separator().into())]);
        Answer { label: self.separator_name(), example, changes }
    }
}

pub fn settle(proposal: &mut Proposal, top: &Top) -> Result<Cut> {
    let (spec, probe) = (proposal.spec()?, proposal.probe);
    let first_line = top.text.split(|&byte| scan::is_break(byte)).next().unwrap_or_default();
    let announced = announced_separator(first_line).filter(|_| !spec.dialect.separator.is_empty());
    let start = announced.map_or(0, |_| scan::past_break(&top.text, first_line.len()));
    let under = |separator: &[u8]| {
        let dialect = Dialect { separator: separator.to_vec(), ..spec.dialect.clone() };
        let cut = |dialect| Cut::new(dialect, top, start, spec.skip_lines);
        let mut best = cut(dialect.clone());
        if best.strays > 0 && !probe.is_set("escape") && memchr::memmem::find(&top.text, b"\\\"").is_some() {
            let escaped = cut(Dialect { escape: b"\\".to_vec(), ..dialect.clone() });
            best = if escaped.strays < best.strays { escaped } else { best };
        }
        if best.enclosed > 0 || probe.is_set("quote") {
            return best;
        }
        let single = top.text.contains(&b'\'').then(|| cut(Dialect { quote: b"'".to_vec(), ..dialect.clone() }));
        let is_quote =
            |single: &Cut| single.strays == 0 && (single.enclosed > 1 || single.evenness() > best.evenness());
        match single.filter(is_quote) {
            Some(single) => single,
            // The strays still count against the separator.
            None if best.strays > 0 => Cut { strays: best.strays, ..cut(Dialect { quote: Vec::new(), ..dialect }) },
            None => best,
        }
    };
    let mut cuts = match announced {
        Some(separator) => vec![under(separator.as_bytes())],
        None if probe.is_set("separator") => vec![under(&spec.dialect.separator)],
        None => rivals(top, under),
    };
    if cuts.len() > 1 {
        let (text, answers) = ("what separates the values?".into(), cuts.iter().map(Cut::answer).collect());
        proposal.inference.questions.push(Question { text, column: None, answers });
    }
    let cut = cuts.swap_remove(0);
    adopt(proposal, &cut, &spec.dialect);
    Ok(cut)
}

/// The best cut, and those that the sample cannot tell from it.
fn rivals(top: &Top, under: impl Fn(&[u8]) -> Cut) -> Vec<Cut> {
    let holds = |mark: &str| memchr::memmem::find(&top.text, mark.as_bytes()).is_some();
    // After a space, a quote opens only if the space is part of the separator.
    let present = SEPARATORS.iter().filter(|(mark, _)| holds(mark) && (mark.len() == 1 || holds(&format!("{mark}\""))));
    let cuts = present.map(|(mark, _)| under(mark.as_bytes()));
    let (tables, others): (Vec<_>, Vec<_>) = cuts.partition(|cut| cut.evenness() >= 0.5);
    let mut tables: Vec<_> = tables.into_iter().map(|cut| (cut.merit(), cut)).collect();
    tables.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    let Some((best, cut)) = tables.first() else {
        let is_uncut = |cut: &Cut| cut.dialect.separator == b"," && cut.width == 1;
        return vec![under(if !holds(",") || others.iter().any(is_uncut) { b"," } else { b"" })];
    };
    let (best, mark) = (*best, cut.dialect.separator[0]);
    // One name above rows with no header of their own, as over a column of `1,5`.
    let may_be_one_column = cut.records[0].values.len() == 1 && header::find(cut).verdict == Verdict::Data;
    let close = tables
        .into_iter()
        .enumerate()
        .filter(|(rank, (merit, cut))| *rank == 0 || (best - merit < CLOSE && cut.dialect.separator[0] != mark));
    may_be_one_column.then(|| under(b"")).into_iter().chain(close.map(|(_, (_, cut))| cut)).collect()
}

fn adopt(proposal: &mut Proposal, cut: &Cut, before: &Dialect) {
    let text = |mark: &[u8]| String::from_utf8_lossy(mark).into_owned();
    let Dialect { separator, quote, escape, .. } = &cut.dialect;
    if *separator != before.separator && !proposal.probe.is_set("separator") {
        proposal.request.reading.separator = text(separator).as_str().into();
        proposal.set("separator", text(separator));
    }
    if *quote != before.quote {
        proposal.request.reading.quote = text(quote).as_str().into();
        proposal.set("quote", text(quote));
    }
    if *escape != before.escape {
        proposal.request.reading.escape = Some(text(escape).as_str().into());
        proposal.set("escape", text(escape));
    }
    proposal.found("Separator", cut.separator_name());
    let name = match &quote[..] {
        b"" => "none".into(),
        b"\"" => "double quote".into(),
        b"'" => "single quote".into(),
        other => text(other),
    };
    proposal.found("Quote", name);
}
