//! The rows, their order and the counts are those of a local run.

use super::{assert_same_files, command, configuration, counts, from_orders, job, orders, run};
use crate::plugins::with_rust_example;
use crate::project::Project;

/// Runs `job.toml` of one project here and of its twin on Spark, and gives what the latter has logged.
fn same_on_spark(project: impl Fn() -> Project) -> String {
    let (local, on_spark) = (project(), project());
    let args = ["run", "job.toml", "--plugins", "plugins", "--log-level", "detail"];
    local.samovar(&args).succeeded();
    let log = run(&mut command(&on_spark, &args)).succeeded().stderr;
    assert!(!log.contains("error") && !log.contains("all steps run on this machine"), "{log}");
    assert_same_files(&local, &on_spark);
    counts(&local).into_iter().zip(counts(&on_spark)).for_each(|(local, on_spark)| assert_eq!(local, on_spark));
    assert_eq!(log.matches("started the application").count(), 1, "{log}");
    log
}

#[test]
fn the_samples_and_a_plugin() {
    let samples = ["hello-world", "greetings", "projects", "rainy-days", "sales", "payments"];
    let files = samples.map(|name| format!("{name}/{name}.toml"));
    let log = same_on_spark(|| {
        let project = with_rust_example(Project::new().file("samovar.toml", configuration("")));
        project.samovar(&["samples", "."]).succeeded();
        project.file("job.toml", job(&files.each_ref().map(String::as_str)))
    });
    assert!(log.contains("read, check, pay: 1 task"), "{log}");
}

#[test]
fn each_kind_of_stage_in_many_tasks() {
    let keyed = from_orders(
        "all = { type = 'memory-group-by', from = 'orders', by = ['customer'], aggregates = [{ name = 'ids', function = 'concat', field = 'id' }] }
        many = { type = 'text-output', from = 'all', path = 'many.csv' }
        some = { type = 'memory-group-by', from = 'orders', by = ['amount'], aggregates = [{ name = 'last', function = 'last', field = 'id' }] }
        few = { type = 'json-output', from = 'some', path = 'few.json' }
        sorted = { type = 'sort', from = 'orders', by = [{ field = 'amount', descending = true }, { field = 'note' }] }
        runs = { type = 'group-by', from = 'sorted', by = ['amount'], aggregates = [{ name = 'sum', function = 'sum', field = 'id' }] }
        ties = { type = 'text-output', from = 'sorted', path = 'sorted.csv' }
        sums = { type = 'text-output', from = 'runs', path = 'sums.csv' }",
    );
    let joined = from_orders(
        "first = { type = 'distinct', from = 'orders', by = ['customer'] }
        left = { type = 'sort', from = 'first', by = [{ field = 'id' }] }
        again = { type = 'csv-input', path = 'orders.csv', fields = [{ name = 'id', type = 'integer' }, { name = 'customer' }, { name = 'amount' }, { name = 'note' }] }
        right = { type = 'sort', from = 'again', by = [{ field = 'id' }] }
        merged = { type = 'merge-join', left = 'left', right = 'right', join = 'full', keys = [{ left = 'id', right = 'id' }] }
        names = { type = 'csv-input', path = 'names.csv', fields = [{ name = 'amount', type = 'integer' }, { name = 'word' }] }
        named = { type = 'join', from = 'merged', right = 'names', join = 'left', keys = [{ field = 'amount' }] }
        number = { type = 'add-sequence', from = 'named', field = 'n' }
        write = { type = 'text-output', from = 'number', path = 'joined.csv' }",
    );
    let rejecting = from_orders(
        "check = { type = 'script', from = 'orders', file = 'check.rhai' }
        good = { type = 'xml-output', from = 'check', path = 'good.xml' }
        bad = { type = 'text-output', from = 'check.errors', path = 'bad.csv' }",
    );
    let log = same_on_spark(|| {
        Project::new()
            .file("samovar.toml", configuration("split-size = '400KiB'"))
            .file("plugins/none", "")
            .file("orders.csv", orders(60_000))
            .file("names.csv", "amount,word\n1,one\n2,two\n2,deux\n")
            .file("check.rhai", "if id % 5000 == 17 { throw \"unlucky\" }\nlet twice = 2 * amount;")
            .file("keyed.toml", &keyed)
            .file("joined.toml", &joined)
            .file("rejecting.toml", &rejecting)
            .file("job.toml", job(&["keyed.toml", "joined.toml", "rejecting.toml"]))
    });
    let tasks = |round: &str| log.split_once(round).and_then(|(_, rest)| rest.split(' ').next()?.parse::<u32>().ok());
    let rounds = ["all, many: ", "sorted, runs, ties, sums: ", " first: ", "merged: ", "orders, check, good: "];
    assert!(rounds.into_iter().all(|round| tasks(round) > Some(1)), "{log}");
}
