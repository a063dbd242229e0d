//! A library that breaks the contract gets an error that names it, and earlier outputs stay as they were.

use super::{in_plugins, library, with_c_library, with_faulty};
use crate::project::{Outcome, Project};

const PIPELINE: &str = r#"
    [connections]
    db.url = "sqlite:base.db"
    odd.url = "odd:base"

    [steps.rows]
    type = "data-grid"
    fields = [{ name = "n", type = "integer" }, { name = "up", type = "boolean" }]
    rows = [[1, true], [5, false]]

    [steps.custom]
    type = "faulty"
    from = "rows"

    [steps.write]
    type = "text-output"
    from = "custom"
    path = "out.csv"
"#;

fn project() -> Project {
    with_faulty(Project::with(PIPELINE)).file("base.db", "").file("out.csv", "earlier").file("seen.txt", "earlier")
}

fn run(project: &Project, pipeline: &str, fault: &str) -> Outcome {
    Outcome::of(project.command(&["run", pipeline, "--plugins", "plugins"]).env("FAULT", fault))
}

/// Each pair is a fault of `faulty.c`, and what the error must say.
#[track_caller]
fn are_refused(faults: &[(&str, &str)]) {
    let project = project();
    let files = project.listing();
    for (fault, message) in faults {
        println!("{fault}");
        run(&project, "p.toml", fault).failed_with(&[message, &library("faulty")]);
        assert_eq!([project.read("out.csv"), project.read("seen.txt")], ["earlier"; 2]);
        assert_eq!(project.listing(), files);
    }
}

#[test]
fn without_a_fault_the_fixture_works() {
    let project = project();
    run(&project, "p.toml", "").succeeded();
    assert_eq!(project.read("out.csv"), "n,up,next,label\n1,Y,2,a rather long label\n5,N,4,a rather long label\n");
    assert_eq!(project.read("seen.txt"), "1\n5\n");
}

#[test]
fn a_file_that_is_no_plugin() {
    let (path, name) = (in_plugins("custom"), library("custom"));
    let unrelated = with_c_library(Project::with(PIPELINE), "int unrelated(void) { return 1; }");
    let others = [
        (unrelated, "samovar_plugin"),
        (
            Project::with(PIPELINE).file(&path, "This is a text, and long enough for a header. ".repeat(9)),
            "cannot load",
        ),
        (Project::with(PIPELINE).file(&path, ""), "cannot load"),
    ];
    for (project, message) in others {
        run(&project, "p.toml", "").failed_with(&[&name, message]);
        project.samovar(&["plugin", "check", &path]).failed_with(&[&name, message]);
    }
    let check = |project: Project| project.samovar(&["plugin", "check", &path]);
    check(Project::new().file(&format!("{path}/inside"), "")).failed_with(&[&name, "it is no file"]);
    check(Project::new()).failed_with(&[&name, "cannot load"]);
    Project::with(PIPELINE).samovar(&["run", "p.toml", "--plugins", &path]).failed_with(&[&name]);
}

#[test]
fn a_newer_abi_or_a_shorter_table() {
    are_refused(&[
        ("newer-abi", "needs ABI version"),
        ("short-plugin", "SamovarPlugin is too short"),
        ("short-step", "SamovarStep is too short"),
        ("short-driver", "SamovarDriver is too short"),
        ("short-session", "cannot connect: the plugin's SamovarSession is too short"),
        ("short-rows", "SamovarRows is too short"),
        ("short-locator", "SamovarLocator is too short"),
        ("short-batch", "SamovarBatch is too short"),
        // There is nothing to tell the reason through.
        ("short-reply", "failed without saying why"),
    ]);
}

#[test]
fn a_name_that_is_taken() {
    are_refused(&[("built-in-name", "`sort`"), ("built-in-id", "`SortRows`"), ("own-name", "`faulty`")]);
}

#[test]
fn null_pointers_and_bad_json() {
    are_refused(&[
        ("null-plugin", "failed to start"),
        ("null-step", "null pointer for a SamovarStep"),
        ("null-schema", "does not offer `schema`"),
        ("null-plan", "does not offer `plan`"),
        ("null-process", "does not offer `process_in_order`"),
        ("null-rows", "null pointer for a SamovarRows"),
        ("descriptor-json", "descriptor is not valid"),
        ("schemes-json", "schemes is not valid"),
        ("schema-json", "schema is not valid"),
        ("examples-json", "examples is not valid"),
        ("outline-json", "outline is not valid"),
        ("silent-failure", "failed without saying why"),
    ]);
}

#[test]
fn a_kettle_mapping_that_is_missing_or_bad() {
    let kettle = "<transformation>
        <step><name>rows</name><type>Dummy</type></step><step><name>custom</name><type>Faulty</type></step>
        <order><hop><from>rows</from><to>custom</to><enabled>Y</enabled></hop></order>
    </transformation>";
    let project = project().file("p.ktr", kettle);
    run(&project, "p.ktr", "").failed_with(&["config is not valid", &library("faulty")]);
    run(&project, "p.ktr", "null-from-kettle").failed_with(&["does not offer `from_kettle`", &library("faulty")]);
}

#[test]
fn a_plan_that_does_not_fit_the_input() {
    are_refused(&[
        ("plan-type-code", "the type 99"),
        ("no-outputs", "no output"),
        ("reads-range", "field 2 of input 0"),
        ("reads-input", "field 0 of input 1"),
        ("carried-range", "field 2 of input 0"),
        ("carried-type", "has another type"),
        ("held-range", "field 0 of input 3"),
    ]);
}

#[test]
fn malformed_arrays() {
    are_refused(&[
        ("utf8", "not UTF-8"),
        ("view-offset", "outside its buffers"),
        ("view-length", "outside its buffers"),
        ("view-buffer", "outside its buffers"),
        ("view-prefix", "prefix"),
        ("big-number", "a BigNumber must be decimal text"),
        ("buffer-size", "column 3 is malformed"),
        ("no-text-buffer", "column 3 is malformed"),
        ("no-buffers", "column 2 is malformed"),
        ("buffer-count", "column 2 is malformed"),
        ("no-values", "column 2 is malformed"),
        ("negative-length", "column 2 is malformed"),
        ("negative-offset", "column 2 is malformed"),
        ("children", "column 2 is malformed"),
        ("dictionary", "column 2 is malformed"),
        ("type-code", "the type 99"),
    ]);
}

#[test]
fn rows_that_are_unlike_the_plan() {
    are_refused(&[
        ("type", "2 values of type Number where 2 values of type Integer are due"),
        ("length", "1 values of type Integer where 2 values of type Integer are due"),
        ("missing-column", "field `next`: the step does not keep to its plan: it gives no column"),
        ("surplus-column", "it gives a column 4, and makes no field there"),
        ("carried-column", "it gives a column 0, and makes no field there"),
        ("output", "an output that it lacks"),
        ("taken", "3 for `taken`"),
        ("picked", "picks a row that it was not given"),
        ("new-rows", "does not keep to its plan"),
        ("reject-range", "rejects a row that it was not given"),
        ("global-emits", "emits rows before its input has ended"),
        ("source-same", "passes on a batch where it was given none"),
        ("merging-input", "asks for input 7"),
    ]);
}
