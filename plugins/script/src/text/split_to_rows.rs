//! The Split field to rows step. The parts point into the source's memory.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem::Finder;
use samovar_expr::Pattern;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, StringViewArray};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, Format, Ordered, Output, Plan, Planner, Reject, Result, Rows, Step, Template, Type,
};
use samovar_toolkit::columns::Pieces;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rewrite::require_string;

/// Splits a String at a delimiter, and repeats the row for each part.
///
/// Empty parts count, also at the end. Null gives one row with an empty part.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SplitToRows {
    /// The field to split.
    #[schemars(extend("format" = "field"))]
    field: Template,
    /// The text between the parts. If it is empty, a part ends after each character.
    #[schemars(extend("format" = "separator"))]
    delimiter: Template,
    /// `delimiter` is a regular expression with Java's syntax.
    #[serde(default)]
    regex: bool,
    /// The name of the new field with the part.
    into: String,
    /// The name of a further field with the part's number, from 1.
    #[serde(default)]
    number_into: Option<Template>,
    /// Count on from one incoming row to the next, in place of starting at 1 for each.
    #[serde(default)]
    count_across_rows: bool,
}

impl Step for SplitToRows {
    const TYPE: &'static str = "split-field-to-rows";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SplitFieldToRows3", "SplitFieldToRows"];
    const HARMLESS: Harmless = &[("rownum_field resetrownumber", "they count only with `rownum`")];

    fn examples() -> Vec<Example> {
        let config = "field = \"tags\"\ndelimiter = \";\"\ninto = \"tag\"\nnumber-into = \"n\"";
        vec![
            Example::new("A row for each tag.", config)
                .given("tags\ngreen;loose\nblack")
                .gives("tags|tag|n\ngreen;loose|green|1\ngreen;loose|loose|2\nblack|black|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            field: step.required("splitfield")?,
            delimiter: step.optional("delimiter").unwrap_or_default(),
            regex: step.flag("delimiter_is_regex"),
            into: step.required("newfield")?,
            number_into: step.flag("rownum").then(|| step.required("rownum_field")).transpose()?,
            count_across_rows: step.flag("rownum") && !step.flag("resetrownumber"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let source = planner.read(&planner.text(&self.field)?).map_err(|error| error.with_key("field"))?;
        require_string(&source.field)?;
        let text = planner.text(&self.delimiter)?;
        let delimiter = match text.as_bytes() {
            _ if self.regex || text.is_empty() => {
                Delimiter::Pattern(Pattern::new(&text).map_err(|error| error.with_key("delimiter"))?.into())
            }
            [byte] => Delimiter::Byte(*byte),
            bytes => Delimiter::Text(Finder::new(bytes).into_owned().into()),
        };
        let mut layout = planner.carried();
        let part = layout.make(Field::new(self.into, Type::String));
        let format = Format { length: Some(10), precision: Some(0), ..Format::default() };
        let number = self.number_into.map(|name| planner.text(&name)).transpose()?;
        let number = number.map(|name| layout.make(Field::new(name, Type::Integer).with_format(format)));
        let splitter = Splitter { source: source.index, delimiter, part, number };
        Ok(if self.count_across_rows {
            Plan::ordered(layout, |_| Ok((splitter, 0)))
        } else {
            Plan::each_batch(layout, move |batch: &Batch, out: &mut Output| {
                splitter.emit(splitter.prepare(batch)?, out, |rows| {
                    rows.chunk_by(|one, next| one == next).flat_map(|parts| 1..=parts.len() as i64).collect()
                });
                Ok(())
            })
        })
    }
}

enum Delimiter {
    Byte(u8),
    Text(Box<Finder<'static>>),
    Pattern(Box<Pattern>),
}

impl Delimiter {
    #[inline]
    fn each(&self, text: &str, mut found: impl FnMut(Range<usize>)) -> Result<()> {
        match self {
            Self::Byte(byte) => memchr::memchr_iter(*byte, text.as_bytes()).for_each(|at| found(at..at + 1)),
            Self::Text(finder) => {
                finder.find_iter(text.as_bytes()).for_each(|at| found(at..at + finder.needle().len()))
            }
            Self::Pattern(pattern) => {
                for range in pattern.matches(text) {
                    // As in Java, an empty match at the start cuts nothing off.
                    Some(range?).filter(|range| range.end > 0).map(&mut found);
                }
            }
        }
        Ok(())
    }
}

struct Splitter {
    source: usize,
    delimiter: Delimiter,
    part: usize,
    number: Option<usize>,
}

struct Split {
    /// The input row of each part.
    rows: Vec<u32>,
    parts: ArrayRef,
    rejects: Vec<Reject>,
}

impl Splitter {
    fn emit(&self, mut split: Split, out: &mut Output, numbers: impl FnOnce(&[u32]) -> Vec<i64>) {
        let numbers = self.number.map(|index| (index, Int64Array::from(numbers(&split.rows))));
        let mut rows = Rows::picked(split.rows).with(self.part, split.parts);
        if let Some((index, numbers)) = numbers {
            rows.set(index, Arc::new(numbers));
        }
        out.rejects.append(&mut split.rejects);
        out.emit(rows);
    }
}

impl Ordered for Splitter {
    type State = i64;
    type Prepared = Split;

    fn prepare(&self, batch: &Batch) -> Result<Split> {
        let source: &StringViewArray = batch.typed(self.source)?;
        let (mut rows, mut parts, mut rejects) = (Vec::with_capacity(batch.len), Pieces::new(source), Vec::new());
        for (row, text) in source.iter().enumerate() {
            let (text, mut start) = (text.unwrap_or_default(), 0);
            let searched = self.delimiter.each(text, |delimiter| {
                parts.push(row, start..delimiter.start);
                rows.push(row as u32);
                start = delimiter.end;
            });
            rejects.extend(searched.err().map(|error| Reject { row, error }));
            if text.is_empty() {
                parts.push_other(Some(""))
            } else {
                parts.push(row, start..text.len())
            }
            rows.push(row as u32);
        }
        Ok(Split { rows, parts: parts.into_builder().finish(), rejects })
    }

    fn process(&self, count: &mut i64, _: &Batch, split: Split, out: &mut Output) -> Result<()> {
        let first = *count + 1;
        *count += split.rows.len() as i64;
        self.emit(split, out, |_| (first..=*count).collect());
        Ok(())
    }
}
