use super::*;
use crate::network::{ENCRYPTED, PASSWORD};
use crate::project::Project;

fn kettle_project() -> Project {
    let lines: String = (0..9).map(|line| format!("var v{line} = tea + {line};\n")).collect();
    let outputs: String =
        (0..9).map(|line| format!("<field><name>v{line}</name><type>String</type></field>")).collect();
    let script = (
        "Add on",
        "ScriptValueMod",
        format!("<compatible>N</compatible><script>{lines}</script><fields>{outputs}</fields>"),
    );
    let own = "${Internal.Transformation.Filename.Directory}";
    let steps = [reader(&format!(r"{own}\..\data\teas.csv")), script, writer(&format!("{own}/../out/teas"))];
    let loading = |host: &str, password: &str| {
        let settings = format!(
            "<server>{host}</server><database>d</database><username>ann</username><password>{password}</password>"
        );
        chain(&connection("POSTGRESQL", &settings), &[reader("in.csv"), loader("t")])
    };
    let mail = format!(
        "<server>h</server><destination>a@b.c</destination><replyto>a@b.c</replyto><use_auth>Y</use_auth><auth_user>a</auth_user><auth_password>{ENCRYPTED}</auth_password>"
    );
    Project::new()
        .file(
            "old/main.kjb",
            kjb(
                "",
                &[
                    running("fixed", r"C:\etl\steps\main.ktr"),
                    running("chosen", "${Internal.Job.Filename.Directory}/steps/${which}.ktr"),
                ],
            ),
        )
        .file("old/steps/main.ktr", chain("", &steps))
        .file("old/data/teas.csv", "tea\nAssam\n")
        .file("old/out/earlier.csv", "")
        .file("old/a.ktr", loading("first", ENCRYPTED))
        .file("old/b.ktr", loading("first", ENCRYPTED))
        .file("old/c.ktr", loading("second", "another-one"))
        .file("old/mail.kjb", kjb("", &[("Tell", "MAIL", mail)]))
}

const CONVERT: [&str; 6] = ["convert", "old", "-o", "new", "--map-path", r"C:\etl=old"];

#[test]
fn the_new_project_runs_without_the_old() {
    let project = kettle_project();
    project.samovar(&CONVERT).succeeded();
    std::fs::remove_dir_all(project.path("old")).unwrap();
    project.samovar(&["run", "new/main.toml", "-p", "which=main"]).succeeded();
    assert!(project.read("new/out/teas.csv").contains("Assam,Assam0,"));
    let main = project.read("new/steps/main.toml");
    assert!(
        main.contains("path = \"../data/teas.csv\"")
            && main.contains("file = \"main.Add-on.rhai\"")
            && !main.contains("Internal"),
        "{main}"
    );
    assert!(project.read("new/main.toml").contains("file = \"steps/main.toml\""));
}

#[test]
fn connections_are_shared_and_each_password_has_a_variable_of_its_own() {
    let project = kettle_project();
    let notes = project.samovar(&CONVERT).succeeded().stderr;
    let [shared, a, c, mail] = ["samovar", "a", "c", "mail"].map(|name| project.read(&format!("new/{name}.toml")));
    assert_eq!(shared.matches("url = ").count(), 2, "{shared}");
    assert!(a.contains("connection = \"db\"") && c.contains("connection = \"db 2\"") && !c.contains("url"), "{c}");
    // Its relative path starts at the working directory, as it did.
    assert!(a.contains("paths-from = \"working-directory\""));
    assert!(
        ["DB_PASSWORD\"", "DB_PASSWORD_2"].iter().all(|name| shared.contains(name)) && mail.contains("TELL_PASSWORD")
    );
    let all = [shared, a, c, mail, notes].concat();
    assert!([ENCRYPTED, PASSWORD, "another-one"].iter().all(|secret| !all.contains(secret)));
}

#[test]
fn nothing_is_written_if_anything_would_be_overwritten() {
    let project = kettle_project().file("new/steps/main.toml", "# mine");
    project.samovar(&CONVERT).failed_with(&["main.toml exists"]);
    assert!(!project.path("new/a.toml").exists());
}

#[test]
fn a_step_that_is_not_converted_is_told_and_stops_a_run() {
    let project = kettle_project()
        .file("old/own.ktr", chain("", &[reader("a.csv"), ("own", "UserDefinedJavaClass", String::new())]));
    project.samovar(&CONVERT).failed_with(&["own.ktr", "UserDefinedJavaClass"]);
    project.samovar(&["run", "new/own.toml"]).failed_with(&["not converted"]);
    project.samovar(&["check", "--offline", "new/steps/main.toml"]).succeeded();
}
