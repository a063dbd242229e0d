use std::io::{Write, stdout};

use samovar_engine::history::{History, Line, Phase, PhaseKind, Record, Run, Status};
use samovar_engine::printable;
use samovar_plugin_api::Error;
use serde_json::json;

use crate::fault::{Fault, say};
use crate::log::plain;
use crate::table::{aligned, grouped};

const DATE_AND_TIME: &str = "%Y-%m-%d %H:%M:%S";

#[derive(clap::Args)]
pub struct Args {
    /// The run to show, by its id or as `last` [default: list the runs]
    run: Option<String>,
    /// Print JSON, which for one run also has its steps' metrics over time
    #[arg(long)]
    json: bool,
    /// How many of the newest runs to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50, conflicts_with = "run")]
    limit: usize,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let history = of_user()?;
    let text = match &args.run {
        Some(id) if args.json => {
            let Record { run, phases, phases_left_out, log, .. } = history.find(id)?;
            let mut all = json!(run);
            (all["phases"], all["phases-left-out"], all["log"]) = (json!(phases), json!(phases_left_out), json!(log));
            format!("{all:#}")
        }
        Some(id) => details(&history.find(id)?, history.to_resume(id).is_ok()),
        None => match history.list(args.limit)? {
            runs if args.json => format!("{:#}", json!(runs)),
            runs if runs.is_empty() => {
                say(&format!("there are no runs in {}", history.folder.display()));
                return Ok(());
            }
            runs => list(&runs),
        },
    };
    Ok(writeln!(stdout(), "{text}")?)
}

/// For the commands that cannot do without one.
pub fn of_user() -> Result<History, Error> {
    let help = "name a folder in SAMOVAR_HISTORY, or leave that unset and set HOME";
    History::of_user()?.ok_or_else(|| Error::new("no history is kept").with_help(help))
}

fn list(runs: &[Run]) -> String {
    let heading = ["run", "started", "time", "status", "environment", "file"].map(str::to_owned).to_vec();
    let row = |run: &Run| {
        let (started, environment) = (run.started.local(DATE_AND_TIME), run.environment.as_deref().unwrap_or("-"));
        let cells = [&run.id, &started, &seconds(run.seconds), &run.status.to_string(), environment, &run.file];
        cells.map(printable).to_vec()
    };
    aligned(&[heading].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>(), |column| column == 2)
}

fn details(Record { run, phases, phases_left_out, log, .. }: &Record, can_resume: bool) -> String {
    let params = run.params.iter().map(|(name, value)| format!("{name}={}", value.as_deref().unwrap_or("***")));
    let facts = [
        ("run", Some(run.id.clone())),
        ("status", Some(run.status.to_string())),
        ("file", Some(run.file.clone())),
        ("repository", run.repository.clone().or(run.kettle_repository.clone())),
        ("folder", Some(run.folder.clone())),
        ("environment", run.environment.clone()),
        ("started", Some(run.started.local(&format!("{DATE_AND_TIME} %Z")))),
        ("time", Some(seconds(run.seconds))),
        ("resumes", run.resumes.clone()),
        ("to resume", can_resume.then(|| format!("samovar run --resume {}", run.id))),
    ];
    let facts = facts.into_iter().chain(params.map(|param| ("parameter", Some(param))));
    let facts: Vec<_> = facts.filter_map(|(name, value)| Some(vec![name.to_owned(), printable(&value?)])).collect();
    let parts = [
        aligned(&facts, |_| false),
        if phases.is_empty() { String::new() } else { tree(phases, run.status) },
        if *phases_left_out > 0 { format!("... and {} more phases", grouped(*phases_left_out)) } else { String::new() },
        lines(log.iter()),
        run.error.iter().flat_map(|error| error.lines()).map(printable).collect::<Vec<_>>().join("\n"),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Each phase below the one that it is in, and indented.
fn tree(phases: &[Phase], status: Status) -> String {
    let heading = ["phase", "start", "time", "count", "read", "written", "rejected", ""];
    let within = |parent, depth| {
        (0..phases.len()).rev().filter(move |at| phases[*at].parent == parent).map(move |at| (at, depth))
    };
    let (mut rows, mut left) = (vec![heading.map(str::to_owned).to_vec()], within(None, 0).collect::<Vec<_>>());
    while let Some((at, depth)) = left.pop() {
        let phase = &phases[at];
        let name = format!("{}{} {}", "  ".repeat(depth), format!("{:?}", phase.kind).to_lowercase(), phase.name);
        let counts = phase.rows.as_ref().map(|rows| [rows.read, rows.written, rows.rejected].map(grouped));
        let failed = if phase.kind == PhaseKind::Entry && phase.error.is_none() { "false" } else { "failed" };
        let remark = match (phase.unfinished, phase.failed, phase.count) {
            (1.., ..) if status == Status::Running => "running".to_owned(),
            (1.., ..) => "unfinished".to_owned(),
            (_, 0, _) => String::new(),
            (_, _, 1) => failed.to_owned(),
            (_, count, _) => format!("{} {failed}", grouped(count)),
        };
        let cells = [printable(&name), seconds(phase.start), seconds(phase.seconds), grouped(phase.count)];
        rows.push(cells.into_iter().chain(counts.unwrap_or_default()).chain([remark]).collect());
        left.extend(within(Some(at), depth + 1));
    }
    aligned(&rows, |column| (1..heading.len() - 1).contains(&column))
}

fn lines<'a>(log: impl Iterator<Item = &'a Line>) -> String {
    let (mut shown, mut next) = (Vec::new(), 1);
    for Line { number, time, level, source, message } in log {
        shown.extend((*number > next).then(|| format!("... {} lines are left out", grouped(number - next))));
        let time = time.local("%H:%M:%S%.3f");
        shown.extend(plain(*level, source, message).lines().map(|line| format!("{time} {line}")));
        next = number + 1;
    }
    shown.join("\n")
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.3} s")
}
