//! Steps that are loaded from shared libraries.

mod check;
mod faults;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;
use std::sync::LazyLock;

use crate::project::{Outcome, Project};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A pipeline that passes the field `text` of `in.csv` through a step, into `good.csv` and `bad.csv`.
fn project(step_type: &str, field: &str, texts: &str) -> Project {
    let pipeline = format!(
        r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"

        [steps.custom]
        type = "{step_type}"
        from = "read"
        field = "{field}"

        [steps.good]
        type = "text-output"
        from = "custom"
        path = "good.csv"

        [steps.bad]
        type = "text-output"
        from = "custom.errors"
        path = "bad.csv"
        "#
    );
    Project::with(&pipeline).file("in.csv", format!("id,text\n{texts}"))
}

fn library(name: &str) -> String {
    format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")
}

/// Cargo builds the example in Rust beside the test's own binary.
pub fn with_rust_example(project: Project) -> Project {
    let name = library("samovar_example_plugin");
    let built = std::fs::read(std::env::current_exe().unwrap().with_file_name(&name)).unwrap();
    project.file(&format!("plugins/{name}"), built)
}

fn with_c_library(project: Project, source: &str) -> Project {
    let project = project.file("plugins/custom.c", source);
    let mut cc = Command::new("cc");
    cc.args(["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", "custom.c", "-o"]);
    cc.arg(library("custom")).arg(format!("-I{REPOSITORY}/plugin-api/include")).current_dir(project.path("plugins"));
    Outcome::of(&mut cc).succeeded();
    project
}

fn c_example() -> String {
    std::fs::read_to_string(format!("{REPOSITORY}/plugins/examples/c/slug.c")).unwrap()
}

/// Adds `faulty.c` as a library, which is compiled once for all its faults.
fn with_faulty(project: Project) -> Project {
    static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let project = with_c_library(Project::new(), include_str!("plugins/faulty.c"));
        std::fs::read(project.path(&in_plugins("custom"))).unwrap()
    });
    project.file(&in_plugins("faulty"), &*BUILT)
}

fn in_plugins(name: &str) -> String {
    format!("plugins/{}", library(name))
}

fn run(project: &Project) -> Outcome {
    project.samovar(&["run", "p.toml", "--plugins", "plugins"])
}

#[test]
fn a_step_in_rust_makes_and_rejects_rows() {
    let texts = "1,de89 3704 0044 0532 0130 00\n2,DE88370400440532013000\n3,\n4,Zürich\n";
    let project = with_rust_example(project("iban", "text", texts));
    run(&project).succeeded();
    assert_eq!(project.read("good.csv"), "id,text\n1,DE89370400440532013000\n3,\n");
    let bad = project.read("bad.csv");
    assert!(
        bad.contains("2,DE88370400440532013000") && bad.contains("check digits") && bad.contains("4,Zürich"),
        "{bad}"
    );
}

#[test]
fn a_library_is_loaded_only_from_a_folder_that_the_user_names() {
    let project = with_rust_example(project("iban", "text", ""));
    project.run().failed_with(&["iban"]);
    let help = Outcome::of(project.command(&["steps", "iban"]).env("SAMOVAR_PLUGINS", "plugins")).succeeded();
    assert!(help.stdout.contains("The String field that holds the number."), "{}", help.stdout);
}

#[test]
fn a_step_in_c_needs_only_the_header() {
    let texts = "1,Tea!\n2,  The Samovar: a Short History\n3,\n4,???\n".repeat(20_000);
    let project = with_c_library(project("slug", "text", &texts), &c_example());
    run(&project).succeeded();
    let good = "1,Tea!,tea\n2,  The Samovar: a Short History,the-samovar-a-short-history\n3,,\n".repeat(20_000);
    assert!(project.read("good.csv") == format!("id,text,slug\n{good}"));
    assert_eq!(project.read("bad.csv").matches("it has no letter or digit").count(), 20_000);
}

#[test]
fn plugins_report_mistakes_while_planning() {
    run(&with_rust_example(project("iban", "texd", ""))).failed_with(&["custom", "did you mean `text`?"]);
    run(&with_c_library(project("slug", "texd", ""), &c_example())).failed_with(&["custom", "did you mean `text`?"]);
}
