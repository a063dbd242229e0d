//! Proposes the sheet, the header and the types, from the cells of a workbook.

use std::ops::ControlFlow;

use samovar_plugin_api::inference::{Answer, Inference, Options, Probe, Question};
use samovar_plugin_api::{Planner, Result, Type};
use samovar_reading::header::TITLE_LINES;
use samovar_reading::inference::{after_declared, config_with, from_format, subject};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, MILLIS_PER_SECOND};
use samovar_toolkit::guessing::{Subject, quoted};
use serde_json::{Value, json};

use crate::cells::{Address, Block, Content, Row};
use crate::excel_input::ExcelInput;
use crate::reader::Choice;
use crate::table::Heading;
use crate::workbook::Workbook;

/// How many sheets a question offers.
const OFFERED_SHEETS: usize = 12;

pub fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
    let step: ExcelInput = probe.config()?;
    let (files, tables) = (step.files.to_sample(planner)?, step.tables(planner)?);
    let (mut book, mut inference) = (Workbook::open(&files[0], tables.limits)?, Inference::default());
    let (sheet, bounds, top) = tables.top(&mut book)?;
    inference.findings.push(("Sheet".into(), sheet.clone()));
    if let Choice::First(_) = tables.choice {
        choose_sheet(&book, &sheet, &mut inference);
    }

    let rows: Vec<Row> = top.filled().cloned().collect();
    let first = if bounds.start.is_some() { 0 } else { first_of_table(&top, &rows) };
    let mut layout = tables.layout.clone();
    if !probe.is_set("header") && looks_like_data(&top, &rows[first..]) {
        layout.has_header = false;
        doubt_header(&top, &rows[first], &mut inference);
    }
    let corner = Address { row: rows[first].index, column: top.span(&rows[first..]).start };
    let needs_start = first > 0 || !layout.has_header && corner.column > 0;
    if bounds.start.is_none() && needs_start {
        inference.options.insert("start".into(), corner.to_string().into());
    }
    if first > 0 {
        inference.remarks.push(format!("what stands above row {} is passed over", rows[first].number()));
    }
    layout.matcher.fields.clear();
    let mut found = Vec::new();
    if let Some(heading) = layout.heading(&top, bounds.start.or(needs_start.then_some(corner)))? {
        let header = heading.header.as_ref().map_or("none".into(), |row| format!("row {}", row.number()));
        inference.findings.push(("Header".into(), header));
        let (kinds, totals) = survey(&mut book, &sheet, &heading, probe.rows)?;
        inference.remarks.extend(totals.map(|row| {
            format!(
                "row {row} may hold totals, and is read as data; `last-row` or `stop-at-empty-row` can leave it out"
            )
        }));
        found.extend(heading.all_names().iter().zip(kinds).map(|(name, kinds)| kinds.subject(name)));
    }
    drop(book);

    let subjects = after_declared(probe, "name", found);
    let tables = config_with::<ExcelInput>(probe, &inference, &subjects)?.tables(planner)?;
    from_format((probe, planner), &files, tables, subjects, inference)
}

fn answer(label: &str, example: String, key: &str, value: Value) -> Answer {
    Answer { label: label.into(), example, changes: Options::from_iter([(key.into(), value)]) }
}

/// Names the sheet where there are others, so that the step does not depend on their order.
fn choose_sheet(book: &Workbook, chosen: &str, inference: &mut Inference) {
    let others = book.sheets.iter().filter(|sheet| sheet.is_visible && sheet.name != chosen);
    let names = std::iter::once(chosen).chain(others.map(|sheet| sheet.name.as_str())).take(OFFERED_SHEETS);
    let offer = |name| answer(name, format!("the sheet {} is read", quoted(name)), "sheets", json!([{ "name": name }]));
    let answers: Vec<Answer> = names.map(offer).collect();
    if answers.len() > 1 {
        inference.options.extend(answers[0].changes.clone());
        inference.questions.push(Question { text: "Which sheet is to be read?".into(), column: None, answers });
    }
}

/// The position among `rows` of the table's first. The rows above it, such as a title and a date, are narrower.
fn first_of_table(top: &Block, rows: &[Row]) -> usize {
    let counts: Vec<usize> = rows.iter().take(3 * TITLE_LINES).map(|row| top.cells(row).count()).collect();
    let widest = counts.iter().max().copied().unwrap_or(0);
    let wide = counts.iter().position(|count| 4 * count >= 3 * widest).unwrap_or(0);
    let is_text = |at: usize| top.cells(&rows[at]).all(|(_, cell)| cell.is_text());
    // The first rows of data may be narrow too, and the header may leave some columns without a name.
    let could_be_header = |&at: &usize| is_text(at) && 2 * counts[at] >= widest && (counts[at] > 1 || at == 0);
    let table = (0..=wide).rev().take_while(|&at| at == wide || rows[at].index + 1 == rows[at + 1].index);
    // One wide row at the foot of a list, or amid one, is a row with a note beside it.
    let is_lone = counts.iter().filter(|count| 4 * **count >= 3 * widest).count() == 1;
    let is_in_list = is_lone && wide > 1 && rows[wide].index - rows[0].index == wide as u32;
    if is_in_list { 0 } else { table.into_iter().find(could_be_header).unwrap_or(wide) }
}

