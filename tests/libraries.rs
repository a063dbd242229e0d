//! Where libraries come from, which of them is used, and that their steps count as much as the built-in ones.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;

use serde_json::{Value, json};

use crate::project::{Outcome, Project};
use crate::scaffold::COUNTED;

const INSTALLED: &str = "user-data/samovar/plugins";

fn library_in(folder: &str) -> String {
    format!("{folder}/{DLL_PREFIX}tally{DLL_SUFFIX}")
}

/// Builds the C template as the plugin `tally` in `parent`, with `changes` to its source, and gives its path.
fn build(project: &Project, parent: &str, changes: &[(&str, &str)]) -> String {
    let folder = format!("{parent}/tally");
    project.samovar(&["plugin", "new", &folder, "--lang", "c"]).succeeded();
    let source = changes.iter().fold(project.read(&format!("{folder}/step.c")), |source, (old, new)| {
        assert!(source.contains(old), "{old}");
        source.replace(old, new)
    });
    fs::write(project.path(&format!("{folder}/step.c")), source).unwrap();
    Outcome::of(project.program("make").args(["-C", &folder, "CFLAGS=-O0"])).succeeded();
    library_in(&folder)
}

/// A build that calls its new field `field`, and so can be told from the others.
fn build_making(project: &Project, field: &str) -> String {
    build(project, field, &[("samovar_text(\"words\")", &format!("samovar_text(\"{field}\")"))])
}

const ANOTHER_PLUGIN: (&str, &str) = ("SAMOVAR_TEXT(\"tally\")", "SAMOVAR_TEXT(\"rival\")");

#[test]
fn a_plugin_is_installed_replaced_listed_and_removed() {
    let project = Project::new();
    let (old, new) = (build_making(&project, "old"), build_making(&project, "new"));
    let run = || project.samovar(&["run", "old/tally/example.toml"]);
    run().failed_with(&["no step type `tally`"]);

    let installed = project.samovar(&["plugin", "install", &old]).succeeded().stdout;
    assert_eq!(Some(installed.trim_end()), project.path(&library_in(INSTALLED)).to_str());
    assert!(run().succeeded().stdout.starts_with("author,text,old\n"));
    project.samovar(&["plugin", "install", &new]).succeeded();
    assert!(run().succeeded().stdout.starts_with("author,text,new\n"));
    assert_eq!(fs::read_dir(project.path(INSTALLED)).unwrap().count(), 1);

    let listed = project.samovar(&["plugin", "list"]).succeeded().stdout;
    assert!(listed.ends_with(&format!("tally (installed: {})\n  steps: tally\n", installed.trim_end())), "{listed}");
    assert!(listed.contains("database (built in)") && listed.contains("drivers: sqlite"), "{listed}");

    project.samovar(&["plugin", "remove", "taly"]).failed_with(&["did you mean `tally`?"]);
    project.samovar(&["plugin", "remove", "tally"]).succeeded();
    run().failed_with(&["no step type `tally`"]);
}

#[test]
fn the_flag_goes_before_the_variable_and_that_before_what_is_installed() {
    let project = Project::new();
    let [installed, variable, flag] = ["installed", "variable", "flag"].map(|field| build_making(&project, field));
    project.samovar(&["plugin", "install", &installed]).succeeded();
    let call = |args: &[&str]| Outcome::of(project.command(args).env("SAMOVAR_PLUGINS", "variable/tally"));
    let run = |flags: &[&str]| call(&[&["run", "flag/tally/example.toml"], flags].concat());

    assert!(run(&[]).succeeded().stdout.starts_with("author,text,variable\n"));
    // The same file twice is no clash.
    let twice = run(&["--plugins", &flag, "--plugins", "flag/tally"]);
    assert!(twice.succeeded().stdout.starts_with("author,text,flag\n"));
    let listed = call(&["plugin", "list", "--plugins", &flag]).succeeded().stdout;
    assert_eq!(listed.matches(&format!("not used: {flag} takes its place")).count(), 2, "{listed}");
    // Between two builds that are named in the same way there is no telling.
    run(&["--plugins", &flag, "--plugins", &variable]).failed_with(&[&flag, &variable]);
}

#[test]
fn two_plugins_may_not_have_the_same_step() {
    let project = Project::new();
    let (tally, rival) = (build(&project, "a", &[]), build(&project, "b", &[ANOTHER_PLUGIN]));
    project.samovar(&["plugin", "install", &tally]).succeeded();
    let both = ["`tally`", "`rival`", &rival, &library_in(INSTALLED)];
    project.samovar(&["steps", "--plugins", &rival]).failed_with(&both);
    project.samovar(&["plugin", "install", &rival]).failed_with(&both);

    let usurper = build(&project, "c", &[("\"type\": \"tally\"", "\"type\": \"csv-input\"")]);
    project.samovar(&["plugin", "install", &usurper]).failed_with(&[&usurper, "`csv-input`", "built-in plugin `text`"]);
    assert_eq!(project.samovar(&["run", "a/tally/example.toml"]).succeeded().stdout, COUNTED);
}

