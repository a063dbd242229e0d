//! Turns the history's records into what the page is given.

use samovar_designer_api::{self as api, RunPhaseKind, RunStatus};
use samovar_engine::history::{Line, Phase, PhaseKind, Record, Rows, Run, Status, Time};
use samovar_plugin_api::LogLevel;

/// How the engine's first line ends for a run that was stopped, which the history counts as a failure.
const INTERRUPTED: &str = "the run was interrupted";

pub fn progress(record: &Record, log: Vec<Line>) -> api::RunProgress {
    api::RunProgress {
        run: summary(&record.run),
        phases: record.phases.iter().map(phase).collect(),
        phases_left_out: record.phases_left_out,
        log: log.into_iter().map(line).collect(),
        problems: Vec::new(),
    }
}

pub fn summary(run: &Run) -> api::RunSummary {
    let cause = run.error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default();
    api::RunSummary {
        id: run.id.clone(),
        status: match run.status {
            Status::Running => RunStatus::Running,
            Status::Succeeded => RunStatus::Succeeded,
            Status::Failed if cause.ends_with(INTERRUPTED) => RunStatus::Stopped,
            Status::Failed => RunStatus::Failed,
            Status::Killed => RunStatus::Killed,
        },
        started: milliseconds(&run.started),
        seconds: run.seconds,
        environment: run.environment.clone(),
        params: run.params.clone().into_iter().collect(),
        error: run.error.as_deref().map(|error| error.trim_start_matches("error: ").to_owned()),
    }
}

fn phase(phase: &Phase) -> api::RunPhase {
    let Phase { kind, parent, start, seconds, count, failed, unfinished, .. } = *phase;
    let kind = match kind {
        PhaseKind::Job => RunPhaseKind::Job,
        PhaseKind::Transformation => RunPhaseKind::Transformation,
        PhaseKind::Entry => RunPhaseKind::Entry,
        PhaseKind::Load => RunPhaseKind::Load,
        PhaseKind::Plan => RunPhaseKind::Plan,
        PhaseKind::Connect => RunPhaseKind::Connect,
        PhaseKind::Query => RunPhaseKind::Query,
        PhaseKind::Step => RunPhaseKind::Step,
        PhaseKind::Commit => RunPhaseKind::Commit,
    };
    let (name, error, rows) = (phase.name.clone(), phase.error.clone(), phase.rows.as_ref().map(rows));
    api::RunPhase { kind, name, parent, start, seconds, count, failed, unfinished, error, rows }
}

fn rows(&Rows { read, written, rejected, busy, ref samples }: &Rows) -> api::StepRows {
    let samples = samples.iter().map(|sample| (sample.at, sample.read.max(sample.written))).collect();
    api::StepRows { read, written, rejected, busy, samples }
}

fn line(Line { number, time, level: logged, source, message }: Line) -> api::LogLine {
    api::LogLine { number, time: milliseconds(&time), level: level(logged), source, message }
}

pub fn level(level: LogLevel) -> api::LogLevel {
    match level {
        LogLevel::Error => api::LogLevel::Error,
        LogLevel::Warning => api::LogLevel::Warning,
        LogLevel::Info => api::LogLevel::Info,
        LogLevel::Detail => api::LogLevel::Detail,
        LogLevel::Debug => api::LogLevel::Debug,
    }
}

fn milliseconds(time: &Time) -> i64 {
    time.moment().map_or(0, |moment| moment.as_millisecond())
}
