//! The scheduler on the real clock. Its logic has tests of its own, on a clock that they control.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::project::Project;

const SAY: &str = "[params]\nWORD = 'none'\n[entries.say]\ntype = 'write-to-log'\nmessage = 'says ${WORD}'";

#[test]
fn the_next_times_are_listed_and_wrong_schedules_refused() {
    let own = format!("schedule = {{ cron = '30 2 * * *', time-zone = 'Asia/Kolkata' }}\n{SAY}");
    let project = Project::with(SAY).file("own.toml", &own).file("bad.toml", own.replace("30 2", "30 25"));
    let listed = project.samovar(&["schedule", "own.toml", "--list", "--count", "2"]).succeeded().stdout;
    assert!(listed.starts_with("own.toml: 30 2 * * * in Asia/Kolkata\n"), "{listed}");
    assert_eq!(listed.matches(" 02:30:00 +05:30\n").count(), 2);
    let given = project.samovar(&["schedule", "own.toml", "--list", "--cron", "@yearly", "--time-zone", "Asia/Tokyo"]);
    assert_eq!(given.succeeded().stdout.matches("-01-01 00:00:00 +09:00\n").count(), 5);

    project.samovar(&["schedule", "p.toml"]).failed_with(&["p.toml has no schedule"]);
    project.samovar(&["schedule", "p.toml", "--cron", "0 0 30 2 *"]).failed_with(&["would never run"]);
    project.samovar(&["check", "bad.toml"]).failed_with(&["`30 25 * * *` is no cron expression"]);
    for call in [&["own.toml", "./own.toml"][..], &["own.toml", "--", "--threds", "2"], &["p.toml", "--cron", "noon"]] {
        assert_eq!(project.samovar(&[&["schedule"], call].concat()).code, Some(2), "{call:?}");
    }
}

#[cfg(unix)]
#[test]
fn files_run_side_by_side_until_a_signal_stops_them() {
    let hanging = "[params]\nWORD = ''\n[entries.wait]\ntype = 'delay'\ntime = 1\nunit = 'hours'";
    let project = Project::with(SAY).file("hangs.toml", hanging).file("fails.toml", "[entries.no]\ntype = 'abort'");
    let flags = "schedule p.toml hangs.toml fails.toml --every 100ms --grace 0s -- -p WORD=hello";
    let mut scheduler = project.command(&flags.split(' ').collect::<Vec<_>>()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(scheduler.stderr.take().unwrap()).lines().map(Result::unwrap);

    let mut awaited = vec![
        "p.toml: say: says hello",
        "p.toml: succeeded",
        "error: fails.toml: failed",
        "warning: hangs.toml: missed",
    ];
    let seen: Vec<String> = (lines.by_ref().take(500))
        .map_while(|line| {
            awaited.retain(|text| !line.contains(text));
            (!awaited.is_empty()).then_some(line)
        })
        .collect();
    crate::project::signal(&scheduler, "TERM");
    let rest: Vec<String> = lines.collect();
    assert_eq!(scheduler.wait().unwrap().code(), Some(0));
    assert!(awaited.is_empty(), "{awaited:?} is not in {seen:#?}");
    assert_eq!(seen.iter().chain(&rest).filter(|line| line.ends_with("hangs.toml: starting")).count(), 1);
    assert!(rest.iter().any(|line| line.contains("error: hangs.toml: failed")), "{rest:#?}");
}