#[test]
fn what_could_not_be_used_is_not_installed() {
    let project = Project::new().file("notes.so", "no library");
    let astray = build(&project, "a", &[(ANOTHER_PLUGIN.0, "SAMOVAR_TEXT(\"x/../../astray\")")]);
    let no_schema = build(&project, "b", &[("\"type\": \"object\",", "object")]);
    for (library, reason) in [("notes.so", "load"), ("a", "no file"), (&astray, "name"), (&no_schema, "schema")] {
        project.samovar(&["plugin", "install", library]).failed_with(&[library, reason]);
    }
    assert!(!project.path("user-data").exists());
}

#[test]
fn a_broken_installed_library_stops_only_the_pipelines_that_need_it() {
    let project = Project::new();
    let library = build(&project, "a", &[]);
    let built = fs::read(project.path(&library)).unwrap();
    let project = project.file(&library_in(INSTALLED), &built[..built.len() / 3]);

    let listed = project.samovar(&["plugin", "list"]).succeeded().stdout;
    assert!(listed.contains("cut short") && listed.contains("`samovar plugin remove tally`"), "{listed}");
    assert!(project.samovar(&["steps", "dummy"]).succeeded().stderr.contains("warning: cannot load the plugin"));
    project.samovar(&["run", "a/tally/example.toml"]).failed_with(&["cut short", "no step type `tally`"]);
    let mended = project.samovar(&["run", "a/tally/example.toml", "--plugins", &library]).succeeded();
    assert!(!mended.stderr.contains("warning"), "{}", mended.stderr);
    project.samovar(&["plugin", "remove", "tally"]).succeeded();
}

#[test]
fn nothing_is_loaded_from_the_working_directory() {
    let project = Project::new();
    let built = fs::read(project.path(&build(&project, "a", &[]))).unwrap();
    let folders = [".", "samovar/plugins", ".local/share/samovar/plugins"];
    let project = folders.iter().fold(project, |project, folder| project.file(&library_in(folder), &built));
    let knows_it = |variables: &[(&str, &str)]| {
        Outcome::of(project.command(&["steps", "tally"]).envs(variables.iter().copied())).code == Some(0)
    };
    assert!(!knows_it(&[("XDG_DATA_HOME", "."), ("HOME", "."), ("SAMOVAR_PLUGINS", ":")]));
    assert!(knows_it(&[("XDG_DATA_HOME", ""), ("HOME", project.path("").to_str().unwrap())]));
    assert!(knows_it(&[("SAMOVAR_PLUGINS", &library_in("")[1..])]));
}

#[test]
fn a_loaded_step_is_in_the_reference_in_checks_and_in_the_schema() {
    let project = Project::new();
    project.samovar(&["plugin", "install", &build(&project, "a", &[])]).succeeded();
    let output = |args: &[&str]| project.samovar(args).succeeded().stdout;
    assert!(output(&["steps"]).contains("Adds the field `words`"));
    assert!(output(&["steps", "tally"]).contains("- `field` (text, required): The String field that holds the text."));
    assert!(output(&["check", "a/tally/example.toml", "--fields"]).contains("words (Integer)"));

    let schema: Value = serde_json::from_str(&output(&["steps", "--schema"])).unwrap();
    let choices = schema["properties"]["steps"]["additionalProperties"]["anyOf"].as_array().unwrap();
    let choice = |name: &str| choices.iter().find(|choice| choice["properties"]["type"]["const"] == name).unwrap();
    assert_eq!(choice("tally")["required"], json!(["type", "from", "field"]));
    assert_eq!(choice("tally")["additionalProperties"], false);
    assert_eq!(choice("data-grid")["properties"]["fields"]["items"]["anyOf"][1]["type"], "string");
    for reference in schema.to_string().split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(schema.pointer(reference).is_some(), "{reference}");
    }

    let misspelt = project.read("a/tally/example.toml").replace("field =", "feild =");
    project.file("p.toml", misspelt).samovar(&["check", "p.toml"]).failed_with(&["did you mean `field`?"]);
}

#[test]
fn a_loaded_step_stands_in_for_a_kettle_step_and_is_converted() {
    let from_kettle = r#"
        static SamovarStatus from_kettle(const SamovarStep *step, SamovarText element, SamovarReply *reply) {
            return reply->answer(reply, samovar_text(JSON({"config": {"field": "message"}})));
        }
        static const SamovarStep word_step = { .from_kettle = from_kettle,"#;
    let claim = ("\"category\"", "\"kettle\": [\"Tally\"], \"category\"");
    let ktr = include_str!("kettle/cases/tutorials/hello-world/hello_world.ktr");
    let project = Project::new().file("p.ktr", ktr.replace("<type>Dummy</type>", "<type>Tally</type>"));
    project.samovar(&["convert", "p.ktr"]).failed_with(&["Tally"]);

    let library = build(&project, "a", &[claim, ("static const SamovarStep word_step = {", from_kettle)]);
    project.samovar(&["plugin", "install", &library]).succeeded();
    project.samovar(&["convert", "p.ktr"]).succeeded();
    assert!(project.read("p.toml").contains("type = \"tally\""));
    for file in ["p.ktr", "p.toml"] {
        project.samovar(&["run", file, "--capture", "rows.json"]).succeeded();
        let capture: Value = serde_json::from_str(&project.read("rows.json")).unwrap();
        assert_eq!(capture.as_object().unwrap().values().next().unwrap()["rows"][0][1], 2, "{file}");
    }
}
