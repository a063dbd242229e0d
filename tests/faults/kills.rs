//! Signals.

use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

use super::{copying, drafts, ended, held, recovers, shell, start, wait_for};
use crate::project::{Project, numbers, signal};

const ROWS: usize = 3000;

/// Each run writes its own number into a table and three files, by way of a sort that needs temporary files.
const FOUR_TARGETS: &str = r#"
connections.db.url = "sqlite:out.db"
params.run = 0
[steps]
read = { type = "csv-input", path = "in.csv", fields = [{ name = "n", type = "integer" }] }
mark = { type = "get-variables", from = "read", fields = [{ name = "run", value = "${run}" }] }
sort = { type = "sort", from = "mark", by = ["n"] }
table = { type = "table-output", from = "sort", connection = "db", table = "t", create = true, truncate = true }
plain = { type = "text-output", from = "sort", path = "out/plain.csv", header = false }
packed = { type = "text-output", from = "sort", path = "out/packed.csv.gz", header = false }
log = { type = "text-output", from = "sort", path = "log.csv", header = false, append = true }"#;

fn rows_of(run: usize) -> String {
    (1..=ROWS).map(|n| format!("{n},{run}\n")).collect()
}

/// What the table and the three files hold.
fn targets(project: &Project) -> [String; 4] {
    let database = rusqlite::Connection::open(project.path("out.db")).unwrap();
    let table = database.query_row("select group_concat(n || ',' || run || char(10), '') from t", (), |row| row.get(0));
    let (file, mut packed) = (std::fs::File::open(project.path("out/packed.csv.gz")).unwrap(), String::new());
    flate2::read::GzDecoder::new(file).read_to_string(&mut packed).unwrap();
    [table.unwrap(), project.read("out/plain.csv"), packed, project.read("log.csv")]
}

/// `SAMOVAR_TEST_KILLS` asks for more kills.
#[test]
fn a_kill_at_any_moment_leaves_each_target_old_or_new() {
    let wanted = std::env::var("SAMOVAR_TEST_KILLS").map_or(60, |count| count.parse().unwrap());
    let project = Project::with(FOUR_TARGETS).file("in.csv", numbers((1..=ROWS).rev())).file("tmp/other", "");
    let command = |run: usize| {
        let mut command = project.command(&["run", "p.toml", "--memory", "64KiB", "-p", &format!("run={run}")]);
        command.env("TMPDIR", project.path("tmp")).stderr(Stdio::null());
        command
    };
    let whole_run = |run| {
        std::fs::write(project.path("log.csv"), "").unwrap();
        let start = Instant::now();
        assert!(command(run).status().unwrap().success());
        let time = start.elapsed();
        assert!(targets(&project).iter().all(|target| *target == rows_of(run)));
        let listing = shell(&project, "find . -type f -o -name '.s*' | LC_ALL=C sort | xargs").stdout;
        assert_eq!(listing, "./in.csv ./log.csv ./out.db ./out/packed.csv.gz ./out/plain.csv ./p.toml ./tmp/other\n");
        time
    };
    let (mut random, mut time, mut run) = (fastrand::Rng::with_seed(1), whole_run(0), 0);
    // How many kills came when so many targets were new, and how many left something to clear.
    let (mut kills, mut littered) = ([0; 5], 0);
    while kills.iter().sum::<usize>() < wanted {
        run += 1;
        if run % 10 == 0 {
            time = whole_run(run);
            continue;
        }
        let (before, mut process) = (targets(&project), command(run).spawn().unwrap());
        // Most kills come late, where the commit is.
        std::thread::sleep(time.mul_f64(random.f64().sqrt() * 1.1));
        process.kill().unwrap();
        let code = process.wait().unwrap().code();
        littered += usize::from(drafts(&project) > 0);
        let (after, rows) = (targets(&project), rows_of(run));
        let new = [rows.clone(), rows.clone(), rows.clone(), before[3].clone() + &rows];
        let is_new: Vec<bool> = after.iter().zip(&new).map(|(after, new)| after == new).collect();
        assert!((0..4).all(|at| is_new[at] || after[at] == before[at]), "run {run} has damaged a target");
        assert!(is_new[0] || !is_new.contains(&true), "run {run} has renamed a file before its commit");
        match code {
            None => kills[is_new.iter().filter(|is_new| **is_new).count()] += 1,
            Some(code) => assert_eq!((code, is_new), (0, vec![true; 4])),
        }
    }
    whole_run(run + 1);
    eprintln!("kills by the count of new targets: {kills:?}; {littered} left hidden files");
    assert!(littered > 0);
}

#[test]
fn no_pattern_finds_what_a_killed_run_has_left() {
    let project =
        copying("").file("list.toml", "[steps.all]\ntype = 'get-file-names'\nfiles = [{ path = '.', pattern = '.*' }]");
    let mut run = held(&project, &[]);
    run.kill().unwrap();
    run.wait().unwrap();
    let listed = project.samovar(&["preview", "list.toml", "all", "--plain"]).succeeded().stdout;
    assert!(listed.contains("out.csv") && !listed.contains(".samovar") && drafts(&project) == 1, "{listed}");
    recovers(&project, &["list.toml"]);
}

#[test]
fn one_signal_stops_a_run_whose_input_is_silent() {
    for name in ["INT", "TERM"] {
        let project = copying("");
        let mut run = held(&project, &[]);
        signal(&run, name);
        wait_for(|| run.try_wait().unwrap().is_some());
        ended(run).failed_with(&["interrupted"]);
        assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml"]);
        recovers(&project, &[]);
    }
}

#[test]
fn one_signal_stops_a_run_whose_pipe_has_no_writer() {
    let project = copying("");
    shell(&project, "mkfifo pipe").succeeded();
    let mut run = start(&mut project.command(&["run", "p.toml", "-p", "in=pipe"]));
    let open = || std::fs::read_dir(format!("/proc/{}/fd", run.id())).unwrap().flatten();
    wait_for(|| open().any(|file| file.path().read_link().is_ok_and(|path| path.ends_with("pipe"))));
    signal(&run, "TERM");
    wait_for(|| run.try_wait().unwrap().is_some());
    ended(run).failed_with(&["interrupted"]);
    recovers(&project, &["pipe"]);
}
