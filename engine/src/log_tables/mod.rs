//! Keeps a run's record in the file's log tables. Each write has a connection of its own, so it outlasts a failure.
//!
//! A `witness` hears what the run does, and `table` writes the rows.

mod table;
mod witness;

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use samovar_plugin_api::job::{ChildKind, LineCounts};
use samovar_plugin_api::{Host, LogLevel, Result, substitute};
use samovar_toolkit::calendar::EARLIEST;
use samovar_toolkit::values::Value;

use self::table::{Row, Table};
use self::witness::{Part, Witness};
use crate::host::{Resources, StepHost};
use crate::model::{LogTable, Logged};
use crate::{AnyFile, Finished, Registry, Report, Settings};

/// What its log table tells a run. The dates are in milliseconds.
#[derive(Clone, Copy)]
pub struct Numbered {
    pub batch: i64,
    pub range_start: i64,
    pub range_end: i64,
}

/// Does `run`, with a record if the file asks for one. The run fails if that cannot be kept.
pub fn recorded(
    file: &AnyFile,
    registry: &Arc<Registry>,
    mut settings: Settings,
    run: impl FnOnce(Settings) -> Result<Finished, Report>,
) -> Result<Finished, Report> {
    settings.numbered = None;
    let (heading, tables) = (file.heading(), &file.heading().header.log_tables);
    if tables.runs.is_none() && tables.parts.is_none() {
        return run(settings);
    }
    let fault = |error| heading.document.fault(error);
    let resources = Resources::of(heading, None, registry, settings.clone()).map_err(fault)?;
    let host = StepHost::new(&resources, "log table", (0, 1));
    let open = |table| open(table, &host, &resources).map_err(fault);
    let (runs, parts) = (open(&tables.runs)?, open(&tables.parts)?);
    let mut record = Record::new(file);
    if let Some(runs) = &runs {
        record.numbered.range_start = runs.last_range_end(&record.name).map_err(fault)?.unwrap_or(EARLIEST);
        settings.numbered = Some(record.numbered);
    }
    if settings.dry_run.is_some() {
        return run(settings);
    }
    if let Some(runs) = &runs {
        let row = |batch| record.row(batch, "start", &Part::default());
        record.numbered.batch = runs.start(row).map_err(fault)?;
        settings.numbered = Some(record.numbered);
    }

    let witness = Witness::listen(&mut settings);
    let ran = run(settings);
    let (whole, each) = witness.account(&ran);
    let is_stopped = resources.cancelled() || ran.is_err() && heading.document.kind == ChildKind::Transformation;
    let batch = record.numbered.batch;
    let write = || {
        if let Some(parts) = &parts {
            let row = |(number, part)| {
                Record { channel: format!("{}-{number}", record.channel), ..record.clone() }.row(batch, "end", part)
            };
            parts.append(&(1..).zip(&each).map(row).collect::<Vec<_>>())?;
        }
        let Some(runs) = &runs else { return Ok(()) };
        let lines = if matches!(file, AnyFile::Job(_)) { whole.lines } else { counted(runs.config, &each) };
        runs.end(&record.row(batch, if is_stopped { "stop" } else { "end" }, &Part { lines, ..whole }))
    };
    match (write(), ran) {
        (Err(error), Ok(_)) => Err(fault(error.with_help("the run itself has ended, and what it wrote is final"))),
        (Err(error), Err(report)) => {
            host.log(LogLevel::Error, &error.to_string());
            Err(report)
        }
        (Ok(()), ran) => ran,
    }
}

/// There is none if its names hold a variable with no value, which is how Kettle's projects turn logging off.
fn open<'a>(config: &'a Option<LogTable>, host: &Arc<StepHost>, resources: &Resources) -> Result<Option<Table<'a>>> {
    let Some(config) = config else { return Ok(None) };
    let fill = |text: &str| substitute(text, &|name| resources.variables.get(name));
    let (connection, table) = (fill(&config.connection)?, fill(&config.table)?);
    if [&connection, &table].iter().any(|name| name.is_empty() || name.contains("${")) {
        host.log(LogLevel::Warning, &format!("{} is not written, as a variable for it has no value", config.table));
        return Ok(None);
    }
    let schema = config.schema.as_deref().map(fill).transpose()?.filter(|schema| !schema.is_empty());
    let keep_days = config.keep_days.as_deref().map(fill).transpose()?.and_then(|days| days.trim().parse().ok());
    Table::open(config, host, &connection, (schema, table), keep_days).map(Some)
}

fn counted(table: &LogTable, steps: &[Part]) -> LineCounts {
    let at = |logged| {
        let name = table.counted_at.get(&logged);
        steps.iter().find(|step| Some(&step.name) == name).map(|step| step.lines).unwrap_or_default()
    };
    LineCounts {
        read: at(Logged::Read).read,
        written: at(Logged::Written).written,
        input: at(Logged::Input).input,
        output: at(Logged::Output).output,
        rejected: at(Logged::Rejected).rejected,
        updated: at(Logged::Updated).updated,
        deleted: 0,
    }
}

/// What all rows of one run share.
#[derive(Clone)]
struct Record {
    name: String,
    channel: String,
    first_entry: Option<String>,
    numbered: Numbered,
}

fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

impl Record {
    fn new(file: &AnyFile) -> Self {
        let first_entry = match file {
            AnyFile::Job(loaded) => loaded.job.first().and_then(|at| loaded.job.entries.keys().nth(at)).cloned(),
            AnyFile::Transformation(_) => None,
        };
        // Some databases keep only seconds, and the next run must start just where this one ends.
        let numbered = Numbered { batch: 0, range_start: EARLIEST, range_end: now() / 1000 * 1000 };
        Self { name: file.name(), channel: uuid::Uuid::new_v4().to_string(), first_entry, numbered }
    }

    fn row(&self, batch: i64, status: &str, part: &Part) -> Row {
        let (text, count) = (|text: &str| Value::String(text.to_owned()), |count: u64| Value::Integer(count as i64));
        let from_process = |name| std::env::var(name).map_or(Value::Null, Value::String);
        let host_name = std::fs::read_to_string("/proc/sys/kernel/hostname");
        Row::from([
            (Logged::Batch, Value::Integer(batch)),
            (Logged::Channel, text(&self.channel)),
            (Logged::Name, text(&self.name)),
            (Logged::Part, text(&part.name)),
            (Logged::Copy, count(0)),
            (Logged::Status, text(status)),
            (Logged::Read, count(part.lines.read)),
            (Logged::Written, count(part.lines.written)),
            (Logged::Updated, count(part.lines.updated)),
            (Logged::Input, count(part.lines.input)),
            (Logged::Output, count(part.lines.output)),
            (Logged::Rejected, count(part.lines.rejected)),
            (Logged::Errors, count(part.errors)),
            (Logged::RangeStart, Value::Date(self.numbered.range_start)),
            (Logged::RangeEnd, Value::Date(self.numbered.range_end)),
            (Logged::Began, Value::Date(self.numbered.range_end)),
            (Logged::Time, Value::Date(part.ended.unwrap_or_else(now))),
            (Logged::Log, text(&part.log)),
            (Logged::Server, host_name.map_or_else(|_| from_process("HOSTNAME"), |name| text(name.trim()))),
            (Logged::User, from_process("USER")),
            (Logged::Client, text("SAMOVAR")),
            (Logged::FirstEntry, self.first_entry.as_deref().map_or(Value::Null, text)),
            (Logged::Success, Value::Boolean(part.success)),
            (Logged::ResultRows, count(part.result_rows)),
            (Logged::ResultFiles, count(part.result_files)),
        ])
    }
}
