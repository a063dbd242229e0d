//! What lets a Kettle file run with no edit: path maps, and steps that the project's file replaces.

use super::*;
use crate::project::Project;

fn on_windows() -> Project {
    let project = Project::new()
        .file("j.kjb", kjb("", &[running("run", r"C:\ETL\Load.ktr")]))
        .file("etl/in/teas.csv", "tea\nAssam\n");
    project.file("etl/load.ktr", chain("", &[reader("file:///c:/etl/In/TEAS.csv"), writer(r"\\nas\share\out")]))
}

#[test]
fn windows_paths_are_mapped_by_a_flag_or_by_the_project() {
    let project = on_windows();
    project.samovar(&["run", "j.kjb"]).failed_with(&["Windows path", "--map-path"]);
    project.samovar(&["run", "j.kjb", "--map-path", r"C:\etl=etl"]).failed_with(&["Windows path", "nas"]);
    project
        .samovar(&["--map-path", r"C:\etl=etl", "--map-path", r"\\nas\share=etl/in", "kitchen", "-file=j.kjb"])
        .succeeded();
    assert_eq!(project.read("etl/in/out.csv"), "tea\nAssam\n");

    let project = on_windows().file(
        "samovar.toml",
        "[paths]\n'C:\\etl' = 'etl'\n'\\\\nas' = 'nowhere'\n[environments.prod.paths]\n'\\\\nas\\share' = '.'",
    );
    project.samovar(&["run", "j.kjb", "--env", "prod"]).succeeded();
    assert_eq!(project.read("out.csv"), "tea\nAssam\n");
}

fn with_java(replacement: &str) -> Project {
    let steps = [grid(&["tea"], &[&["Assam"]]), ("Own code", "UserDefinedJavaClass", String::new()), writer("out")];
    let job = kjb("", &[("ping", "PING", String::new()), running("run", "etl/t.ktr")]);
    let replace = format!("[replace.'j.kjb'.ping]\ntype = 'dummy'\n[replace.'etl/t.ktr'.{replacement}");
    Project::new().file("etl/t.ktr", chain("", &steps)).file("j.kjb", job).file("samovar.toml", replace)
}

#[test]
fn a_replaced_step_or_entry_keeps_its_hops_in_a_run_an_audit_and_a_conversion() {
    let project = with_java("'Own code']\ntype = 'script'\nscript = 'let loud = upper(tea);'");
    project.samovar(&["run", "j.kjb"]).succeeded();
    assert_eq!(project.read("out.csv"), "tea,loud\nAssam,ASSAM\n");
    assert!(!project.samovar(&["audit", ".", "--json"]).succeeded().stdout.contains("false"));
    assert!(project.samovar(&["convert", "etl/t.ktr", "-o", "-"]).succeeded().stdout.contains("upper(tea)"));
}

#[test]
fn a_replacement_that_fits_nothing_is_an_error() {
    with_java("'Own cod']\ntype = 'dummy'")
        .samovar(&["run", "etl/t.ktr"])
        .failed_with(&["Own cod", "did you mean `Own code`"]);
    with_java("'Own code']\ntype = 'script'\nscrip = ''")
        .samovar(&["run", "etl/t.ktr"])
        .failed_with(&["replacement in samovar.toml", "scrip"]);
    with_java("x]\n[replace.'gone.ktr'.a]").samovar(&["run", "j.kjb"]).failed_with(&["gone.ktr"]);
}
