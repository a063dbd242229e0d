//! The Mail validator step.

use samovar_expr::{Formula, Formulas, Program, quote, variable_as};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Format, Plan, Planner, Result, Step, Template, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::retell::retold;

/// Appends whether a text has the usual form of an email address. It asks no mail server.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MailValidator {
    /// The field with the address. Null is no valid address.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The name of the new field, a Boolean.
    into: Template,
    /// Make it a String instead, with one of these texts.
    #[serde(default)]
    labels: Option<Labels>,
    /// The name of a further field that says what is wrong, and is null for a valid address.
    #[serde(default)]
    reason_into: Option<Template>,
    /// The length of the new Strings.
    #[serde(default)]
    length: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Labels {
    /// The text for a valid address.
    valid: Template,
    /// The text for any other.
    invalid: Template,
}

impl Step for MailValidator {
    const TYPE: &'static str = "mail-validator";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["MailValidator"];
    const HARMLESS: Harmless = &[
        (
            "defaultSMTP defaultSMTPField isdynamicDefaultSMTP emailSender timeout",
            "they count only with `smtpCheck`, which is refused",
        ),
        ("emailValideMsg emailNotValideMsg", "they count only with `ResultAsString`"),
    ];

    fn examples() -> Vec<Example> {
        let config = "field = \"email\"\ninto = \"valid\"\nreason-into = \"why\"";
        vec![
            Example::new("Check addresses, and say why they fail.", config)
                .given("email\njo@example.org\njo@@example")
                .gives("email|valid|why\njo@example.org|Y|\njo@@example|N|the address is malformed"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        step.refuse(&["smtpCheck"])?;
        let labels = || -> Result<Labels> {
            Ok(Labels { valid: step.required("emailValideMsg")?, invalid: step.required("emailNotValideMsg")? })
        };
        Ok(Self {
            field: step.required("emailfield")?,
            into: step.required("resultfieldname")?,
            labels: step.flag("ResultAsString").then(labels).transpose()?,
            reason_into: step.optional("errorsFieldName"),
            length: Some(100),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let index = planner.fields().find(&self.field).map_err(|error| error.with_key("field"))?;
        let address = variable_as(&planner.fields()[index], Type::String)?;
        let text = |name, source: String| {
            Formula::new(name, source).with_format(Format { length: self.length, ..Format::default() })
        };
        let (name, test) = (planner.text(&self.into)?, format!("{address}.is_email()"));
        let verdict = match &self.labels {
            None => Formula::new(name, &test),
            Some(labels) => {
                let (valid, invalid) = (quote(&planner.text(&labels.valid)?), quote(&planner.text(&labels.invalid)?));
                text(name, format!("if {test} {{ {valid} }} else {{ {invalid} }}"))
            }
        };
        let why = format!(
            r#"if {address}.is_empty() {{ "the address is empty" }} else if !{test} {{ "the address is malformed" }} else {{ () }}"#
        );
        let reason = self.reason_into.as_ref().map(|name| planner.text(name)).transpose()?.map(|name| text(name, why));
        let mut formulas = Formulas::new(planner);
        let added = [verdict].into_iter().chain(reason).try_for_each(|formula| formulas.add(formula).map(drop));
        retold(added.and_then(|()| formulas.compile()).map(Program::into_plan), |_| {})
    }
}
