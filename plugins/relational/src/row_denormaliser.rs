//! Row denormaliser.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Column, Example, Field, Format, Layout, MAIN, Ordered, Origin, Output, Plan, Planner, Reject,
    Result, Step, Type,
};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::values::{Conversion, Conversions, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aggregate::{Aggregate, Function, Planned, RowOrder};
use crate::key::Key;
use crate::runs::{Kept, OpenRun, RunFolder, Runs, Share, Subject};

/// Turns rows into columns: each run of rows with equal `by` fields becomes one row, with a new field for each listed
/// value of `key`.
///
/// That row is the last of the run without the key and the value fields, and then the new fields. Rows of the same group
/// must be next to each other, and the run fails if a group comes back.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct RowDenormaliser {
    /// The fields that make a group. With none, all rows are one group.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    by: Vec<String>,
    /// The field whose text says which new field a row is for. Rows that are for none give no value.
    #[schemars(extend("format" = "field"))]
    key: String,
    /// The new fields.
    fields: Vec<Target>,
    /// Take a key that comes back for a new run, in place of failing.
    #[serde(default)]
    keys_may_return: bool,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Target {
    /// The name of the new field.
    name: String,
    /// The text of `key` in the rows that feed it.
    when: String,
    /// The field that holds the value.
    #[schemars(extend("format" = "field"))]
    value: String,
    /// The type to convert the values to. Without it they keep their own.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
    /// The mask with which text is read as a date, if not the value field's own.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    mask: Option<String>,
    /// The new field's count of characters or digits.
    #[serde(default)]
    length: Option<u32>,
    /// The new field's count of digits after the decimal symbol.
    #[serde(default)]
    precision: Option<u32>,
    /// What to make of several rows. Without it the last one counts. `count` counts the rows, and `concat` puts a comma
    /// between the values.
    #[serde(default)]
    function: Option<Function>,
}

impl Step for RowDenormaliser {
    const TYPE: &'static str = "row-denormaliser";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Denormaliser"];
    const HARMLESS: Harmless = &[(
        "fields/field/target_currency_symbol fields/field/target_decimal_symbol \
             fields/field/target_grouping_symbol fields/field/target_null_string",
        "Kettle does not use them",
    )];

    fn examples() -> Vec<Example> {
        let config = r#"
            by = ["part"]
            key = "attribute"
            fields = [
                { name = "colour", when = "colour", value = "text" },
                { name = "size", when = "size", value = "text", type = "integer" },
            ]
        "#;
        vec![
            Example::new("Give each attribute of a part a field of its own.", config)
                .given("part|attribute|text\nhinge|colour|red\nhinge|size|40\nlatch|size|25")
                .gives("part|colour|size\nhinge|red|40\nlatch||25"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        use Function::*;
        let codes = [
            ("-", None),
            ("SUM", Some(Sum)),
            ("AVERAGE", Some(Average)),
            ("MIN", Some(Min)),
            ("MAX", Some(Max)),
            ("COUNT_ALL", Some(Count)),
            ("CONCAT_COMMA", Some(Concat)),
        ];
        let fields = step.each("fields/field", |field| {
            let kind = field.field_type("target_type")?;
            Ok(Target {
                name: field.required("target_name")?,
                when: field.optional("key_value").unwrap_or_default(),
                value: field.required("field_name")?,
                kind,
                mask: field.optional("target_format").filter(|_| kind.is_some_and(Type::is_instant)),
                length: field.size("target_length"),
                precision: field.size("target_precision"),
                function: field.choice("target_aggregation_type", &codes)?.flatten(),
            })
        })?;
        let conversions = Conversions::of_kettle_step(fields.iter().filter_map(|target| target.kind));
        Ok(Self {
            by: Key::kettle_group(step)?,
            key: step.required("key_field")?,
            fields,
            keys_may_return: false,
            conversions,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let group = Key::plan(planner, &self.by);
        let group = planner.note(group).unwrap_or_default();
        let targets = planner.each(&self.fields, |planner, target| target.plan(planner, self.conversions));
        let targets = planner.note(targets).unwrap_or_default();
        let key = planner.read(&self.key)?;

        let (mut layout, mut kept) = (Layout::default(), Vec::new());
        for (index, field) in planner.fields().iter().enumerate() {
            if index != key.index && targets.iter().all(|(feed, _)| feed.column != index) {
                kept.push((index, layout.push(field.clone(), Origin::Held { input: MAIN, field: index })));
            }
        }
        let (feeds, aggregates): (_, Vec<_>) = targets.into_iter().unzip();
        let aggregates =
            aggregates.into_iter().map(|aggregate| (layout.make(aggregate.field.clone()), aggregate)).collect();

        let whens = Value::column(Type::String, self.fields.iter().map(|target| Value::String(target.when.clone())));
        let mut table = KeyTable::default();
        let numbers = table.insert(&HashKeys::of_column(&whens, Type::String)?, |_| ());
        // Kettle passes over rows with no key, even for a field that names none.
        let numbers =
            numbers.into_iter().zip(&self.fields).map(|(number, target)| (!target.when.is_empty()).then_some(number));
        let pivot = Pivot {
            folder: RunFolder {
                key: group,
                keys_may_return: self.keys_may_return,
                kept: Kept::FromLastRow(kept),
                aggregates,
            },
            key_text: Conversion::new(&key_as_written(&key.field), Type::String)?,
            key: key.index,
            numbers: numbers.collect(),
            table,
            feeds,
        };
        let spread = pivot.folder.key.runs();
        let plan = Plan::ordered(layout, |start| {
            let open = pivot.folder.open(&start.host);
            Ok((pivot, open))
        });
        Ok(plan.spreading(spread))
    }
}

/// An Integer key is matched as its plain digits.
fn key_as_written(key: &Field) -> Field {
    if key.kind == Type::Integer { Field::new(&key.name, key.kind) } else { key.clone() }
}

impl Target {
    fn plan(&self, planner: &mut Planner, conversions: Conversions) -> Result<(Feed, Planned)> {
        let Column { index, mut field } = planner.read(&self.value)?;
        let function = self.function.unwrap_or(Function::LastRow);
        let aggregate = Aggregate { name: self.name.clone(), function, field: None, separator: None, percent: None };
        aggregate.refuse_running()?;
        field.format.mask = self.mask.clone().or(field.format.mask);
        let kind = self.kind.unwrap_or(field.kind);
        let (conversion, mut planned) = if function == Function::Count {
            (None, Planned::row_count_as(&self.name, self.kind.unwrap_or(Type::Integer))?)
        } else {
            let converted = Column { index, field: Field::new(&field.name, kind) };
            let separator = (function == Function::Concat).then(|| ",".to_owned());
            let conversion = Conversion::under(conversions.rules(), &field, kind)?;
            (Some(conversion), aggregate.plan_over(Some(converted), separator, RowOrder::Input)?)
        };
        planned.field.format = match self.kind {
            None if planned.field.kind == field.kind && conversion.is_some() => field.format,
            _ => Format::default(),
        };
        let format = &mut planned.field.format;
        (format.length, format.precision) = (self.length.or(format.length), self.precision.or(format.precision));
        Ok((Feed { column: index, conversion }, planned))
    }
}

/// Where a new field's values come from. Without a conversion only the rows count.
struct Feed {
    column: usize,
    conversion: Option<Conversion>,
}

struct Pivot {
    folder: RunFolder,
    key: usize,
    key_text: Conversion,
    table: KeyTable,
    /// For each new field, the number of its key's text in `table`.
    numbers: Vec<Option<u32>>,
    feeds: Vec<Feed>,
}

impl Ordered for Pivot {
    type State = OpenRun;
    type Prepared = Share;

    fn prepare(&self, batch: &Batch) -> Result<Share> {
        let (runs, mut rejects) = (Runs::find(&self.folder.key, batch)?, Vec::new());
        let texts = self.key_text.column(batch.column(self.key)?, &mut rejects);
        let mut rows_by_key = vec![Vec::new(); self.table.len()];
        for (row, number) in self.table.find(&HashKeys::of_column(&texts, Type::String)?).into_iter().enumerate() {
            if let Some(rows) = rows_by_key.get_mut(number as usize) {
                rows.push(row as u32);
            }
        }
        let mut subjects = Vec::new();
        for ((feed, number), (_, aggregate)) in self.feeds.iter().zip(&self.numbers).zip(&self.folder.aggregates) {
            let rows = number.map_or(&[][..], |number| &rows_by_key[number as usize]);
            let (picked, mut faults): (ArrayRef, _) = (Arc::new(UInt32Array::from(rows.to_vec())), Vec::new());
            let values = match &feed.conversion {
                Some(conversion) => {
                    let values = arrow_select::take::take(batch.column(feed.column)?, &picked, None)?;
                    aggregate.values_of(&conversion.column(&values, &mut faults), &mut faults)
                }
                None => picked,
            };
            rejects.extend(faults.into_iter().map(|fault| Reject { row: rows[fault.row] as usize, ..fault }));
            let mut before = 0;
            let among_rows = |bound: &u32| {
                before += rows[before..].iter().take_while(|row| *row < bound).count();
                before as u32
            };
            subjects.push(Subject { values, bounds: Some(runs.bounds.iter().map(among_rows).collect()) });
        }
        self.folder.prepare_with(batch, runs, subjects, rejects)
    }

    fn process(&self, open: &mut OpenRun, batch: &Batch, share: Share, out: &mut Output) -> Result<()> {
        self.folder.process(open, batch, share, out)
    }

    fn finish(&self, open: &mut OpenRun, out: &mut Output) -> Result<()> {
        self.folder.finish(open, out).map(drop)
    }
}
