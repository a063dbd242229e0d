//! Routes rows by the value of one field.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, Type};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::values::{Conversion, Conversions, Value};

const DEFAULT: &str = "default";
/// The outputs that the engine gives every step.
const RESERVED: [&str; 2] = ["errors", "nothing"];

/// Sends each row to an output that depends on the value of one field.
///
/// Each case makes an output, which a later step reads with `from = "switch.warm"`. Rows that no case takes go to
/// `default`, the main output. A value that several cases list goes to the outputs of them all.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SwitchCase {
    /// The field whose value decides.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The values, and where their rows go.
    cases: Vec<Case>,
    /// A case takes each text that contains its value, and the first case that does so wins.
    #[serde(default)]
    contains: bool,
    /// The type in which values are compared, if it is not the field's. A row that cannot be converted is rejected.
    #[serde(default)]
    compare_as: Option<Type>,
    /// The mask under which the values of the cases are read.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    mask: Option<String>,
    /// Their decimal symbol, if it is not `.`.
    #[serde(default)]
    decimal: Option<String>,
    /// Their symbol between groups of digits, if it is not `,`.
    #[serde(default)]
    grouping: Option<String>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Case {
    /// The value, as text. An empty one takes nulls.
    value: String,
    /// The name of the output, which cases may share. Without it, that is the value, or `null` for an empty one.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    output: Option<String>,
}

impl Case {
    fn output(&self) -> &str {
        let names = [self.output.as_deref().unwrap_or_default(), &self.value];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or("null")
    }
}

impl Step for SwitchCase {
    const TYPE: &'static str = "switch-case";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["SwitchCase"];
    const OUTPUTS: &'static [&'static str] = &[DEFAULT];

    fn examples() -> Vec<Example> {
        let about = "Makes the outputs `green` and `black`. The other rows go to `default`.";
        let shared = "field = 'grams'\ncases = [{ value = '0', output = 'gone' }, { value = '', output = 'gone' }]";
        vec![
            Example::new(about, "field = 'kind'\ncases = [{ value = 'green' }, { value = 'black' }]")
                .given("tea|kind\nAssam|black\nSencha|green\nTieguanyin|oolong")
                .gives("tea|kind\nTieguanyin|oolong"),
            Example::new("Zero and null share the output `gone`.", shared)
                .given("tea|grams: Integer\nAssam|0\nSencha|\nKeemun|50")
                .gives("tea|grams\nKeemun|50"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        let default = step.text("default_target_step");
        let cases = step.each("cases/case", |case| {
            let target: String = case.required("target_step")?;
            let output = match target.as_str() {
                name if Some(name) == default => DEFAULT.to_owned(),
                name if name == DEFAULT || RESERVED.contains(&name) => format!("to {name}"),
                name => name.to_owned(),
            };
            if output != DEFAULT && !wiring.targets.iter().any(|(known, _)| *known == output) {
                wiring.target(&output, Some(&target));
            }
            Ok(Case { value: case.optional("value").unwrap_or_default(), output: Some(output) })
        })?;
        wiring.target(DEFAULT, default);
        if wiring.targets.is_empty() {
            return Err(Error::new("the step has no case and no default target"));
        }
        let kind = step.field_type("case_value_type")?.unwrap_or_default();
        Ok(Self {
            field: step.required("fieldname")?,
            cases,
            contains: step.flag("use_contains"),
            compare_as: Some(kind),
            mask: step.optional("case_value_format"),
            decimal: step.optional("case_value_decimal"),
            grouping: step.optional("case_value_group"),
            conversions: Conversions::of_kettle_step([kind]),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let column = planner.read(&self.field).map_err(|error| error.with_key("field"))?;
        let kind = self.compare_as.unwrap_or(if self.contains { Type::String } else { column.field.kind });
        if self.contains && kind != Type::String {
            return Err(
                Error::new(format!("`contains` looks in text, not in values of type {kind}")).with_key("contains")
            );
        }
        let format = Format { mask: self.mask, decimal: self.decimal, grouping: self.grouping, ..Format::default() };
        let rules = self.conversions.rules();
        let reading = Conversion::under(rules, &Field::new(&self.field, Type::String).with_format(format), kind)?;
        let values = planner.each(self.cases.iter().enumerate(), |_, (number, case)| {
            let value = match case.output() {
                name if RESERVED.contains(&name) => {
                    Err(Error::new(format!("every step has an output `{name}`")).with_help("choose another `output`"))
                }
                _ if case.value.is_empty() => Ok(Value::Null),
                _ => reading.value(Value::String(case.value.clone())),
            };
            value.map_err(|error| error.with_key(format!("cases[{number}]")))
        })?;

        let (mut names, mut table, mut parts) = (vec![DEFAULT], KeyTable::default(), Vec::new());
        let keys = HashKeys::of_column(&Value::column(kind, values), kind)?;
        let numbers = table.insert(&keys, |case| parts.push(self.cases[case].value.clone()));
        let mut routes = vec![Vec::new(); table.len()];
        for (case, number) in self.cases.iter().zip(numbers) {
            let output = names.iter().position(|name| *name == case.output()).unwrap_or(names.len());
            names.extend((output == names.len()).then(|| case.output()));
            let route = &mut routes[number as usize];
            route.extend((!route.contains(&output)).then_some(output));
        }
        let switch = Switch {
            column: column.index,
            conversion: Conversion::under(rules, &column.field, kind)?,
            values: if self.contains { Values::Parts(parts) } else { Values::Whole(table) },
            routes,
            outputs: names.len(),
        };
        let plan = Plan::each_batch(planner.carried(), move |batch, out| switch.route(batch, out));
        Ok(names[1..]
            .iter()
            .fold(plan.main_output_named(DEFAULT), |plan, name| plan.with_output(name, planner.carried())))
    }
}

struct Switch {
    column: usize,
    conversion: Conversion,
    values: Values,
    /// The outputs of each distinct value.
    routes: Vec<Vec<usize>>,
    outputs: usize,
}

/// The distinct values of the cases, numbered in order.
enum Values {
    Whole(KeyTable),
    Parts(Vec<String>),
}

impl Values {
    /// The number of the value that takes each row, or [`KeyTable::ABSENT`].
    fn find(&self, column: &ArrayRef, kind: Type) -> Result<Vec<u32>> {
        match self {
            Self::Whole(table) => Ok(table.find(&HashKeys::of_column(column, kind)?)),
            Self::Parts(parts) => {
                let first_in = |text: &str| {
                    let takes = |part: &String| if part.is_empty() { text.is_empty() } else { text.contains(part) };
                    parts.iter().position(takes).map_or(KeyTable::ABSENT, |number| number as u32)
                };
                Ok(column.as_string_view().iter().map(|text| first_in(text.unwrap_or_default())).collect())
            }
        }
    }
}

impl Switch {
    fn route(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let column = self.conversion.column(batch.column(self.column)?, &mut out.rejects);
        let mut picked = vec![Vec::new(); self.outputs];
        for (number, row) in self.values.find(&column, self.conversion.target())?.into_iter().zip(0u32..) {
            let route = self.routes.get(number as usize).map_or(&[0][..], Vec::as_slice);
            route.iter().for_each(|output| picked[*output].push(row));
        }
        for (output, rows) in picked.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            out.emit(Rows::picked(rows).to(output));
        }
        Ok(())
    }
}
