//! A row-wise step with an error output, which also stands in for a custom step of Kettle files.

use samovar_plugin_api::prelude::*;

/// Checks international bank account numbers, and writes them in capitals without spaces. A row whose number has the
/// wrong shape or check digits is rejected. Null stays null.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Iban {
    /// The String field that holds the number.
    #[schemars(extend("format" = "field"))]
    field: String,
}

impl Step for Iban {
    const TYPE: &'static str = "iban";
    const CATEGORY: Category = Category::Transform;
    // A step that was ported from Java claims its old id, and the `.ktr` files that use it run unchanged.
    const KETTLE: &'static [&'static str] = &["IbanValidator"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Tidies an account number.", r#"field = "account""#);
        vec![example.given("account\ngb82 west 1234 5698 7654 32").gives("account\nGB82WEST12345698765432")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { field: step.required("fieldname")? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let given = planner.input::<str>(&self.field)?;
        let mut layout = planner.carried();
        let tidy = layout.output_in_place_of::<str>(&given);
        Ok(Plan::each_row_with(layout, String::new, move |row, iban| {
            if let Some(text) = row.get(&given) {
                normalise(text, iban).map_err(|fault| row.error(&given, fault))?;
                row.set(&tidy, iban);
            }
            Ok(())
        }))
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

#[cfg(test)]
mod tests {
    use samovar_plugin_api::testing::{StepTest, check_examples};

    use super::Iban;

    #[test]
    fn the_examples_hold() {
        check_examples::<Iban>();
    }

    #[test]
    fn bad_numbers_are_rejected_and_null_passes() {
        StepTest::new::<Iban>("field = 'account'")
            .given("id|account\n1|DE88370400440532013000\n2|\n3|Zürich\n4|no93 8601 1117 947")
            .run()
            .gives("id|account\n2|\n4|NO9386011117947")
            .rejects(&[(1, "check digits"), (3, "two letters")]);
    }
}
