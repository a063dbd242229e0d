//! The Data validator step. Each test runs over a whole column, and only the rows that fail it cost more.

mod check;
mod rule;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Batch, Category, Error, Example, Output, Plan, Planner, Result, Rows, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::rule::Rule;

/// Passes on the rows that keep all rules, and rejects the others.
///
/// They go to the `errors` output, or fail the run if nothing takes that. A rule can take its allowed values from the
/// rows of another step, which feeds one of the `lookup` inputs. Those values must fit the memory budget.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Validator {
    /// The rules, in the order in which they are tried.
    rules: Vec<Rule>,
    /// What a row with several faults gives.
    #[serde(default)]
    report: Reporting,
    /// With `report = "all"`, the text between the messages, the fields and the codes of a row's faults.
    #[serde(default = "semicolon")]
    separator: String,
}

fn semicolon() -> String {
    "; ".to_owned()
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Reporting {
    /// One error row with all of them.
    #[default]
    All,
    /// One error row with the first.
    First,
    /// An error row for each.
    Each,
}

impl Step for Validator {
    const TYPE: &'static str = "validator";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["Validator"];
    const HARMLESS: Harmless = &[
        ("validator_field/validation_name", "only Spoon's dialog uses it"),
        ("validator_field/sourcing_field validator_field/sourcing_step", "they count only with `is_sourcing_values`"),
    ];
    const INPUTS: &'static [&'static str] = &["lookup", "lookup-2", "lookup-3", "lookup-4"];
    const INPUTS_OPTIONAL: bool = true;

    fn examples() -> Vec<Example> {
        let rules = r#"
            rules = [
              { field = "part", required = true, matches = '[A-Z]+-\d+' },
              { field = "count", min = "1", max = "99", code = "COUNT", message = "order 1 to 99" },
            ]"#;
        vec![
            Example::new("Rows that keep the rules pass.", rules)
                .given("part|count: Integer\nAB-12|3\nC-7|")
                .gives("part|count\nAB-12|3\nC-7|"),
            Example::new(
                "Another step has the allowed values.",
                r#"rules = [{ field = "country", one-of-field = "iso" }]"#,
            )
            .given("country\nno")
            .given_to("lookup", "iso\nfr\nno")
            .gives("country\nno"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        let mut sources: Vec<String> = Vec::new();
        let mut input_of = |source: String| {
            let known = sources.iter().position(|known| known.eq_ignore_ascii_case(&source));
            let number = known.unwrap_or(sources.len());
            let too_many = || Error::new(format!("more than {} steps give allowed values", Self::INPUTS.len()));
            let key = Self::INPUTS.get(number).ok_or_else(|| too_many().with_help("use two validators"))?;
            if known.is_none() {
                wiring.input(key, Some(&source));
                sources.push(source);
            }
            Ok(*key)
        };
        let report = match (step.flag("validate_all"), step.flag("concat_errors")) {
            (false, _) => Reporting::First,
            (true, false) => Reporting::Each,
            (true, true) => Reporting::All,
        };
        let separator = step.optional("concat_separator").unwrap_or_default();
        Ok(Self {
            rules: step.each("validator_field", |rule| Rule::from_kettle(rule, &mut input_of))?,
            report,
            separator: if report == Reporting::All { separator } else { semicolon() },
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let separator = Some(self.separator).filter(|_| self.report == Reporting::All);
        let mut checks = planner.each(self.rules.iter().enumerate(), |planner, (number, rule)| {
            rule.plan(planner, separator.clone()).map_err(|error| error.with_key(format!("rules[{number}]")))
        })?;
        Ok(Plan::row_wise(planner.carried(), move |start| {
            for input in 1..=Self::INPUTS.len() {
                while let Some(batch) = start.host.next_batch(input)? {
                    checks.iter_mut().try_for_each(|check| check.allow(input, &batch, &start.host))?;
                }
            }
            Ok(move |batch: &Batch, out: &mut Output| {
                let mut is_settled = vec![false; batch.len];
                let mut is_reported =
                    |row: usize| !std::mem::replace(&mut is_settled[row], self.report == Reporting::First);
                checks.iter().try_for_each(|check| check.run(batch, &mut is_reported, out))?;
                out.emit(Rows::same());
                Ok(())
            })
        }))
    }
}
