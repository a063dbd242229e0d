//! What a failed run leaves behind, and what becomes of rejected rows.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, numbers};

/// The step `read`, with `options`, feeds `out.csv`.
fn copying(data: &str, options: &str) -> Project {
    let pipeline = format!(
        "[connections.db]\nurl = 'sqlite:out.db'\n\
         [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = 'out.csv'\n\
         [steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{{ name = 'n', type = 'integer' }}]\n{options}"
    );
    Project::with(&pipeline).file("in.csv", data).file("out.csv", "earlier")
}

const TO_FILE: &str = "\n[steps.bad]\ntype = 'text-output'\nfrom = 'read.errors'\npath = 'bad.csv'\n";

/// The numbers up to `count`, with an `x` before those in `bad`.
fn spoilt(count: usize, bad: &[usize]) -> String {
    numbers((1..=count).map(|n| if bad.contains(&n) { format!("x{n}") } else { n.to_string() }))
}

#[test]
fn the_earliest_bad_row_is_reported_and_the_earlier_output_stays() {
    let project = copying(&spoilt(400_000, &[150_000, 150_001, 399_999]), "");
    for threads in ["1", "8"] {
        let outcome = project.samovar(&["run", "p.toml", "--threads", threads]);
        outcome.failed_with(&["step `read`", "in.csv, line 150001", "field `n`", "\"x150000\""]);
    }
    assert_eq!(project.read("out.csv"), "earlier");
    assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml"]);
}

#[test]
fn an_earlier_row_that_fails_in_a_later_step_comes_first() {
    let script = "[steps.divide]\ntype = 'script'\nfrom = 'read'\nscript = 'let share = 10 / (n - 2);'";
    copying(&spoilt(5, &[4]), script).run().failed_with(&["step `divide`", "in.csv, line 3"]);
}

#[test]
fn a_failed_run_makes_no_folder() {
    let writer = "[steps.deep]\ntype = 'text-output'\nfrom = 'read'\npath = 'new/er/out.csv'";
    let project = copying(&spoilt(3, &[3]), writer);
    project.run().failed_with(&["x3"]);
    assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml"]);
}

#[test]
fn rejected_rows_come_with_their_file_line_and_text() {
    let project = copying(
        "n,note\n1,a\n\"x\",\"two\nlines\"\n3,c\ny,d\n",
        &format!("{TO_FILE}fields = ['error_field', 'error_file', 'error_line', 'error_text']"),
    );
    assert!(project.run().succeeded().stderr.contains("2 rows rejected"));
    assert_eq!(project.read("out.csv"), "n\n1\n3\n");
    let rejects = "error_field,error_file,error_line,error_text\nn,in.csv,3,\"\"\"x\"\",\"\"two\nlines\"\"\"\nn,in.csv,6,\"y,d\"\n";
    assert_eq!(project.read("bad.csv"), rejects);
}

#[test]
fn too_many_rejects_fail_the_run_and_survive_it() {
    let options = format!("errors = {{ max = 2, add = {{ line = 'line' }} }}{TO_FILE}fields = ['line']");
    let project = copying(&spoilt(400_000, &[5, 200_000, 300_000, 300_001, 390_000]), &options);
    for threads in ["1", "8"] {
        project.samovar(&["run", "p.toml", "--threads", threads]).failed_with(&["line 300001", "the limit is 2"]);
        assert_eq!(project.read("bad.csv"), "line\n6\n200001\n300001\n");
        assert_eq!(project.read("out.csv"), "earlier");
    }
}

#[test]
fn the_share_of_rejects_counts_from_min_rows_on_or_else_at_the_end() {
    let run =
        |bad: &[usize], limits: &str| copying(&spoilt(100, bad), &format!("errors = {{ {limits} }}{TO_FILE}")).run();
    run(&[1, 2, 3], "max-percent = 3").succeeded();
    run(&[1, 2, 3, 4], "max-percent = 3").failed_with(&["4 of 100 rows", "3%"]);
    run(&[1, 2, 3], "max-percent = 3, min-rows = 50").failed_with(&["3 of 50 rows"]);
    run(&[1, 60], "max-percent = 3, min-rows = 50").failed_with(&["line 61", "2 of 60 rows"]);
    run(&[1, 2, 3], "max-percent = 1, min-rows = 101").succeeded();
}

