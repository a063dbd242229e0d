//! The String cut step.

use samovar_expr::Formulas;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Setting, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rewrite::{self, Rewrite, Subject};

/// Keeps the part of a text between two positions. Null stays null.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StringCut {
    /// The cuts, in order. Each sees the results of those before it.
    fields: Vec<Cut>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Cut {
    #[serde(flatten)]
    subject: Subject,
    /// The position of the first character to keep, from 0. A negative one counts from the end.
    #[serde(default)]
    start: Setting<i32>,
    /// The position of the first character to drop. A negative one counts from the end. Without it, the rest is kept.
    #[serde(default)]
    end: Option<Setting<i32>>,
    /// Read the positions as Kettle does. 0 and -n are the last n characters, and two negative ones change places.
    /// Other pairs of unlike signs, and 0 and 0, keep the whole text. A `start` outside the text, or beyond `end`,
    /// gives null in place of an empty text.
    #[serde(default)]
    kettle_positions: bool,
}

impl Step for StringCut {
    const TYPE: &'static str = "string-cut";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["StringCut"];

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = [
              { field = "code", into = "country", end = 2 },
              { field = "code", into = "check", start = -1 },
              { field = "code", start = 3, end = -2 },
            ]"#;
        vec![
            Example::new("The start, the end, and what is between.", config)
                .given("code\nNO-4711-X\nFR-12-7")
                .gives("code|country|check\n4711|NO|X\n12|FR|7"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let cuts = step.each("fields/field", |cut| {
            let (start, end) = (cut.setting("cut_from").unwrap_or_default(), cut.setting("cut_to").unwrap_or_default());
            let is_plain = start == Setting::Value(0) && matches!(end, Setting::Value(1..));
            Ok(Cut {
                subject: Subject::from_kettle(cut, Some(100))?,
                start,
                end: Some(end),
                kettle_positions: !is_plain,
            })
        })?;
        Ok(Self { fields: rewrite::in_turn(cuts) })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        rewrite::plan(planner, "fields", &self.fields)
    }
}

impl Rewrite for Cut {
    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn lower(&self, text: &str, formulas: &mut Formulas) -> Result<String> {
        let planner = formulas.planner();
        let start = planner.value("start", &self.start)?.into();
        let end = self.end.as_ref().map(|end| planner.value("end", end)).transpose()?.map(i64::from);
        Ok(if self.kettle_positions { as_kettle(text, start, end.unwrap_or(0)) } else { between(text, start, end) })
    }
}

fn between(text: &str, start: i64, end: Option<i64>) -> String {
    let head = match end {
        None => return format!("{text}.substring({start})"),
        Some(end @ 0..) if start > 0 => return format!("{text}.substring({start}, {})", end - start),
        Some(end @ 0..) => format!("{text}.left({end})"),
        Some(end) => format!("{text}.left({text}.len() - {})", -end),
    };
    match start {
        0 => head,
        1.. => format!("{head}.substring({start})"),
        _ => format!("{head}.substring(max({text}.len() - {}, 0))", -start),
    }
}

fn as_kettle(text: &str, start: i64, end: i64) -> String {
    let (near, far) = match (start, end) {
        (0, ..0) => return between(text, end, None),
        (0, 0) | (1.., ..0) | (..0, 0..) => return text.to_owned(),
        (0.., 0..) => (start, end),
        (..0, ..0) => (end, start),
    };
    let is_lost = if near > far { "true".to_owned() } else { format!("{text}.len() < {}", start.abs()) };
    format!("if {is_lost} && !{text}.is_empty() {{ () }} else {{ {} }}", between(text, near, Some(far)))
}