/// Whether the first row has values that are no text, each above one of the same kind.
fn looks_like_data(top: &Block, rows: &[Row]) -> bool {
    let [first, second, ..] = rows else { return false };
    let mut typed = top.cells(first).filter(|(_, cell)| !cell.is_text()).peekable();
    let differs = |(column, cell): (u32, Content<&str>)| {
        top.cells(second).any(|(at, below)| at == column && below.noun() != cell.noun())
    };
    typed.peek().is_some() && !typed.take(TITLE_LINES).any(differs)
}

fn doubt_header(top: &Block, row: &Row, inference: &mut Inference) {
    let value =
        top.cells(row).find(|(_, cell)| !cell.is_text()).map_or(String::new(), |(_, cell)| quoted(&cell.to_string()));
    let answers = vec![
        answer("data", format!("{value} is a value"), "header", false.into()),
        answer("a header", format!("{value} names a column"), "header", true.into()),
    ];
    inference.options.extend(answers[0].changes.clone());
    inference.questions.push(Question {
        text: format!("Is row {} data or a header?", row.number()),
        column: None,
        answers,
    });
}

/// What the cells of a column have been.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kinds {
    None,
    Integers,
    Numbers,
    Days,
    Seconds,
    Milliseconds,
    Booleans,
    Times,
    /// Or a mixture, which is guessed at as it is spelt.
    Texts,
}

impl Kinds {
    fn with(self, cell: Content<&str>) -> Self {
        let own = match cell {
            Content::Error(_) | Content::Uncalculated => return self,
            Content::Number(number) if number.fract() == 0.0 && number.abs() < 1e18 => Self::Integers,
            Content::Number(_) => Self::Numbers,
            Content::Date(local) if local % MILLIS_PER_DAY == 0 => Self::Days,
            Content::Date(local) if local % MILLIS_PER_SECOND == 0 => Self::Seconds,
            Content::Date(_) => Self::Milliseconds,
            Content::Boolean(_) => Self::Booleans,
            Content::Time(_) => Self::Times,
            Content::Text(_) => Self::Texts,
        };
        match if self < own { (self, own) } else { (own, self) } {
            (Self::None, wider) | (Self::Integers, wider @ Self::Numbers) => wider,
            (Self::Days | Self::Seconds, wider @ (Self::Seconds | Self::Milliseconds)) => wider,
            _ if self == own => own,
            _ => Self::Texts,
        }
    }

    /// Whether its mask would hide a part of some dates when they are written.
    fn is_coarse(self) -> bool {
        matches!(self, Self::Days | Self::Seconds)
    }

    fn subject(self, name: &str) -> Subject {
        let (kind, mask) = match self {
            Self::None | Self::Texts => (None, None),
            Self::Integers => (Some(Type::Integer), None),
            Self::Numbers => (Some(Type::Number), None),
            Self::Days => (Some(Type::Date), Some("yyyy-MM-dd")),
            Self::Seconds => (Some(Type::Date), Some("yyyy-MM-dd HH:mm:ss")),
            Self::Milliseconds => (Some(Type::Date), Some("yyyy-MM-dd HH:mm:ss.SSS")),
            Self::Booleans => (Some(Type::Boolean), None),
            Self::Times => (Some(Type::String), None),
        };
        let mut subject = subject(name, kind);
        subject.field.extend(mask.map(|mask| ("mask".into(), mask.into())));
        subject
    }
}

/// The kinds in each column of a table, in at most `rows` rows, and the number of the last of those if it says `Total`.
/// Dates are followed to the end of the sheet: a run rejects a later value of another type, but not a finer date.
fn survey(book: &mut Workbook, sheet: &str, heading: &Heading, rows: Option<u64>) -> Result<(Vec<Kinds>, Option<u64>)> {
    let mut totals = None;
    let (mut kinds, mut left) =
        (vec![Kinds::None; heading.columns.len()], rows.map_or(usize::MAX, |rows| rows as usize));
    book.read(sheet, heading.data, &mut |block| {
        for row in block.filled() {
            let is_sampled = left > 0;
            left = left.saturating_sub(1);
            let says_total = |text: &str| text.split([' ', ':']).any(|word| word.eq_ignore_ascii_case("total"));
            let first = block.cells(row).next();
            if is_sampled {
                totals = matches!(first, Some((_, Content::Text(text))) if says_total(text)).then(|| row.number());
            }
            for (column, cell) in block.cells(row).filter(|(column, _)| heading.columns.contains(column)) {
                let kinds = &mut kinds[(column - heading.columns.start) as usize];
                if is_sampled || kinds.is_coarse() && matches!(cell, Content::Date(_)) {
                    *kinds = kinds.with(cell);
                }
            }
        }
        let is_settled = left == 0 && !kinds.iter().any(|kinds| kinds.is_coarse());
        if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok((kinds, totals))
}