#[test]
fn rejects_survive_through_a_sort_and_in_a_table_while_the_other_tables_roll_back() {
    let steps = "errors.max = 1
        [steps.load]
        type = 'table-output'
        from = 'read'
        connection = 'db'
        table = 'good'
        create = true
        [steps.sorted]
        type = 'sort'
        from = 'read.errors'
        by = [{ field = 'error_line', descending = true }]
        [steps.bad]
        type = 'table-output'
        from = 'sorted'
        connection = 'db'
        table = 'bad'
        create = true";
    let project = copying(&spoilt(9, &[2, 4, 6]), steps);
    project.run().failed_with(&["x4"]);
    let database = rusqlite::Connection::open(project.path("out.db")).unwrap();
    let one = |query| database.query_row(query, (), |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(one("select group_concat(name) from sqlite_schema"), "bad");
    assert_eq!(one("select group_concat(error_text) from bad"), "x4,x2");
}

#[test]
fn a_writer_marked_so_keeps_the_rows_before_the_failure() {
    let writer = "[steps.part]\ntype = 'text-output'\nfrom = 'read'\npath = 'part.csv'\nkeep-on-failure = true";
    let project = copying(&spoilt(5, &[3]), writer);
    project.run().failed_with(&["x3"]);
    assert_eq!((project.read("part.csv"), project.read("out.csv")), (numbers(1..=2), "earlier".into()));
}

#[test]
fn two_steps_cannot_replace_one_file() {
    let project = copying("n\n1\n", "[steps.twin]\ntype = 'text-output'\nfrom = 'read'\npath = './out.csv'");
    project.run().failed_with(&["step `twin`", "`write` also writes"]);
    assert_eq!(project.read("out.csv"), "earlier");
}

#[test]
fn a_replaced_file_keeps_its_rights_and_the_link_to_it() {
    let project = copying("n\n1\n", "");
    fs::rename(project.path("out.csv"), project.path("real.csv")).unwrap();
    fs::set_permissions(project.path("real.csv"), PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("real.csv", project.path("out.csv")).unwrap();
    project.run().succeeded();
    assert!(project.path("out.csv").is_symlink());
    assert_eq!(project.read("real.csv"), "n\n1\n");
    assert_eq!(project.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_mask_that_would_give_wrong_dates_is_refused() {
    let project = copying("n\n2024-03-05\n", "");
    let pipeline = project.read("p.toml").replace("'integer'", "'date', mask = 'YYYY-MM-DD'");
    project.file("p.toml", pipeline).run().failed_with(&["wrong dates", "write `y`", "write `d`"]);
}

#[test]
fn a_row_that_is_rejected_for_a_lazy_value_reaches_its_writer() {
    let steps = "lazy = true\n[steps.big]\ntype = 'filter'\nfrom = 'read'\ncondition = 'n > 1'\n\
                 [steps.bad]\ntype = 'text-output'\nfrom = 'big.errors'\npath = 'bad.csv'\nfields = ['n', 'error_text']";
    let project = copying(&spoilt(3, &[2]), steps);
    let pipeline = project.read("p.toml").replacen("from = 'read'", "from = 'big'", 1);
    let project = project.file("p.toml", pipeline);
    project.run().succeeded();
    assert_eq!([project.read("out.csv"), project.read("bad.csv")], ["n\n3\n", "n,error_text\n,x2\n"]);
}

#[test]
fn a_target_that_cannot_be_a_file_fails_before_any_output_is_final() {
    for (path, cause) in [("x".repeat(300), "too long"), ("new/".into(), "a folder"), ("~/a".into(), "${user.home}")] {
        let project = copying("n\n1\n", &format!("[steps.odd]\ntype = 'text-output'\nfrom = 'read'\npath = '{path}'"));
        project.run().failed_with(&["step `odd`", cause]);
        assert_eq!(project.read("out.csv"), "earlier");
    }
    let project = copying("n\n1\n", "");
    project.samovar(&["run", "p.toml", "--capture", "no/rows.json"]).failed_with(&["no/rows.json"]);
    assert_eq!(project.read("out.csv"), "earlier");
}

#[test]
fn a_key_that_comes_back_is_reported_with_its_line() {
    let unique = "[steps.once]\ntype = 'unique'\nfrom = 'read'\nby = ['n']";
    let data = numbers((1..=300_000).flat_map(|n| [n, n]).chain([7]));
    copying(&data, unique).run().failed_with(&["step `once`", "comes back", "in.csv, line 600002"]);
}
