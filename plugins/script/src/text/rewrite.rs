//! What the steps share that rewrite String fields by a list of rules, each of which is lowered to an expression.

use samovar_expr::{Formula, Formulas, Program, variable};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Field, Format, Plan, Planner, Result, Template, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::retell::retold;

/// The field that a rule reads, and the one that it writes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// The String field to read.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The name of a new field for the result. Without it, the result takes the place of the value.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    into: Option<Template>,
    /// The length of the new field.
    #[serde(default)]
    length: Option<u32>,
}

impl Subject {
    pub fn from_kettle(rule: &Element, length: Option<u32>) -> Result<Self> {
        let into = rule.optional("out_stream_name");
        Ok(Self { field: rule.required("in_stream_name")?, length: length.filter(|_| into.is_some()), into })
    }
}

pub trait Rewrite {
    fn subject(&self) -> &Subject;

    /// The expression of the result, given that of the text.
    fn lower(&self, text: &str, formulas: &mut Formulas) -> Result<String>;

    /// The length that a field has at least, once it is rewritten in its place.
    fn width(&self, _: &Planner) -> Result<Option<u32>> {
        Ok(None)
    }
}

/// Rules that each read the row as it came in, in an order in which they can run one after the other.
pub fn in_turn<R: Rewrite>(rules: Vec<R>) -> Vec<R> {
    let (mut ordered, in_place): (Vec<R>, Vec<R>) = rules.into_iter().partition(|rule| rule.subject().into.is_some());
    for rule in in_place {
        let name = rule.subject().field.to_lowercase();
        ordered.retain(|earlier| earlier.subject().into.is_some() || earlier.subject().field.to_lowercase() != name);
        ordered.push(rule);
    }
    ordered
}

/// `key` is the option that holds the rules.
pub fn plan(planner: &mut Planner, key: &str, rules: &[impl Rewrite]) -> Result<Plan> {
    let mut formulas = Formulas::new(planner);
    let added = rules.iter().enumerate().map(|(index, rule)| (index, add(rule, &mut formulas)));
    let errors = added.filter_map(|(index, added)| Some(added.err()?.with_key(format!("{key}[{index}]"))));
    let planned = Error::all(errors).map_or_else(|| formulas.compile().map(Program::into_plan), Err);
    retold(planned, |_| {})
}

fn add(rule: &impl Rewrite, formulas: &mut Formulas) -> Result<Field> {
    let subject = rule.subject();
    let field = formulas.field(&subject.field)?;
    require_string(&field)?;
    let source = rule.lower(&variable(&field.name), formulas)?;
    let into = subject.into.as_ref().map(|name| formulas.planner().text(name)).transpose()?;
    let formula = match into.filter(|name| !name.is_empty()) {
        Some(name) => Formula::new(name, source).with_format(Format { length: subject.length, ..Format::default() }),
        None => {
            let length = field.format.length.max(rule.width(formulas.planner())?);
            Formula::new(&field.name, source).with_format(Format { length, ..field.format }).replacing(field.name)
        }
    };
    formulas.add(formula.of_type(Type::String))
}

pub fn require_string(field: &Field) -> Result<()> {
    if field.kind == Type::String {
        return Ok(());
    }
    let error = Error::new(format!("the step works on Strings, and the field's type is {}", field.kind));
    Err(error.with_field(&field.name).with_help("convert it first, with `select-values`"))
}
