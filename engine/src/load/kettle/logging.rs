//! Kettle's log tables, of a transformation or a job.

use samovar_plugin_api::Result;
use samovar_plugin_api::kettle::{Element, unsupported};

use crate::load::properties;
use crate::model::{LogTable, LogTables, Logged};

/// Kettle's ids of the columns.
const COLUMNS: [(&str, Logged); 31] = [
    ("ID_BATCH", Logged::Batch),
    ("ID_JOB", Logged::Batch),
    ("CHANNEL_ID", Logged::Channel),
    ("TRANSNAME", Logged::Name),
    ("JOBNAME", Logged::Name),
    ("STEPNAME", Logged::Part),
    ("JOBENTRYNAME", Logged::Part),
    ("STEP_COPY", Logged::Copy),
    ("COPY_NR", Logged::Copy),
    ("STATUS", Logged::Status),
    ("LINES_READ", Logged::Read),
    ("LINES_WRITTEN", Logged::Written),
    ("LINES_UPDATED", Logged::Updated),
    ("LINES_INPUT", Logged::Input),
    ("LINES_OUTPUT", Logged::Output),
    ("LINES_REJECTED", Logged::Rejected),
    ("ERRORS", Logged::Errors),
    ("STARTDATE", Logged::RangeStart),
    ("ENDDATE", Logged::RangeEnd),
    ("LOGDATE", Logged::Time),
    ("LOG_DATE", Logged::Time),
    ("DEPDATE", Logged::Began),
    ("REPLAYDATE", Logged::Began),
    ("LOG_FIELD", Logged::Log),
    ("EXECUTING_SERVER", Logged::Server),
    ("EXECUTING_USER", Logged::User),
    ("CLIENT", Logged::Client),
    ("START_JOB_ENTRY", Logged::FirstEntry),
    ("RESULT", Logged::Success),
    ("NR_RESULT_ROWS", Logged::ResultRows),
    ("NR_RESULT_FILES", Logged::ResultFiles),
];

/// The columns of a run's table where the file lists none.
const USUAL: &str = "CHANNEL_ID STATUS LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT LINES_OUTPUT LINES_REJECTED \
                     ERRORS STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE LOG_FIELD";

const NOT_WRITTEN: [(&str, &str); 3] =
    [("perf-log-table", "performance"), ("channel-log-table", "logging channels"), ("metrics-log-table", "metrics")];

/// The tables, and a note on each that Samovar does not write.
pub fn load(root: &Element) -> Result<(LogTables, Vec<String>)> {
    let (is_job, properties) = (root.tag == "job", properties::of_kettle()?);
    let Some(log) = (if is_job { Some(root) } else { root.child("info/log") }) else { return Ok(Default::default()) };
    let table = |kind: &str| {
        let element = log.child(&format!("{kind}-log-table"))?;
        // An installation can name the tables of all its files.
        let setting = |tag: &str, ending: &str| {
            let variable = format!("KETTLE_{}_LOG_{ending}", kind.to_uppercase());
            let is_set = properties.get(&variable).is_some_and(|value| !value.is_empty());
            element.optional(tag).or_else(|| is_set.then(|| format!("${{{variable}}}")))
        };
        let (connection, table) = (setting("connection", "DB")?, setting("table", "TABLE")?);
        let keep_days = element.optional("timeout_days");
        Some(with_columns(
            LogTable { connection, table, schema: setting("schema", "SCHEMA"), keep_days, ..LogTable::default() },
            element,
        ))
    };
    let tables = match is_job {
        true => LogTables {
            runs: table("job").or_else(|| of_old(root, "logconnection", "logtable")),
            parts: table("jobentry"),
        },
        false => {
            LogTables { runs: table("trans").or_else(|| of_old(log, "connection", "table")), parts: table("step") }
        }
    };
    // These change the range of dates that steps are told.
    let is_set = |path| root.text(path).is_some_and(|text| text.parse() != Ok(0.0));
    let changes_range = ["info/maxdate/table", "info/maxdate/maxdiff", "info/dependencies/dependency/table"];
    if let Some(path) = changes_range.into_iter().find(|path| is_set(path) && tables.runs.is_some()) {
        return Err(unsupported(path));
    }
    let is_named =
        |tag: &str| log.child(tag).is_some_and(|table| table.text("connection").and(table.text("table")).is_some());
    let notes = NOT_WRITTEN.iter().filter(|(tag, _)| is_named(tag));
    Ok((tables, notes.map(|(_, what)| format!("the log table of {what}, which Samovar does not write")).collect()))
}

fn logged(id: &str) -> Option<Logged> {
    COLUMNS.iter().find(|(known, _)| known.eq_ignore_ascii_case(id)).map(|(_, logged)| *logged)
}

fn with_columns(mut table: LogTable, element: &Element) -> LogTable {
    for field in element.all("field").filter(|field| field.flag("enabled")) {
        let Some((name, logged)) = field.optional("name").zip(field.text("id").and_then(logged)) else { continue };
        table.columns.insert(name, logged);
        table.counted_at.extend(field.optional("subject").map(|step| (logged, step)));
    }
    if element.child("field").is_none() {
        let own = if element.tag.starts_with("job") { "ID_JOB JOBNAME" } else { "ID_BATCH TRANSNAME" };
        table.columns.extend(columns(own).chain(columns(USUAL)));
    }
    table
}

fn columns(names: &str) -> impl Iterator<Item = (String, Logged)> {
    names.split_whitespace().filter_map(|name| Some((name.to_owned(), logged(name)?)))
}

/// The table as Kettle 3 has it.
fn of_old(log: &Element, connection: &str, table: &str) -> Option<LogTable> {
    let named = LogTable { connection: log.optional(connection)?, table: log.optional(table)?, ..LogTable::default() };
    let mut table = with_columns(named, log);
    let (has_batch, has_log) = (log.flag("use_batchid"), log.flag("use_logfield"));
    table.columns.retain(|_, logged| match logged {
        Logged::Channel => false,
        Logged::Batch => has_batch,
        Logged::Log => has_log,
        _ => true,
    });
    use Logged::*;
    let counts = [
        ("read", Read),
        ("write", Written),
        ("input", Input),
        ("output", Output),
        ("update", Updated),
        ("rejected", Rejected),
    ];
    table.counted_at.extend(counts.into_iter().filter_map(|(tag, logged)| Some((logged, log.optional(tag)?))));
    Some(table)
}
