//! Files that run other files.

use crate::project::{Project, numbers};

const READ: &str = r#"[steps]
read = { type = "csv-input", path = "in.csv", fields = [{ name = "n", type = "integer" }] }
"#;

fn caller(steps: &str) -> Project {
    Project::with(&format!("{READ}{steps}")).file("in.csv", numbers([1, 1, 2]))
}

fn captured(project: &Project, flags: &[&str], step: &str) -> String {
    let run = project.samovar(&[&["run", "p.toml", "--capture", "-"], flags].concat()).succeeded();
    serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()[step]["rows"].to_string()
}

#[test]
fn a_listed_value_beats_the_callers_variable_which_beats_the_default() {
    let child = r#"unknown-variables = "keep"
params = { n = "none", tea = "none", cup = "none" }
[steps]
get = { type = "get-variables", fields = [{ name = "seen", value = "${n} ${tea} ${cup} ${pot}" }] }
give = { type = "rows-to-result", from = "get" }"#;
    for (passes, seen) in [(true, "2 Assam none big"), (false, "2 none none ${pot}")] {
        let project = caller(&format!(
            r#"run = {{ type = "executor", from = "read", file = "child", group-field = "n", params = ["n"], pass-variables = {passes}, result-fields = ["seen"] }}
end = {{ type = "dummy", from = "run.rows" }}"#
        ));
        let rows =
            captured(&project.file("child.toml", child), &["-p", "n=9", "-p", "tea=Assam", "-p", "pot=big"], "end");
        assert_eq!(rows, format!(r#"[["{}"],["{seen}"]]"#, seen.replace('2', "1")));
    }
}

#[test]
fn a_variable_that_a_child_sets_reaches_the_next_one() {
    let child = r#"[steps]
get = { type = "get-variables", fields = [{ name = "trail", value = "${trail}x" }] }
set = { type = "set-variables", from = "get", variables = ["trail"] }
give = { type = "rows-to-result", from = "set" }"#;
    let project = caller(
        r#"run = { type = "executor", from = "read", file = "child.toml", pass-variables = true, result-fields = ["trail"] }
end = { type = "dummy", from = "run.rows" }"#,
    );
    assert_eq!(captured(&project.file("child.toml", child), &["-p", "trail=-"], "end"), r#"[["-x"],["-xx"],["-xxx"]]"#);
}

#[test]
fn a_child_reads_a_staged_file_and_names_it_in_its_result() {
    let child = r#"[steps]
read = { type = "csv-input", path = "new.csv" }
path = { type = "add-constants", from = "read", fields = [{ name = "path", value = "new.csv" }] }
name = { type = "files-to-result", from = "path", field = "path" }"#;
    let project = caller(
        r#"write = { type = "text-output", from = "read", path = "new.csv" }
run = { type = "executor", from = "write", after = "write", file = "child.toml", group-size = 0 }
end = { type = "dummy", from = "run.files" }"#,
    )
    .file("child.toml", child);
    let rows = captured(&project, &[], "end");
    assert_eq!(rows, format!(r#"[["file://{}"]]"#, project.path("new.csv").canonicalize().unwrap().display()));
}

#[test]
fn a_failure_names_the_chain_of_files() {
    let runs = |file: &str| format!("run = {{ type = 'executor', from = 'read', file = '{file}' }}");
    let project = caller(&runs("middle.toml"))
        .file("middle.toml", format!("{READ}{}", runs("last.toml")))
        .file("last.toml", format!("{READ}stop = {{ type = 'abort', from = 'read', allow = 2, message = 'no tea' }}"));
    project.run().failed_with(&["no tea", "last.toml, step `stop`", "middle.toml, step `run`", "p.toml", "n = \"2\""]);
}

#[test]
fn a_file_that_runs_itself_for_ever_fails_even_if_it_watches_the_outcome() {
    let steps =
        "run = { type = 'executor', from = 'read', file = 'p.toml' }\nend = { type = 'dummy', from = 'run.outcome' }";
    caller(steps).run().failed_with(&["more than 64 deep: p.toml -> p.toml"]);
}
