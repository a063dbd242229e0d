//! The Calculator step: a list of operations on fields, each lowered to a Rhai expression.

mod lower;
mod operation;

use std::collections::HashMap;

use samovar_expr::{Formula, Formulas, Program};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, Fields, Format, Plan, Planner, Result, Step, Type};
use samovar_toolkit::values::{Conversions, Parser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::operation::Operation;
use crate::retell::retold;

/// Appends fields, each computed by one operation from up to three others.
///
/// Arithmetic is done in the type of A, except that an Integer takes the type of an operand that may have a fraction.
/// Integer overflow, and an Integer or BigNumber divided by zero, are errors of the row.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Calculator {
    /// The calculations, in order. Each may use the results of those before it.
    calculations: Vec<Calculation>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

/// One new field.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Calculation {
    /// The name of the new field.
    name: String,
    op: Operation,
    /// The field that is operand A, or the text of a `constant`.
    #[schemars(extend("format" = "field"))]
    a: String,
    /// The field that is operand B.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    b: Option<String>,
    /// The field that is operand C.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    c: Option<String>,
    /// The type to convert the result to, under the mask and symbols given here.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
    /// Keep the result for later calculations only, and leave it out of the output.
    #[serde(default)]
    temporary: bool,
    #[serde(flatten)]
    format: Format,
}

impl Step for Calculator {
    const TYPE: &'static str = "calculator";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Calculator"];
    const HARMLESS: Harmless =
        &[("failIfNoFile", "it counts only for a calculation that reads a file, and is refused there")];

    fn examples() -> Vec<Example> {
        let days = r#"calculations = [{ name = "days", op = "diff-days", a = "end", b = "start" }]"#;
        let gross = r#"
            calculations = [
              { name = "tax", op = "constant", a = "19", type = "integer", temporary = true },
              { name = "gross", op = "add-percent", a = "net", b = "tax", mask = "0.00" },
            ]"#;
        vec![
            Example::new("The days between two dates.", days)
                .given("start: Date yyyy-MM-dd|end: Date yyyy-MM-dd\n2024-02-01|2024-03-01")
                .gives("start|end|days\n2024-02-01|2024-03-01|29"),
            Example::new("A constant that only a later calculation uses.", gross)
                .given("net: Number\n12.0")
                .gives("net|gross\n12.0|14.28"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let reads_file = |code: &str| code.contains("FILE") || ["MD5", "SHA1", "CRC32", "ADLER32"].contains(&code);
        if step.all("calculation").filter_map(|calculation| calculation.text("calc_type")).any(reads_file) {
            step.refuse(&["failIfNoFile"])?;
        }
        Ok(Self { calculations: step.each("calculation", Calculation::from_kettle)?, conversions: Conversions::Kettle })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut formulas = Formulas::new(planner);
        let (mut described, mut errors, mut unmade) = (HashMap::new(), Vec::new(), Fields::default());
        for (index, calculation) in self.calculations.iter().enumerate() {
            match calculation.add_to(&mut formulas, self.conversions) {
                Ok(field) => _ = described.insert(field.name, calculation.describe()),
                Err(mut error) => {
                    // To miss the result of a faulty calculation is no further fault.
                    if error.field.as_ref().is_none_or(|name| unmade.position(name).is_none()) {
                        let operand = error.key.take().map(|key| format!(".{key}")).unwrap_or_default();
                        errors.push(error.with_key(format!("calculations[{index}]{operand}")));
                    }
                    unmade.0.push(Field::new(&calculation.name, Type::String));
                }
            }
        }
        let planned = Error::all(errors).map_or_else(|| formulas.compile().map(Program::into_plan), Err);
        retold(planned, move |error| {
            if let Some(calculation) = described.get(error.field.as_deref().unwrap_or_default()) {
                error.message = format!("{calculation} fails: {}", error.message);
            }
        })
    }
}

impl Calculation {
    fn from_kettle(calculation: &Element) -> Result<Self> {
        let name: String = calculation.required("field_name")?;
        let named = |error: Error| error.with_field(&name);
        let op = calculation.choice("calc_type", Operation::KETTLE_CODES).map_err(named)?;
        let op = op.ok_or_else(|| named(Error::new("the calculation has no <calc_type>")))?;
        let kind = calculation.field_type("value_type").map_err(named)?;
        // Kettle's dialog keeps operands that the operation does not use.
        let operand = |index: usize, tag| calculation.optional(tag).filter(|_| index < op.form().0.len());
        Ok(Self {
            op,
            a: calculation.required("field_a").map_err(named)?,
            b: operand(1, "field_b"),
            c: operand(2, "field_c"),
            kind: kind.or(op.kettle_type()),
            temporary: calculation.flag("remove"),
            format: kettle_format(calculation, kind),
            name,
        })
    }

    /// Such as "`divide` of `total` and `count`".
    fn describe(&self) -> String {
        let operands: Vec<&str> = [&self.a].into_iter().chain(&self.b).chain(&self.c).map(String::as_str).collect();
        format!("`{}` of `{}`", self.op.name(), operands.join("` and `"))
    }

    fn add_to(&self, formulas: &mut Formulas, conversions: Conversions) -> Result<Field> {
        let source = lower::lower(self, conversions, |name| formulas.field(name))?;
        let mut formula = Formula::new(&self.name, source).with_format(self.format.clone());
        if let Some(kind) = self.kind {
            if self.op == Operation::Constant {
                // A constant that is not of its type is a fault of the plan, not of each row.
                let field = Field::new(&self.name, kind).with_format(self.format.clone());
                Parser::new(&field, conversions.rules())?.value(&self.a)?;
            }
            formula = formula.of_type(kind).under(conversions);
        }
        formulas.add(if self.temporary { formula.temporary() } else { formula })
    }
}

fn kettle_format(calculation: &Element, kind: Option<Type>) -> Format {
    // Files from before the tag existed get the masks that Kettle had then.
    let mask = match (calculation.child("conversion_mask"), kind) {
        (None, Some(Type::Integer)) => Some("0".to_owned()),
        (None, Some(Type::Number)) => Some("0.0".to_owned()),
        _ => calculation.optional("conversion_mask"),
    };
    let length = calculation.size("value_length");
    Format {
        zero_pad: mask.is_none() && length.is_some() && kind.is_none_or(Type::is_numeric),
        mask,
        decimal: calculation.optional("decimal_symbol"),
        grouping: calculation.optional("grouping_symbol"),
        currency: calculation.optional("currency_symbol"),
        length,
        precision: calculation.size("value_precision"),
        ..Format::default()
    }
}
