//! A job's question in JavaScript, as Kettle asks it. `objects.js` makes what the script sees.

use std::sync::Arc;
use std::time::Duration;

use rquickjs::{Coerced, Ctx, Exception, Function, Object, Persistent};
use samovar_plugin_api::arrow::array::UInt32Array;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{Outcome, ResultRows, Scope};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Host, LogLevel, Type, substitute};
use samovar_toolkit::result_rows;
use samovar_toolkit::values::{Conversion, Value};

use crate::quickjs::Sandbox;

/// Runs the JavaScript of a Kettle evaluation, whose last value is the outcome. A `throw` is an error; otherwise the
/// errors before are forgotten. For a new job, use `evaluate`.
///
/// The script sees `errors`, `exit_status`, `lines_input` and the other counts, `rows`, `previous_result` (`getRows`,
/// `getResultFilesList`, `getNrErrors` and the like), `parent_job` (`getVariable`, `setVariable`) and `_entry_`
/// (`logBasic` and the like). It has 256 MiB of memory, and no Java classes, files or network.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Eval {
    /// The script.
    #[schemars(extend("format" = "javascript"))]
    script: String,
    /// It is an error if the script runs for more seconds than this.
    #[serde(default = "ten_minutes")]
    max_seconds: u64,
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
        Ok(Self { script: entry.optional("script").unwrap_or_default(), max_seconds: ten_minutes() })
    }

    fn check(&self) -> Result<()> {
        Sandbox::check(&self.script).map_err(|error| error.with_key("script"))
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let host = turn.host().clone();
        let sandbox = Sandbox::new(Duration::from_secs(self.max_seconds), move || host.cancelled())?;
        let rows_left = sandbox.with(|ctx| {
            let set_up: Function = ctx.eval(include_str!("objects.js"))?;
            let given = (ctx.json_parse(described(&turn.outcome))?, functions(ctx, turn.host(), &turn.outcome.rows)?);
            Ok(Persistent::save(ctx, set_up.call::<_, Function>(given)?))
        })?;
        let answer = sandbox.run::<Coerced<bool>>(&self.script).map_err(|error| error.with_key("script"))?;
        if let Some(left) = sandbox.with(|ctx| rows_left.restore(ctx)?.call::<_, Option<Vec<u32>>>(()))? {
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

/// The `host` of `objects.js`.
fn functions<'js>(ctx: &Ctx<'js>, host: &Arc<dyn Host>, rows: &ResultRows) -> rquickjs::Result<Object<'js>> {
    fn thrown<T>(ctx: &Ctx, result: Result<T>) -> rquickjs::Result<T> {
        result.map_err(|error| Exception::throw_message(ctx, &error.to_string()))
    }
    let ([reads, fills, sets, logs], rows) = (std::array::from_fn(|_| host.clone()), rows.clone());
    let variable = move |name: String| reads.variable(&name);
    let fill = move |ctx: Ctx, text: String| thrown(&ctx, substitute(&text, &|name| fills.variable(name)));
    let set = move |ctx: Ctx, name: String, to: String| thrown(&ctx, sets.set_variable(&name, &to, Scope::Current));
    let log = move |level: String, message: String| {
        logs.log(serde_json::from_value::<LogLevel>(level.into()).unwrap_or_default(), &message);
    };
    let cell = move |ctx: Ctx, row: usize, index: usize, kind: String| thrown(&ctx, cell(&rows, row, index, &kind));
    let functions = Object::new(ctx.clone())?;
    functions.set("variable", Function::new(ctx.clone(), variable)?)?;
    functions.set("substitute", Function::new(ctx.clone(), fill)?)?;
    functions.set("setVariable", Function::new(ctx.clone(), set)?)?;
    functions.set("log", Function::new(ctx.clone(), log)?)?;
    functions.set("cell", Function::new(ctx.clone(), cell)?)?;
    Ok(functions)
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
