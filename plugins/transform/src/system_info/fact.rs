//! What a field of `system-info` can hold, and where that comes from.

use std::time::UNIX_EPOCH;

use samovar_plugin_api::job::Previous;
use samovar_plugin_api::{Error, Host, Result, Type};
use samovar_toolkit::calendar::Zone;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Info, machine};

/// Kettle's earliest date, which is the start of 1900 in Central Europe.
const EARLIEST: i64 = -2_208_992_400_000;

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
    /// The start of 1900, where Kettle's date range starts when no log table tells of an earlier run.
    Earliest,
    /// A positional argument of the run; null if it has too few.
    Argument,
    /// The name of the pipeline.
    Pipeline,
    /// The path of the pipeline's file.
    File,
    /// Which copy of the step this is, from 0.
    Copy,
    /// 0, which is Kettle's number for a run that no log table counts.
    BatchId,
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

pub fn clock() -> Value {
    Value::Date(millis())
}

fn millis() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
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
        let now = host.variable("Internal.Run.Start").and_then(|start| start.parse().ok()).unwrap_or_else(millis);
        let bounds = || self.period.unwrap_or_default().bounds(&Zone::process(), now, self.offset.unwrap_or(0).into());
        let handed = host.handed()?;
        let Previous { success, errors, exit_status, lines, log } = handed.previous;
        Ok(match self.value {
            Fact::Now => date(now),
            Fact::Clock => date(millis()),
            Fact::Start => date(bounds().0),
            Fact::End => date(bounds().1),
            Fact::Earliest => date(EARLIEST),
            Fact::Argument => {
                text(handed.arguments.into_iter().nth(self.number.map_or(0, |it| usize::from(it.get()) - 1)))
            }
            Fact::Pipeline => text(host.variable("Internal.Transformation.Name")),
            Fact::File => text(file(host)),
            Fact::Copy => count(host.copy().0 as u64),
            Fact::BatchId => count(0),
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

    pub fn warning(&self) -> Option<String> {
        let value = match self.value {
            Fact::Earliest => "the start of 1900",
            Fact::BatchId => "0",
            _ => return None,
        };
        Some(format!("`{}` is always {value}, since Samovar keeps no log tables", self.name))
    }
}

fn file(host: &dyn Host) -> Option<String> {
    let [folder, name] =
        ["Directory", "Name"].map(|part| host.variable(&format!("Internal.Transformation.Filename.{part}")));
    Some(host.path(&folder?).ok()?.join(name?).to_string_lossy().into_owned())
}
