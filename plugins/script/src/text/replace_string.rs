//! The Replace in string step.

use samovar_expr::{Formulas, Pattern, quote, variable_as};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Step, Template, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rewrite::{self, Rewrite, Subject};

/// Replaces each occurrence of a text, or each match of a regular expression. Null stays null.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReplaceString {
    /// The replacements, in order. Each sees the results of those before it.
    replacements: Vec<Replacement>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Replacement {
    #[serde(flatten)]
    subject: Subject,
    /// The text to look for.
    find: Template,
    /// The text to put in its place.
    #[serde(default)]
    by: Template,
    /// A field whose value is put there instead. If that is null, a text that matches as a whole becomes null, and any
    /// other stays as it is.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    by_field: Option<String>,
    /// `find` is a regular expression with Java's syntax. In the replacement, `$1` is then a group and `\` escapes.
    #[serde(default)]
    regex: bool,
    /// Read `$` and `\` in the replacement that way also without `regex`.
    #[serde(default)]
    escapes: bool,
    /// Match only from the start of a word to the end of one.
    #[serde(default)]
    whole_word: bool,
    /// Take the capital and the small form of a letter from A to Z for the same.
    #[serde(default)]
    ignore_case: bool,
    /// Let `ignore-case`, `\w`, `\d` and `\s` know all of Unicode.
    #[serde(default)]
    unicode: bool,
}

impl Step for ReplaceString {
    const TYPE: &'static str = "replace-string";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["ReplaceString"];

    fn examples() -> Vec<Example> {
        let config = r#"
            replacements = [
              { field = "street", find = "st", by = "Street", whole-word = true, ignore-case = true },
              { field = "name", into = "greeting", find = '(\w+), (\w+)', by = "Dear $2 $1", regex = true },
            ]"#;
        vec![
            Example::new("Spell a word out, and turn a name round.", config)
                .given("name|street\nDoe, Jo|1 Castle ST")
                .gives("name|street|greeting\nDoe, Jo|1 Castle Street|Dear Jo Doe"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let replacements = step.each("fields/field", |rule| {
            let (regex, by_nothing) = (rule.flag("use_regex"), rule.flag("set_empty_string"));
            let by_field = rule.optional("replace_field_by_string").filter(|_| !by_nothing);
            let by = rule.text("replace_by_string").filter(|_| !by_nothing && by_field.is_none()).unwrap_or_default();
            Ok(Replacement {
                subject: Subject::from_kettle(rule, None)?,
                find: rule.optional("replace_string").unwrap_or_default(),
                by: by.into(),
                escapes: !regex && (by_field.is_some() || by.contains(['$', '\\', '%'])),
                by_field,
                regex,
                whole_word: rule.flag("whole_word"),
                ignore_case: !rule.flag("case_sensitive"),
                unicode: rule.flag("is_unicode"),
            })
        })?;
        Ok(Self { replacements })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        rewrite::plan(planner, "replacements", &self.replacements)
    }
}

impl Replacement {
    fn pattern(&self, find: &str) -> String {
        let flags = [(self.ignore_case, "(?i)"), (self.unicode, "(?U)")];
        let flags: String = flags.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| *flag).collect();
        let edge = if self.whole_word { r"\b" } else { "" };
        let body = if self.regex { find.to_owned() } else { format!(r"\Q{}\E", find.replace(r"\E", r"\E\\E\Q")) };
        format!("{flags}{edge}{body}{edge}")
    }

    /// Whether a plain search finds what the pattern would.
    fn is_plain(&self, find: &str) -> bool {
        let has_case = |c: char| c.is_ascii_alphabetic() || (self.unicode && !c.is_ascii());
        !(self.regex || self.whole_word || find.is_empty() || (self.ignore_case && find.contains(has_case)))
    }
}

impl Rewrite for Replacement {
    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn lower(&self, text: &str, formulas: &mut Formulas) -> Result<String> {
        let (find, by) = (formulas.planner().text(&self.find)?, formulas.planner().text(&self.by)?);
        let (pattern, expands) = (self.pattern(&find), self.regex || self.escapes);
        Pattern::new(&pattern)?;
        let pattern = quote(&pattern);
        let as_it_is =
            |by: String| if expands { by } else { format!(r#"{by}.replace("\\", "\\\\").replace("$", "\\$")"#) };
        let Some(name) = &self.by_field else {
            return Ok(if self.is_plain(&find) && !(expands && by.contains(['$', '\\'])) {
                format!("{text}.replace({}, {})", quote(&find), quote(&by))
            } else {
                let by = if expands { by } else { by.replace('\\', r"\\").replace('$', r"\$") };
                format!("{text}.replace_matches({pattern}, {})", quote(&by))
            });
        };
        if !by.is_empty() {
            return Err(Error::new("there is both a `by` and a `by-field`").with_help("take one of them out"));
        }
        let by = variable_as(&formulas.field(name)?, Type::String)?;
        let replaced = format!("{text}.replace_matches_by({}, {pattern})", as_it_is(by.clone()));
        Ok(format!("if {by}.java_is_null() && !{text}.matches({pattern}) {{ {text} }} else {{ {replaced} }}"))
    }
}
