//! What `check` says of pipelines that are wrong. The messages are snapshots, so that they are read as users read them.

use insta::assert_snapshot;

use crate::project::Project;

const GRID: &str = "[steps.grid]\ntype = 'data-grid'\nfields = [{ name = 'city' }, { name = 'n', type = 'integer' }]\nrows = [['Oslo', 1]]\n";

fn errors(steps: &str) -> String {
    Project::with(&format!("{GRID}{steps}")).samovar(&["check", "p.toml"]).failed_with(&[]).stderr
}

#[test]
fn every_unknown_key_and_type() {
    assert_snapshot!(errors(
        "[steps.a]\ntype = 'text-output'\nform = 'grid'\npath = 'a.csv'\nfields = [{ name = 'n', maks = '0' }]\n\
         [steps.b]\ntype = 'dumy'\nfrom = 'grid'"
    ));
}

#[test]
fn broken_toml() {
    assert_snapshot!(errors("[steps.a]\ntype = dummy"));
}

#[test]
fn problems_of_separate_steps_come_together() {
    assert_snapshot!(errors(
        "[steps.a]\ntype = 'select-values'\nfrom = 'grid'\nselect = ['cty', 'country']\n\
         [steps.b]\ntype = 'dummy'\nfrom = 'grid.false'\n\
         [steps.c]\ntype = 'dummy'\nfrom = 'gird'\n\
         [steps.d]\ntype = 'generate-rows'\nrows = 'many'\n\
         [steps.e]\ntype = 'csv-input'\npath = 'missing.csv'\nfields = [{ name = 'n' }]"
    ));
}

#[test]
fn a_script_error_is_shown_on_its_line_of_the_file() {
    assert_snapshot!(errors(
        "[steps.a]\ntype = 'script'\nfrom = 'grid'\nscript = '''\nlet a = n + 1;\nlet b = citty + '!';\n'''"
    ));
}

#[test]
fn streams_that_differ() {
    assert_snapshot!(errors(
        "[steps.swapped]\ntype = 'select-values'\nfrom = 'grid'\nselect = ['n', 'city']\n\
         [steps.both]\ntype = 'dummy'\nfrom = ['grid', 'swapped']"
    ));
}

#[test]
fn a_circle() {
    assert_snapshot!(errors("[steps.a]\ntype = 'dummy'\nfrom = ['grid', 'b']\n[steps.b]\ntype = 'dummy'\nfrom = 'a'"));
}

#[test]
fn variables_must_have_values_and_values_a_use() {
    let project = Project::with(&format!(
        "[params]\nfolder = 'out'\n{GRID}[steps.a]\ntype = 'text-output'\nfrom = 'grid'\npath = '${{folder}}/${{day}}.csv'"
    ));
    project.run().failed_with(&["step `a`", "`day` has no value", "-p day="]);
    project
        .samovar(&["run", "p.toml", "-p", "day=1", "-p", "foldr=x"])
        .failed_with(&["no parameter `foldr`", "`folder`?"]);
    assert_eq!(project.listing(), ["p.toml"]);
    project.samovar(&["run", "p.toml", "-p", "day=1"]).succeeded();
    assert_eq!(project.read("out/1.csv"), "city,n\nOslo,1\n");
}

#[test]
fn a_newer_format_is_refused() {
    Project::with("format = 2\nnovelty = true").run().failed_with(&["newer format", "upgrade"]);
}

#[test]
fn kettle_files_that_are_broken_or_too_deep_are_refused() {
    let run = |xml: &str| Project::new().file("x.ktr", xml).samovar(&["run", "x.ktr"]);
    run("<transformation>\n<step>\n</transformation>").failed_with(&["x.ktr", "line 3"]);
    run("<report/>").failed_with(&["no Kettle transformation or job"]);
    run(&"<a>".repeat(1_000_000)).failed_with(&["nested deeper"]);
    run("<!DOCTYPE t [<!ENTITY e SYSTEM 'x.ktr'>]><transformation>&e;</transformation>")
        .failed_with(&["`&e;` is unknown"]);
}

#[test]
fn every_value_of_the_wrong_kind() {
    assert_snapshot!(errors(
        "[steps.a]\ntype = 'csv-input'\npath = 'a.csv'\nheader = 'no'\nfields = [{ name = 'n', type = 'int', length = 1.5 }]\n\
         [steps.b]\ntype = 'sort'\nfrom = 'a'\nby = 'n'\n[steps.c]\nfrom = 'b'"
    ));
}

#[test]
fn common_slips_get_help() {
    assert!(errors("[steps.a]\ntype = 'csv-input'\npath = \"in\\data.csv\"").contains("single quotes"));
    assert!(errors("[steps.a]\ntype = 'dummy'\nfrom = 'gird.errors'").contains("did you mean `grid`?"));
    assert!(Project::with("").run().succeeded().stderr.contains("no steps"));
}

#[test]
fn only_a_step_that_waits_may_lack_its_file() {
    let reader = |name: &str| format!("[steps.{name}]\ntype = 'csv-input'\npath = '{name}.csv'\nfields = ['n']\n");
    let errors = errors(&format!("{}{}after = 'grid'", reader("early"), reader("late")));
    assert!(errors.contains("cannot read early.csv") && !errors.contains("late.csv"), "{errors}");
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    let steps: String = (0..130).map(|n| format!("[steps.s{n}]\n")).collect();
    assert!(errors(&steps).ends_with("... and 30 more\n"));
}

#[test]
fn a_wildcard_is_shown_as_it_was_written() {
    Project::with("[steps.a]\ntype = 'csv-input'\npath = 'in-*.csv'\nfields = ['a']")
        .run()
        .failed_with(&["matches `in-*.csv`"]);
}
