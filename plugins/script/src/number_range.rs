//! The Number range step. The bounds cut the numbers into stretches whose labels are known when planning, so a row
//! only picks one of a few constant views.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, Float64Array, StringViewArray, UInt32Array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Format, Output, Plan, Planner, Result, Rows, Step, Type,
};
use samovar_toolkit::values::{Conversion, Conversions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_RANGES: usize = 2000;

/// Appends the label of the range that a number falls in. Where ranges overlap, their labels are joined by commas.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NumberRange {
    /// The field with the number.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The name of the new field.
    into: String,
    /// The ranges, of which there may be 2000.
    ranges: Vec<Range>,
    /// The label for null, for a number in no range, and for one that is not finite. Without it they give null.
    #[serde(default)]
    otherwise: Option<String>,
    /// The length of the new field.
    #[serde(default)]
    length: Option<u32>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

/// A range of numbers, and its label.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Range {
    /// The least number in the range. Without it, the range has no lower end.
    #[serde(default)]
    from: Option<f64>,
    /// The first number past the range. Without it, the range has no upper end.
    #[serde(default)]
    below: Option<f64>,
    /// The text for the numbers in it.
    label: String,
}

impl Step for NumberRange {
    const TYPE: &'static str = "number-range";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["NumberRange"];

    fn examples() -> Vec<Example> {
        let config = r#"
            field = "age"
            into = "group"
            ranges = [
              { below = 18, label = "minor" },
              { from = 18, below = 65, label = "adult" },
              { from = 65, label = "senior" },
            ]
            otherwise = "unknown""#;
        vec![
            Example::new("A range holds its lower bound and not its upper one.", config)
                .given("name|age: Integer\nAda|17\nBo|18\nCy|80\nDi|")
                .gives("name|age|group\nAda|17|minor\nBo|18|adult\nCy|80|senior\nDi||unknown"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let range = |rule: &Element| {
            // Kettle writes an open end as the most distant Number.
            let bound = |tag, open: f64| -> Result<Option<f64>> {
                Ok(rule.number::<f64>(tag)?.map(|bound| bound.clamp(f64::MIN, f64::MAX)).filter(|&bound| bound != open))
            };
            let label = rule.optional("value").unwrap_or_default();
            Ok(Range { from: bound("lower_bound", f64::MIN)?, below: bound("upper_bound", f64::MAX)?, label })
        };
        Ok(Self {
            field: step.required("inputField")?,
            into: step.required("outputField")?,
            ranges: step.each("rules/rule", range)?,
            otherwise: step.optional("fallBackValue"),
            length: Some(255),
            conversions: Conversions::Kettle,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if self.ranges.len() > MAX_RANGES {
            return Err(Error::new(format!("there are more than {MAX_RANGES} ranges")).with_key("ranges"));
        }
        let number = planner.read(&self.field).map_err(|error| error.with_key("field"))?;
        let conversion = Conversion::under(self.conversions.rules(), &number.field, Type::Number)?;
        let stretches = Stretches::new(&self.ranges, self.otherwise.as_deref());
        let mut layout = planner.carried();
        let format = Format { length: self.length, ..Format::default() };
        let label = layout.make(Field::new(self.into, Type::String).with_format(format));
        Ok(Plan::row_wise(layout, move |start| {
            let wanted = start.wants(label);
            Ok(move |batch: &Batch, out: &mut Output| {
                let numbers = conversion.column(batch.column(number.index)?, &mut out.rejects);
                let mut rows = Rows::same();
                if wanted {
                    rows.set(label, stretches.label(numbers.as_primitive::<Float64Type>())?);
                }
                out.emit(rows);
                Ok(())
            })
        }))
    }
}

impl Range {
    fn bounds(&self) -> [f64; 2] {
        [self.from.unwrap_or(f64::MIN), self.below.unwrap_or(f64::MAX)]
    }
}

struct Stretches {
    /// All bounds, rising.
    bounds: Vec<f64>,
    /// By the count of bounds that a number has reached. The first is also that of null and NaN.
    labels: StringViewArray,
}

impl Stretches {
    fn new(ranges: &[Range], otherwise: Option<&str>) -> Self {
        let mut bounds: Vec<f64> = ranges.iter().flat_map(Range::bounds).collect();
        bounds.sort_by(f64::total_cmp);
        bounds.dedup();
        let label_from = |start: &f64| {
            let holds =
                |range: &&Range| (range.bounds()[0]..range.bounds()[1]).contains(start) && !range.label.is_empty();
            let labels: Vec<&str> = ranges.iter().filter(holds).map(|range| range.label.as_str()).collect();
            if labels.is_empty() { otherwise.map(str::to_owned) } else { Some(labels.join(",")) }
        };
        Self { labels: [f64::NAN].iter().chain(&bounds).map(label_from).collect(), bounds }
    }

    fn label(&self, numbers: &Float64Array) -> Result<ArrayRef> {
        let values = numbers.values();
        let mut reached = vec![0u32; values.len()];
        if self.bounds.len() <= 16 {
            // A pass for each bound has no branches and runs on vectors, so for a few it beats a search.
            for bound in &self.bounds {
                reached.iter_mut().zip(values).for_each(|(count, value)| *count += u32::from(bound <= value));
            }
        } else {
            let search = |value| self.bounds.partition_point(|bound| bound <= value) as u32;
            reached.iter_mut().zip(values).for_each(|(count, value)| *count = search(value));
        }
        if let Some(nulls) = numbers.nulls() {
            (!nulls.inner()).set_indices().for_each(|row| reached[row] = 0);
        }
        Ok(arrow_select::take::take(&self.labels, &UInt32Array::from(reached), None)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn number() -> impl Strategy<Value = Option<f64>> {
        prop::option::weighted(0.9, (-20..20).prop_map(|halves| f64::from(halves) / 2.0))
    }

    #[test]
    fn numbers_that_are_not_finite_are_in_no_range() {
        let all = [Range { from: None, below: None, label: "all".into() }];
        let numbers = Float64Array::from(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]);
        let labels = Stretches::new(&all, None).label(&numbers).unwrap();
        assert_eq!(labels.as_string_view().iter().collect::<Vec<_>>(), [None, None, None, Some("all")]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn labels_agree_with_trying_each_range(
            ends in prop::collection::vec((number(), number()), 0..20),
            numbers in prop::collection::vec(number(), 0..30),
        ) {
            let range = |(index, &(from, below))| Range { from, below, label: format!("range {index}") };
            let ranges: Vec<Range> = ends.iter().enumerate().map(range).collect();
            let labels = Stretches::new(&ranges, Some("none")).label(&numbers.clone().into()).unwrap();
            for (number, label) in numbers.into_iter().zip(labels.as_string_view()) {
                let holds = |range: &&Range| {
                    number.is_some_and(|x| range.from.is_none_or(|from| from <= x) && range.below.is_none_or(|end| x < end))
                };
                let expected: Vec<&str> = ranges.iter().filter(holds).map(|range| range.label.as_str()).collect();
                prop_assert_eq!(label.unwrap(), if expected.is_empty() { "none".to_owned() } else { expected.join(",") });
            }
        }
    }
}
