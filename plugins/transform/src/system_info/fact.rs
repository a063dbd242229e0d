//! What a field of `system-info` can hold, and where that comes from.

use std::time::SystemTime;

use samovar_plugin_api::job::{Handed, Previous};
use samovar_plugin_api::{Date, Error, Host, Result, Type};
use samovar_toolkit::calendar::{EARLIEST, Zone, run_start};
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Info, machine};

/// A fact. Those that start with `previous` tell of the job entry before the one that runs this pipeline.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    /// The moment at which the run started.
    Now,
    /// The present moment, which may differ from row to row.
    Clock,
    /// The first millisecond of a `period`.
    Start,
    /// The last millisecond of a `period`.
    End,
    /// Where the last good run in the pipeline's log table ended its range, or else the start of 1900.
    RangeStart,
    /// The moment that the log table gives the next run as its `range-start`.
    RangeEnd,
    /// As `range-start`, by the log table of the job.
    JobRangeStart,
    JobRangeEnd,
    /// A positional argument of the run; null if it has too few.
    Argument,
    /// The name of the pipeline.
    Pipeline,
    /// The path of the pipeline's file.
    File,
    /// Which copy of the step this is, from 0.
    Copy,
    /// The run's number in the pipeline's log table, or else 0.
    BatchId,
    /// The same for the job.
    JobBatchId,
    /// Samovar's version.
    Version,
    /// The machine's name, or the variable `KETTLE_SYSTEM_HOSTNAME` if that is set.
    HostName,
    IpAddress,
    ProcessId,
    Processors,
    /// The milliseconds that the process has used.
    CpuTime,
    /// In bytes, as are the five below. They are null except on Linux.
    ProcessMemory,
    ProcessVirtualMemory,
    TotalMemory,
    FreeMemory,
    TotalSwap,
    FreeSwap,
    PreviousSuccess,
    /// False, since nothing runs after a stop.
    PreviousStopped,
    PreviousExitStatus,
    PreviousErrors,
    /// Why it failed; null if it did not.
    PreviousLog,
    /// The count of rows that it handed on.
    PreviousRows,
    /// The count of files that it handed on.
    PreviousFiles,
    PreviousLinesInput,
    PreviousLinesOutput,
    PreviousLinesRead,
    PreviousLinesWritten,
    PreviousLinesUpdated,
    PreviousLinesDeleted,
    PreviousLinesRejected,
}

impl Fact {
    /// Whether it follows from the run's variables and the clock. Any other is of this machine or of the caller.
    pub fn is_in_variables(self) -> bool {
        use Fact::*;
        let is_time = matches!(self, Now | Clock | Start | End | RangeStart | RangeEnd | JobRangeStart | JobRangeEnd);
        is_time || matches!(self, Pipeline | File | Copy | BatchId | JobBatchId | Version)
    }
}

pub fn clock() -> Value {
    Value::Date(millis())
}

fn millis() -> i64 {
    Date::from(SystemTime::now()).millis
}

impl Info {
    pub fn find(&self, host: &dyn Host) -> Result<(Type, Value)> {
        if !matches!(self.value, Fact::Start | Fact::End) && (self.period.is_some() || self.offset.is_some()) {
            return Err(Error::new("`period` and `offset` are only for the values `start` and `end`"));
        } else if self.value != Fact::Argument && self.number.is_some() {
            return Err(Error::new("`number` is only for the value `argument`"));
        }
        let date = |millis| (Type::Date, Value::Date(millis));
        let text = |text: Option<String>| (Type::String, text.map_or(Value::Null, Value::String));
        let integer = |integer: Option<i64>| (Type::Integer, integer.map_or(Value::Null, Value::Integer));
        let count = |count: u64| integer(count.try_into().ok());
        let now = run_start(host);
        let bounds = || self.period.unwrap_or_default().bounds(&Zone::process(), now, self.offset.unwrap_or(0).into());
        let logged = |name: &str| {
            let name = format!("Internal.{name}");
            host.variable_names().contains(&name).then(|| host.variable(&name)?.parse::<i64>().ok())?
        };
        let handed = if self.value.is_in_variables() { Handed::default() } else { host.handed()? };
        let Previous { success, errors, exit_status, lines, log } = handed.previous;
        Ok(match self.value {
            Fact::Now => date(now),
            Fact::Clock => date(millis()),
            Fact::Start => date(bounds().0),
            Fact::End => date(bounds().1),
            Fact::RangeStart => date(logged("Transformation.Range.Start").unwrap_or(EARLIEST)),
            Fact::RangeEnd => date(logged("Transformation.Range.End").unwrap_or(now)),
            Fact::JobRangeStart => date(logged("Job.Range.Start").unwrap_or(EARLIEST)),
            Fact::JobRangeEnd => date(logged("Job.Range.End").unwrap_or(now)),
            Fact::Argument => {
                text(handed.arguments.into_iter().nth(self.number.map_or(0, |it| usize::from(it.get()) - 1)))
            }
            Fact::Pipeline => text(host.variable("Internal.Transformation.Name")),
            Fact::File => text(file(host)),
            Fact::Copy => count(host.copy().0 as u64),
            Fact::BatchId => integer(logged("Transformation.Batch").or(Some(0))),
            Fact::JobBatchId => integer(logged("Job.Batch").or(Some(0))),
            Fact::Version => text(Some(env!("CARGO_PKG_VERSION").to_owned())),
            Fact::HostName => text(
                host.variable("KETTLE_SYSTEM_HOSTNAME").filter(|name| !name.is_empty()).or_else(machine::host_name),
            ),
            Fact::IpAddress => text(machine::address()),
            Fact::ProcessId => count(std::process::id().into()),
            Fact::Processors => count(std::thread::available_parallelism().map_or(1, |count| count.get() as u64)),
            Fact::CpuTime => integer(machine::cpu_millis()),
            Fact::ProcessMemory => integer(machine::bytes("self/status", "VmRSS")),
            Fact::ProcessVirtualMemory => integer(machine::bytes("self/status", "VmSize")),
            Fact::TotalMemory => integer(machine::bytes("meminfo", "MemTotal")),
            Fact::FreeMemory => integer(machine::bytes("meminfo", "MemAvailable")),
            Fact::TotalSwap => integer(machine::bytes("meminfo", "SwapTotal")),
            Fact::FreeSwap => integer(machine::bytes("meminfo", "SwapFree")),
            Fact::PreviousSuccess => (Type::Boolean, Value::Boolean(success)),
            Fact::PreviousStopped => (Type::Boolean, Value::Boolean(false)),
            Fact::PreviousExitStatus => integer(Some(exit_status.into())),
            Fact::PreviousErrors => count(errors),
            Fact::PreviousLog => text(log.map(|log| host.blank_secrets(&log)).transpose()?),
            Fact::PreviousRows => count(handed.rows.batch.len as u64),
            Fact::PreviousFiles => count(handed.files.len() as u64),
            Fact::PreviousLinesInput => count(lines.input),
            Fact::PreviousLinesOutput => count(lines.output),
            Fact::PreviousLinesRead => count(lines.read),
            Fact::PreviousLinesWritten => count(lines.written),
            Fact::PreviousLinesUpdated => count(lines.updated),
            Fact::PreviousLinesDeleted => count(lines.deleted),
            Fact::PreviousLinesRejected => count(lines.rejected),
        })
    }
}

fn file(host: &dyn Host) -> Option<String> {
    let [folder, name] =
        ["Directory", "Name"].map(|part| host.variable(&format!("Internal.Transformation.Filename.{part}")));
    Some(host.path(&folder?).ok()?.join(name?).to_string_lossy().into_owned())
}
