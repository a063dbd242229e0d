//! Bad values, tasks that fail, and Ctrl-C.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::{CLUSTER, assert_same_files, command, configuration, counts, from_orders, job, orders, run};
use crate::project::{Outcome, Project, signal, wait_for};

#[test]
fn a_bad_value_fails_as_in_a_local_run_and_leaves_the_old_file() {
    let write = "write = { type = 'text-output', from = 'orders', path = 'out.csv' }";
    let late = "number = { type = 'add-sequence', from = 'orders', field = 'n' }
        check = { type = 'script', from = 'number', script = 'if n == 9000 { throw \"too many\" }' }";
    let unplaced = "[steps]
        rows = { type = 'generate-rows', rows = 20000 }
        number = { type = 'add-sequence', from = 'rows', field = 'n' }
        check = { type = 'script', from = 'number', script = 'if n == 15000 { throw \"too many\" }' }";
    let project = || {
        Project::new()
            .file("samovar.toml", configuration("split-size = '100KiB'"))
            .file("orders.csv", orders(20_000).replace("\n12346,", "\nx12346,").replace("\n19001,", "\ny,"))
            .file("out.csv", "old")
            .file("value.toml", from_orders(write))
            .file("late.toml", from_orders(late))
            .file("unplaced.toml", unplaced)
            .file("job.toml", job(&["value.toml", "late.toml", "unplaced.toml"]))
    };
    let (local, on_spark) = (project(), project());
    let errors = |outcome: Outcome| {
        let log = outcome.failed_with(&["x12346", "orders.csv, line 15092", "too many"]).stderr;
        log.lines().filter(|line| line.contains("error") || line.contains(" = ")).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(errors(local.samovar(&["run", "job.toml"])), errors(run(&mut command(&on_spark, &["run", "job.toml"]))));
    assert_eq!(on_spark.read("out.csv"), "old");
    assert_same_files(&local, &on_spark);
}

#[test]
fn tasks_that_fail_once_after_all_their_work_duplicate_nothing() {
    let steps = "write = { type = 'text-output', from = 'orders', path = 'out.csv', append = true }
        load = { type = 'table-output', from = 'orders', connection = 'db', table = 'orders' }
        [connections.db]\nurl = 'sqlite:shop.db'";
    let tries = Project::new();
    let script = format!(
        "#!/bin/sh\n'{}' \"$@\"\nfor try in 1 2; do mkdir '{}'/$try 2>/dev/null && exit 3; done\nexit 0\n",
        env!("CARGO_BIN_EXE_samovar"),
        tries.path("").display()
    );
    let tries = tries.file("worker", script);
    std::fs::set_permissions(tries.path("worker"), PermissionsExt::from_mode(0o755)).unwrap();
    let project = || {
        let keys = format!("split-size = '100KiB'\nworker = '{}'", tries.path("worker").display());
        let project = Project::with(&from_orders(steps)).file("samovar.toml", configuration(&keys));
        let project = project.file("orders.csv", orders(10_000)).file("out.csv", "id,customer,amount,note\n0,old,0,\n");
        let table = "create table orders (id integer primary key, customer text, amount integer, note text)";
        rusqlite::Connection::open(project.path("shop.db")).unwrap().execute(table, []).unwrap();
        project
    };
    let (local, on_spark) = (project(), project());
    local.run().succeeded();
    run(&mut command(&on_spark, &["run", "p.toml"])).succeeded();
    assert_eq!(tries.listing(), ["1", "2", "worker"]);
    assert_same_files(&local, &on_spark);
    assert_eq!(counts(&local), counts(&on_spark));
}

/// The processes whose environment names the project's state folder, which are those that its run has started.
fn processes_of(project: &Project) -> Vec<String> {
    let mark = project.state().with_file_name("work");
    let read = |process: &std::path::Path, name| {
        String::from_utf8_lossy(&std::fs::read(process.join(name)).unwrap_or_default()).into_owned()
    };
    let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let own = processes.filter(|process| read(process, "environ").contains(mark.to_str().unwrap()));
    own.map(|process| read(&process, "cmdline")).collect()
}

#[test]
fn ctrl_c_stops_the_application_and_its_tasks() {
    let pipeline = "[steps]
        rows = { type = 'generate-rows', rows = 1 }
        wait = { type = 'delay', from = 'rows', time = 600 }
        number = { type = 'add-sequence', from = 'wait', field = 'n' }
        write = { type = 'text-output', from = 'number', path = 'out.csv' }";
    let project = Project::with(pipeline).file("samovar.toml", configuration(""));
    let _turn = CLUSTER.lock();
    let mut run =
        command(&project, &["run", "p.toml", "--log-level", "detail"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("rows: 1 task")));
    wait_for(|| processes_of(&project).iter().any(|line| line.contains("briefing-")));
    signal(&run, "INT");
    assert!(log.collect::<String>().contains("the run was interrupted"));
    assert_eq!(run.wait().unwrap().code(), Some(1));
    wait_for(|| processes_of(&project).is_empty());
    assert_eq!(project.listing(), ["p.toml", "samovar.toml"]);
}
