//! The script step as its users meet it. The language itself is tested in `samovar-expr`.

use insta::assert_snapshot;

use crate::project::{Project, numbers};

/// The step `it` with these options, after rows with the Integer `n`.
fn step(options: &str, values: impl IntoIterator<Item = i64>) -> Project {
    let rows = "[steps.rows]\ntype = 'csv-input'\npath = 'n.csv'\nfields = [{ name = 'n', type = 'integer' }]";
    let step = format!("[steps.it]\ntype = 'script'\nfrom = 'rows'\n{options}");
    Project::with(&format!("[params]\nunit = 'kg'\n{rows}\n{step}")).file("n.csv", numbers(values))
}

fn script(script: &str, values: impl IntoIterator<Item = i64>) -> Project {
    step(&format!("script = '''{script}'''"), values)
}

fn failure(project: Project) -> String {
    project.run().failed_with(&[]).stderr
}

const WRITE: &str = "[steps.write]\ntype = 'text-output'\nfrom = 'it'\npath = '-'";

#[test]
fn a_script_makes_fields_skips_rows_and_reads_parameters() {
    let project = script(r#"if n % 2 == 0 { skip(); } let weight = `${n * 10} ${param("unit")}`;"#, 1..=3);
    assert_eq!(project.rows("it"), ["n|weight", "1|10 kg", "3|30 kg"]);
}

#[test]
fn a_failed_row_shows_its_place_its_value_and_the_line_of_the_script() {
    script("let share = 100 / n;", [4, 0]).run().failed_with(&["division by zero", "n.csv", "`n`", "100 / n"]);
}

#[test]
fn parsing_a_date_says_what_its_masks_leave_over() {
    let parsing = |call: &str| script(&format!(r#"let at = "2024-03-01 02:00 PM".{call};"#), [1]).run();
    parsing(r#"parse_date("yyyy-MM-dd")"#).failed_with(&["`02:00 PM` is left over", "`parse_leading_date`"]);
    parsing(r#"parse_date_any("yyyy-MM-dd", "yyyy-MM-dd HH:mm")"#).failed_with(&["HH:mm`, `PM` is left over"]);
}

#[test]
fn check_finds_a_misspelt_name() {
    script("let a = n.to_strng();", [1]).samovar(&["check", "p.toml"]).failed_with(&["did you mean `to_string`?"]);
}

#[test]
fn check_says_why_a_script_is_interpreted() {
    let outcome = script("let a = [n].len();", [1]).samovar(&["check", "p.toml"]).succeeded();
    assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains("because of an array in line 1"));
}

#[test]
fn state_and_emitted_rows_are_the_same_on_any_count_of_threads() {
    const ROWS: i64 = 150_000;
    let options = "start = 'let sum = 0;'\nscript = 'sum += n; let total = sum; for k in 0..n % 3 { emit(); }'\n\
                   end = 'n = -1; let total = sum; emit();'";
    let project = step(&format!("{options}\n{WRITE}"), 1..=ROWS);
    let rows = (1..=ROWS).flat_map(|n| (0..n % 3).map(move |k| format!("{n},{},{k}\n", n * (n + 1) / 2)));
    let expected = format!("n,total,k\n{}-1,{},\n", rows.collect::<String>(), ROWS * (ROWS + 1) / 2);
    for threads in ["1", "4"] {
        assert!(project.samovar(&["run", "p.toml", "--threads", threads]).succeeded().stdout == expected);
    }
}

#[test]
fn end_runs_with_no_rows_and_leaves_other_fields_null() {
    let options = format!("start = 'let rows = 0;'\nscript = 'rows += 1;'\nend = 'let all = rows; emit();'\n{WRITE}");
    assert_eq!(step(&options, []).run().succeeded().stdout, "n,all\n,0\n");
    assert_eq!(step(&options, [7, 8]).run().succeeded().stdout, "n,all\n7,\n8,\n,2\n");
}

#[test]
fn print_logs_in_the_order_of_the_rows() {
    for other in ["", "[n];"] {
        let script = format!("script = '{other} for k in 0..2 {{ print(`<${{n}}.${{k}}>`); }}'");
        let log = step(&format!("start = 'print(\"<first>\");'\n{script}"), [1, 2]).run().succeeded().stderr;
        let lines: Vec<&str> = log.lines().filter_map(|line| Some(&line[line.find('<')?..])).collect();
        assert_eq!(lines, ["<first>", "<1.0>", "<1.1>", "<2.0>", "<2.1>"]);
    }
}

#[test]
fn shared_files_are_compiled_whatever_editor_saved_them() {
    let project = step("file = 'rows.rhai'\ninclude = ['lib/${unit}.rhai']", [2])
        .file("rows.rhai", "\u{FEFF}// Weighs.\r\nlet weight = label(n * FACTOR);\r\n")
        .file(
            "lib/kg.rhai",
            "\u{FEFF}const FACTOR = 10;\r\nconst UNIT = param(\"unit\");\r\nfn label(x) { `${x} ${UNIT}` }",
        );
    assert_eq!(project.rows("it"), ["n|weight", "2|20 kg"]);
    let outcome = project.samovar(&["check", "p.toml"]).succeeded();
    assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains("compiled to column operations"));
}

#[test]
fn a_rejected_row_emits_nothing_and_the_error_output_says_why() {
    let options = "script = 'emit(); let x = 6 / n; emit();'\n[steps.bad]\ntype = 'dummy'\nfrom = 'it.errors'";
    let project = step(options, [0, 3]);
    assert_eq!(project.rows("it"), ["n|x", "3|", "3|2"]);
    assert!(project.rows("bad")[1].contains("division by zero"));
}

#[test]
fn mistakes_in_files() {
    let including = |library: &str| {
        failure(step("script = 'let x = f(n);'\ninclude = ['lib.rhai']", [1]).file("lib.rhai", library))
    };
    let messages = [
        including("// One.\r\nfn f(x) {\r\n    x.uper()\r\n}"),
        including("fn f(x) { x }\nlet rate = 2;"),
        including("fn f(x) { x + }"),
        including("fn f(x) { [x][0] }"),
        failure(step("file = 'none.rhai'", [1])),
        failure(step("start = 'let x = 1;'", [1])),
    ];
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn failures_of_rows_and_of_the_end() {
    let messages = [
        failure(script("\nlet a = n - 1;\nlet b = [a][a] + \"!\";\n", [1, 2])),
        failure(step("start = 'let seen = #{};'\nscript = 'seen[n] = true;'", [1])),
        failure(step(
            "start = 'let sum = 0;'\nscript = 'sum += n;'\nend = 'if sum != 0 { throw `${sum} is left`; }'",
            [1, 2],
        )),
    ];
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn an_endless_loop_shows_itself_and_its_row() {
    assert_snapshot!(failure(script("\nlet left = n;\nwhile left != 0 {\n    left -= 2;\n}\n", [2, 4, 5, 6])));
}
