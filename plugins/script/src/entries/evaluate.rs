//! A job's question in Rhai.

use samovar_expr::{check_syntax, evaluate};
use samovar_plugin_api::Field;
use samovar_plugin_api::Type;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{Outcome, Scope};
use samovar_plugin_api::prelude::*;
use samovar_toolkit::result_rows;
use samovar_toolkit::values::Value;

/// Runs a Rhai script, whose last value is the outcome. Null counts as false, and a `throw` is an error.
///
/// `param("NAME")` gives a variable. Of the outcome before, the script sees `success`, `errors`, `exit_status`,
/// `lines_read`, `lines_written`, `lines_input`, `lines_output`, `lines_rejected`, `lines_updated`, `lines_deleted`,
/// `row_count`, `file_count`, and the fields of the first result row, which are null if there is no row. A field hides
/// a count of its name. The errors before are then forgotten.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Evaluate {
    /// The script. Without one, the outcome is true.
    #[serde(default)]
    #[schemars(extend("format" = "rhai"))]
    script: Option<String>,
    /// Variables to set, in order, before the script runs.
    #[serde(default)]
    set: Vec<Assignment>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Assignment {
    /// The name of the variable.
    name: String,
    /// An expression, which sees what the script sees. Null sets the empty text.
    #[schemars(extend("format" = "rhai"))]
    to: String,
    /// How far up the chain of callers it is set, if not in this job alone.
    #[serde(default)]
    scope: Option<Scope>,
}

impl Entry for Evaluate {
    const TYPE: &'static str = "evaluate";
    const CATEGORY: EntryCategory = EntryCategory::Scripting;
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        let counting = r#"
            set = [{ name = "ROUND", to = 'parse_int(param("ROUND") ?? "0") + 1' }]
            script = 'parse_int(param("ROUND")) < 3'"#;
        vec![
            EntryExample::new("Did the entry before hand on rows?", "script = 'errors == 0 && row_count > 0'")
                .is_false(),
            EntryExample::new("Counts the rounds of a loop.", counting).given_variable("ROUND", "1").sets("ROUND", "2"),
        ]
    }

    fn check(&self) -> Result<()> {
        let set = self.set.iter().enumerate().map(|(index, set)| (format!("set[{index}].to"), &set.to));
        let sources = set.chain(self.script.iter().map(|script| ("script".to_owned(), script)));
        let faults = sources.filter_map(|(key, source)| Some(check_syntax(source).err()?.with_key(key)));
        Error::all(faults).map_or(Ok(()), Err)
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let seen = seen(&turn.outcome)?;
        (turn.outcome.errors, turn.outcome.failure) = (0, None);
        let host = turn.host();
        for (index, Assignment { name, to, scope }) in self.set.iter().enumerate() {
            let value = evaluate(to, Type::String, &seen, host);
            let text = match value.map_err(|error| error.with_key(format!("set[{index}].to")))? {
                Value::String(text) => text,
                _ => String::new(),
            };
            host.set_variable(name, &text, scope.unwrap_or(Scope::Current))?;
        }
        let Some(script) = &self.script else { return Ok(true) };
        let answer = evaluate(script, Type::Boolean, &seen, host).map_err(|error| error.with_key("script"))?;
        Ok(answer == Value::Boolean(true))
    }
}

fn seen(outcome: &Outcome) -> Result<Vec<(Field, Value)>> {
    let Outcome { lines, rows, .. } = outcome;
    let counts = [
        ("errors", outcome.errors as i64),
        ("exit_status", outcome.exit_status.into()),
        ("lines_read", lines.read as i64),
        ("lines_written", lines.written as i64),
        ("lines_input", lines.input as i64),
        ("lines_output", lines.output as i64),
        ("lines_rejected", lines.rejected as i64),
        ("lines_updated", lines.updated as i64),
        ("lines_deleted", lines.deleted as i64),
        ("row_count", rows.batch.len as i64),
        ("file_count", outcome.files.len() as i64),
    ];
    let mut seen = counts.map(|(name, count)| (Field::new(name, Type::Integer), Value::Integer(count))).to_vec();
    seen.push((Field::new("success", Type::Boolean), Value::Boolean(outcome.success)));
    seen.retain(|(count, _)| rows.fields.iter().all(|field| field.name != count.name));
    for (index, field) in rows.fields.iter().enumerate() {
        let value = if rows.batch.len == 0 { Value::Null } else { result_rows::value(rows, 0, index)? };
        seen.push((field.clone(), value));
    }
    Ok(seen)
}
