//! Picks, orders, renames and converts fields. Only a conversion touches the data: the engine carries the rest.

mod change;

use std::collections::HashSet;

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Layout, MAIN, Origin, Output, OutputField, Plan, Planner, Result, RowWise, Rows,
    Step,
};
use samovar_toolkit::values::{Conversion, Conversions, compare_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use change::{Change, Relabel};

/// Picks, orders, renames and converts fields. It applies `select`, then `remove`, then `change`, and each sees the
/// names that the one before gave.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SelectValues {
    /// The fields to keep, in this order. One may be listed twice. If none is listed, all stay.
    #[serde(default)]
    select: Vec<Relabel>,
    /// Let the fields that `select` does not list follow, sorted by name.
    #[serde(default)]
    keep_others: bool,
    /// The fields to drop.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    remove: Vec<String>,
    /// The fields to rename, convert or give another format, each in its place.
    #[serde(default)]
    change: Vec<Change>,
    /// How strictly text is converted to another type. It does not bear on the conversions of other types.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
    /// Carry formats through a change as Kettle does. The locale, the time zone and the lenient flags are reset unless
    /// given, a number keeps the default mask of its old type, and a number made from another type gets `zero-pad`.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    kettle_formats: bool,
}

impl Step for SelectValues {
    const TYPE: &'static str = "select-values";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SelectValues"];

    fn examples() -> Vec<Example> {
        let convert = r#"change = [{ name = "price", type = "number", mask = "0.00", decimal = "," }]"#;
        vec![
            Example::new("Keeps two fields, and renames one.", r#"select = ["tea", { name = "n", rename = "cups" }]"#)
                .given("n|shop|tea\n3|north|Assam")
                .gives("tea|cups\nAssam|3"),
            Example::new("Reads text with a decimal comma as a Number.", convert)
                .given("price\n4,5")
                .gives("price\n4,50"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let change = step.each("fields/meta", Change::from_kettle)?;
        Ok(Self {
            select: step.each("fields/field", Relabel::from_kettle)?,
            keep_others: step.flag("fields/select_unspecified"),
            remove: step.each("fields/remove", |field| field.required("name"))?,
            conversions: if change.is_empty() { Conversions::default() } else { Conversions::Kettle },
            kettle_formats: !change.is_empty(),
            change,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = if self.select.is_empty() { planner.carried() } else { self.selected(planner)? };
        let fields = layout.fields();
        let removed = planner.each(&self.remove, |_, name| fields.find(name));
        let removed = planner.note(removed).unwrap_or_default();
        layout.0 =
            layout.0.into_iter().enumerate().filter(|(index, _)| !removed.contains(index)).map(|kept| kept.1).collect();

        let mut conversions = self.apply_changes(planner, &mut layout)?;
        // Pushing each field anew settles the names that a change made equal.
        let mut settled = Layout::default();
        for OutputField { field, origin } in layout.0 {
            settled.push(field, origin);
        }
        Ok(Plan::row_wise(settled, move |start| {
            conversions.retain(|converted| start.wants(converted.output) || !converted.conversion.is_total());
            Ok(Converter(conversions))
        }))
    }
}

impl SelectValues {
    fn selected(&self, planner: &mut Planner) -> Result<Layout> {
        let mut layout = Layout::default();
        let listed = planner.each(&self.select, |planner, selected| {
            let index = planner.fields().find(&selected.name)?;
            let mut field = planner.fields()[index].clone();
            selected.apply(&mut field);
            layout.push(field, Origin::Carried(index));
            Ok(index)
        })?;
        let fields = planner.fields();
        let mut others: Vec<_> =
            (0..fields.len()).filter(|index| self.keep_others && !listed.contains(index)).collect();
        others.sort_by(|left, right| compare_text(&fields[*left].name, &fields[*right].name));
        for index in others {
            layout.push(fields[index].clone(), Origin::Carried(index));
        }
        Ok(layout)
    }

    fn apply_changes(&self, planner: &mut Planner, layout: &mut Layout) -> Result<Vec<Converted>> {
        let (fields, mut changed) = (layout.fields(), HashSet::new());
        let conversions = planner.each(self.change.iter().enumerate(), |planner, (number, change)| {
            let keyed = |error: Error| error.with_key(format!("change[{number}]"));
            let output = fields.find(change.name()).map_err(keyed)?;
            let Some(Origin::Carried(input)) = changed.insert(output).then_some(layout[output].origin) else {
                return Err(keyed(Error::new("the field is changed twice").with_field(change.name())));
            };
            let (source, target) = change.fields(&fields[output], self.kettle_formats);
            let read = source.kind != target.kind || (change.parse_now && planner.inputs()[MAIN].lazy.contains(&input));
            let conversion = read
                .then(|| Conversion::under(self.conversions.rules(), &source, target.kind))
                .transpose()
                .map_err(keyed)?;
            layout.0[output] =
                OutputField { field: target, origin: if read { Origin::Made } else { Origin::Carried(input) } };
            Ok(conversion.map(|conversion| Converted { input: planner.read_at(MAIN, input).index, output, conversion }))
        })?;
        Ok(conversions.into_iter().flatten().collect())
    }
}

struct Converted {
    input: usize,
    output: usize,
    conversion: Conversion,
}

struct Converter(Vec<Converted>);

impl RowWise for Converter {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let (mut rows, mut rejects) = (Rows::same(), Vec::new());
        for Converted { input, output, conversion } in &self.0 {
            rows.set(*output, conversion.column(batch.column(*input)?, &mut rejects));
        }
        // A row is rejected for its first bad field only.
        rejects.sort_by_key(|reject| reject.row);
        rejects.dedup_by_key(|reject| reject.row);
        out.rejects.append(&mut rejects);
        out.emit(rows);
        Ok(())
    }
}
