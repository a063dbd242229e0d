//! A job's question in JavaScript, as Kettle asks it. `objects.js` makes what the script sees.

use std::time::Duration;

use rquickjs::function::Func;
use rquickjs::{Coerced, Ctx, Function};
use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::UInt32Array;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{Outcome, ResultRows};
use samovar_plugin_api::prelude::*;
use samovar_toolkit::result_rows;
use samovar_toolkit::values::{Conversion, Value};

use crate::quickjs::crossing::thrown;
use crate::quickjs::{Limits, SHALLOW_STACK, Sandbox, Script, library};

/// Runs the JavaScript of a Kettle evaluation, whose last value is the outcome. A `throw` is an error; otherwise the
/// errors before are forgotten. For a new job, use `evaluate`.
///
/// The script sees `errors`, `exit_status`, `lines_input` and the other counts, `rows`, `previous_result` (`getRows`,
/// `getResultFilesList`, `getNrErrors` and the like), `parent_job` (`getVariable`, `setVariable`) and `_entry_`
/// (`logBasic` and the like). It has the functions and the Java classes of the `javascript` step.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Eval {
    /// The script.
    #[schemars(extend("format" = "javascript"))]
    script: String,
    /// It is an error if the script runs for more seconds than this.
    #[serde(default = "ten_minutes")]
    max_seconds: u64,
    /// It is an error if the script's values take more MiB than this.
    #[serde(default = "max_mebibytes")]
    max_mebibytes: usize,
}

fn max_mebibytes() -> usize {
    256
}

fn ten_minutes() -> u64 {
    600
}

impl Entry for Eval {
    const TYPE: &'static str = "javascript";
    const CATEGORY: EntryCategory = EntryCategory::Scripting;
    const KETTLE: &'static [&'static str] = &["EVAL"];
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            script = """
            var round = parseInt(parent_job.getVariable("ROUND")) + 1;
            parent_job.setVariable("ROUND", round);
            round < 3 && previous_result.getRows().isEmpty();
            """"#;
        vec![EntryExample::new("Counts the rounds of a loop.", config).given_variable("ROUND", "1").sets("ROUND", "2")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self {
            script: entry.optional("script").unwrap_or_default(),
            max_seconds: ten_minutes(),
            max_mebibytes: max_mebibytes(),
        })
    }

    fn check(&self) -> Result<()> {
        let script = Script::new("script", &self.script)?;
        library::check(&script, |name| script.assigns(name), |_| false)
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (script, host) = (Script::new("script", &self.script)?, turn.host().clone());
        let limits =
            Limits { time: Duration::from_secs(self.max_seconds), mebibytes: self.max_mebibytes, stack: SHALLOW_STACK };
        let sandbox = Sandbox::new(limits, move || host.cancelled())?;
        let (answer, left): (Coerced<bool>, _) = sandbox.with(&script, |ctx| {
            let kit = library::install(ctx, turn.host(), limits.time, true)?;
            library::adapt_to(&kit, [&script].into_iter())?;
            let rows = turn.outcome.rows.clone();
            let cell =
                move |ctx: Ctx, row: usize, index: usize, kind: String| thrown(&ctx, cell(&rows, row, index, &kind));
            kit.set("cell", Func::from(cell))?;
            kit.set("before", ctx.json_parse(described(&turn.outcome))?)?;
            let rows_left: Function = library::add_part(&kit, "objects", include_str!("objects.js"))?;
            Ok((script.compile(ctx)?.run()?, rows_left.call(())?))
        })?;
        if let Some(left) = left {
            keep_only(&mut turn.outcome.rows.batch, left)?;
        }
        (turn.outcome.errors, turn.outcome.failure) = (0, None);
        Ok(answer.0)
    }
}

fn described(outcome: &Outcome) -> String {
    let described = serde_json::json!({
        "success": outcome.success,
        "errors": outcome.errors,
        "exit_status": outcome.exit_status,
        "lines": outcome.lines,
        "rows": outcome.rows.batch.len,
        "fields": outcome.rows.fields.iter().map(|field| &field.name).collect::<Vec<_>>(),
        "files": outcome.files.iter().map(|file| file.path.to_string_lossy()).collect::<Vec<_>>(),
        "is_windows": cfg!(windows),
    });
    described.to_string()
}

/// A value of the result rows as the type `kind`, in a text that JavaScript reads, unless it is null.
fn cell(rows: &ResultRows, row: usize, index: usize, kind: &str) -> Result<Option<String>> {
    if row >= rows.batch.len || index >= rows.fields.len() {
        return Err(Error::new("the result rows have no such value"));
    }
    let conversion = Conversion::new(&rows.fields[index], Type::named(kind).unwrap_or_default())?;
    Ok(match conversion.value(result_rows::value(rows, row, index)?)? {
        Value::String(text) => Some(text),
        Value::Integer(whole) | Value::Date(whole) => Some(whole.to_string()),
        Value::Number(number) => Some(number.to_string().replace("inf", "Infinity")),
        Value::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    })
}

fn keep_only(batch: &mut Batch, mut rows: Vec<u32>) -> Result<()> {
    rows.retain(|row| (*row as usize) < batch.len);
    let rows = UInt32Array::from(rows);
    for column in batch.columns.iter_mut().flatten() {
        *column = arrow_select::take::take(column, &rows, None)?;
    }
    batch.len = rows.len();
    Ok(())
}
