//! A row-wise step with an error output.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::StringViewArray;
use samovar_plugin_api::arrow::array::builder::StringViewBuilder;
use samovar_plugin_api::{Batch, Category, Error, Example, Output, Plan, Planner, Result, Rows, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Checks international bank account numbers, and writes them in capitals without spaces. A row whose number has the
/// wrong shape or check digits is rejected. Null stays null.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Iban {
    /// The String field that holds the number.
    field: String,
}

impl Step for Iban {
    const TYPE: &'static str = "iban";
    const CATEGORY: Category = Category::Transform;

    fn examples() -> Vec<Example> {
        let example = Example::new("Tidies an account number.", r#"field = "account""#);
        vec![example.given("account\ngb82 west 1234 5698 7654 32").gives("account\nGB82WEST12345698765432")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let column = planner.read(&self.field)?;
        if column.field.kind != Type::String {
            return Err(Error::new("an IBAN must be a String").with_field(self.field).with_key("field"));
        }
        let mut layout = planner.carried();
        let made = layout.replace(column.index, column.field);

        let process = move |batch: &Batch, out: &mut Output| {
            let (mut ibans, mut iban) = (StringViewBuilder::with_capacity(batch.len), String::new());
            for (row, text) in batch.typed::<StringViewArray>(column.index)?.iter().enumerate() {
                if let Some(text) = text
                    && let Err(fault) = normalise(text, &mut iban)
                {
                    out.reject(row, Error::new(fault).with_field(&self.field).with_value(text));
                }
                ibans.append_option(text.map(|_| &iban));
            }
            out.emit(Rows::same().with(made, Arc::new(ibans.finish())));
            Ok(())
        };
        Ok(Plan::row_wise(layout, |_| Ok(process)))
    }
}

/// Puts the electronic form of `text` into `iban`, and checks it as ISO 13616 says.
fn normalise(text: &str, iban: &mut String) -> Result<(), &'static str> {
    iban.clear();
    iban.extend(text.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_ascii_uppercase()));
    let starts_well = matches!(iban.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]);
    if !starts_well || !(15..=34).contains(&iban.len()) || !iban.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err("an IBAN is two letters, two digits, and 11 to 30 letters or digits");
    }
    let digits = iban[4..].chars().chain(iban[..4].chars()).filter_map(|c| c.to_digit(36));
    let remainder = digits.fold(0, |rest, digit| (rest * if digit < 10 { 10 } else { 100 } + digit) % 97);
    if remainder == 1 { Ok(()) } else { Err("the IBAN's check digits are wrong") }
}
