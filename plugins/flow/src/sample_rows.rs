//! Keeps rows by their numbers.

use std::ops::Range;

use samovar_plugin_api::prelude::*;

/// Keeps the rows that have certain numbers.
///
/// After the last of them it stops the steps before it, as `limit` does.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SampleRows {
    /// Numbers and ranges between commas, such as `2,10..20`. The first row is 1, and a range includes both its ends.
    rows: Template,
    /// The name of a new Integer field with the number that each row had.
    #[serde(default)]
    number_field: Option<Template>,
}

impl Step for SampleRows {
    const TYPE: &'static str = "sample-rows";
    const CATEGORY: Category = Category::Statistics;
    const KETTLE: &'static [&'static str] = &["SampleRows"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Leaves out the second row.", "rows = '1,3..9'\nnumber-field = 'row'");
        vec![example.given("tea\nAssam\nSencha\nKeemun\nMatcha").gives("tea|row\nAssam|1\nKeemun|3\nMatcha|4")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { rows: step.required("linesrange")?, number_field: step.optional("linenumfield") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (text, mut layout) = (planner.text(&self.rows)?, planner.carried());
        let ranges = planner.each(text.split(',').filter(|part| !part.trim().is_empty()), |_, part| range(part))?;
        let name = self.number_field.map(|name| planner.text(&name)).transpose()?;
        let number = name.filter(|name| !name.is_empty()).map(|name| layout.output(&name));
        Ok(keeping(layout, ranges, number))
    }
}

/// The positions, from 0, that one part of `rows` stands for.
fn range(part: &str) -> Result<Range<u64>> {
    let (first, last) = part.split_once("..").unwrap_or((part, part));
    match (first.trim().parse::<u64>(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first.saturating_sub(1)..last),
        _ => Err(Error::new("this is neither a row number nor a rising range such as `4..9`")
            .with_value(part)
            .with_key("rows")),
    }
}

/// A step that keeps the rows at these positions, from 0. The ranges may overlap.
pub fn keeping(layout: Layout, mut ranges: Vec<Range<u64>>, number: Option<Out<i64>>) -> Plan {
    ranges.sort_by_key(|range| std::cmp::Reverse(range.start));
    Plan::ordered(layout, move |_| Ok((Sieve { number }, Progress { seen: 0, ranges })))
}

struct Sieve {
    number: Option<Out<i64>>,
}

struct Progress {
    seen: u64,
    /// Those that are not used up, the earliest last.
    ranges: Vec<Range<u64>>,
}

impl Ordered for Sieve {
    type State = Progress;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, progress: &mut Progress, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let (first, end) = (progress.seen, progress.seen + batch.len as u64);
        let (mut picked, mut next) = (Vec::new(), first);
        while let Some(range) = progress.ranges.last() {
            let (from, to) = (range.start.clamp(next, end), range.end.clamp(next, end));
            picked.extend((from - first) as u32..(to - first) as u32);
            next = to;
            if range.end > end {
                break;
            }
            progress.ranges.pop();
        }
        progress.seen = end;
        if progress.ranges.is_empty() {
            out.want_no_more();
        }
        let mut rows = if picked.len() == batch.len { Rows::same() } else { Rows::picked(picked.clone()) };
        if let Some(number) = &self.number {
            rows = rows.with_values(number, picked.iter().map(|row| first as i64 + i64::from(*row) + 1));
        }
        out.emit(rows);
        Ok(())
    }
}
