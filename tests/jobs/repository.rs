//! `samovar repo`, runs from a repository, and Kettle's file repositories.

use std::fs;

use crate::databases::servers::{Database, Kind, on_every_driver};
use crate::project::{Outcome, Project};

/// A project whose settings name this database as the repository.
fn team(database: &Database) -> Project {
    let settings = format!("settings.repository = 'shared'\nconnections.shared = '{}'", database.url());
    database.project("").file("samovar.toml", settings)
}

fn in_a_file() -> Project {
    Project::new().file("samovar.toml", "settings.repository = 'team.db'")
}

fn repo(project: &Project, words: &str) -> Outcome {
    let mut command = project.command(&["repo"]);
    Outcome::of(command.args(words.split(' ')).env("SAMOVAR_AUTHOR", "ann"))
}

#[track_caller]
fn says(project: &Project, words: &str) -> String {
    repo(project, words).succeeded().stdout
}

#[test]
fn every_version_is_kept_byte_for_byte_through_moves_and_removals() {
    let first: Vec<u8> = (0..=255).cycle().take(200_000).collect();
    on_every_driver(|database| {
        let project = team(database).file("a/é.rhai", &first).file("a/e.rhai", "").file("a/data.csv", "n");
        assert_eq!(says(&project, "save a /etl -m it's😀"), "/etl/e.rhai@1: saved\n/etl/é.rhai@1: saved\n");
        let project = project.file("a/é.rhai", "1\r\n");
        assert_eq!(says(&project, "save a /etl"), "/etl/é.rhai@2: saved\n");
        says(&project, "move /etl /dwh");
        says(&project, "remove /dwh/e.rhai");
        assert!(!says(&project, "list").contains("e.rhai"));
        assert_eq!(says(&project, "restore /dwh"), "/dwh/e.rhai@5: restored\n");

        says(&project, "export /etl@1 old");
        assert!(fs::read(project.path("old/é.rhai")).unwrap() == first && project.read("old/e.rhai").is_empty());
        assert_eq!(says(&project, "show /dwh/é.rhai"), "1\r\n");
        let log = says(&project, "log /dwh/é.rhai");
        let versions: Vec<_> = log.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
        assert_eq!(versions, ["version", "3", "2", "1"]);
        assert!(log.contains("moved from /etl/é.rhai") && log.contains("ann     it's😀"), "{log}");

        database.sql("UPDATE samovar_versions SET format = 2 WHERE version = 5");
        repo(&project, "list").failed_with(&["format 2", "upgrade"]);
    });
}

#[test]
fn of_savers_at_once_one_gets_a_file_and_none_loses_its_own() {
    let at_once = |project: &Project, folder: &dyn Fn(usize) -> String| {
        let words: Vec<_> = (0..4).map(|n| format!("save {n} {}", folder(n))).collect();
        std::thread::scope(|scope| {
            let savers: Vec<_> = words.iter().map(|words| scope.spawn(move || repo(project, words))).collect();
            let outcomes = savers.into_iter().map(|saver| saver.join().unwrap());
            let (saved, refused): (Vec<_>, Vec<_>) = outcomes.partition(|outcome| outcome.code == Some(0));
            refused.into_iter().for_each(|outcome| drop(outcome.failed_with(&["not made from it"])));
            saved.len()
        })
    };
    on_every_driver(|database| {
        let project = (0..4).fold(team(database), |project, n| project.file(&format!("{n}/a.rhai"), n.to_string()));
        assert_eq!(at_once(&project, &|n| format!("/own/{n}")), 4);
        assert_eq!(at_once(&project, &|_| "/shared".to_owned()), 1);
        assert_eq!(database.sql("SELECT count(*), max(version) FROM samovar_files"), ["5|5"]);
    });
}

#[test]
fn a_save_that_fails_half_way_leaves_nothing() {
    on_every_driver(|database| {
        let project = team(database).file("a/a.rhai", "1");
        says(&project, "save a /");
        database.sql(match database.kind {
            Kind::Sqlite => "CREATE UNIQUE INDEX once ON samovar_files (bytes)",
            _ => "ALTER TABLE samovar_files ADD UNIQUE (bytes)",
        });
        repo(&project.file("a/a.rhai", "22").file("a/b.rhai", "3"), "save a /").failed_with(&[]);
        for table in ["versions", "files", "contents"] {
            assert_eq!(database.sql(&format!("SELECT count(*) FROM samovar_{table}")), ["1"]);
        }
    });
}

#[test]
fn a_save_replaces_only_what_its_author_has_seen() {
    let project = in_a_file().file("a/x.rhai", "1").file("a/y.rhai", "1");
    says(&project, "save a /etl");
    says(&project, "export /etl b");
    let project = project.file("a/x.rhai", "2").file("b/y.rhai", "2");
    says(&project, "save a /etl");
    let behind = repo(&project, "save b /etl").succeeded();
    assert!(behind.stdout == "/etl/y.rhai@3: saved\n" && behind.stderr.contains("/etl/x.rhai has changed"));

    let project = project.file("b/x.rhai", "3").file("b/z.rhai", "1").file("c/x.rhai", "4");
    repo(&project, "save b /etl").failed_with(&["saved by ann in version 2", "from version 1", "--over 3"]);
    repo(&project, "save b /etl --over 1").failed_with(&["version 2"]);
    repo(&project, "save c /etl").failed_with(&["not made from it"]);
    repo(&project, "show /etl/z.rhai").failed_with(&["has no /etl/z.rhai"]);
    says(&project, "save b /etl --over 3");

    says(&project, "move /etl /dwh");
    let project = project.file("b/x.rhai", "5");
    repo(&project, "save b /etl").failed_with(&["moved to /dwh/x.rhai"]);
    assert_eq!(says(&project, "save b /dwh"), "/dwh/x.rhai@6: saved\n");
    says(&project, "restore /dwh/x.rhai@5");
    assert_eq!(says(&project, "show /dwh/x.rhai"), "3");
}

#[test]
fn an_export_spares_local_changes_and_stays_in_its_folder() {
    let database = Database::new(Kind::Sqlite);
    let project = team(&database).file("a/x.rhai", "1").file("a/sub/y.rhai", "1");
    says(&project, "save a /");
    says(&project, "export / b");
    let project = project.file("a/x.rhai", "2").file("a/sub/y.rhai", "2").file("b/x.rhai", "mine");
    says(&project, "save a /");
    repo(&project, "export / b").failed_with(&["b/x.rhai has changes"]);
    assert_eq!([project.read("b/x.rhai"), project.read("b/sub/y.rhai")], ["mine", "1"]);
    assert_eq!(says(&project, "export /sub b/sub"), "b/sub/y.rhai\n");

    let project = project.file("c/kept", "").file("elsewhere/kept", "");
    std::os::unix::fs::symlink(project.path("elsewhere"), project.path("c/sub")).unwrap();
    repo(&project, "export / c").failed_with(&["c/sub is a link"]);
    database.sql("UPDATE samovar_files SET path = '/../x.rhai' WHERE path = '/x.rhai'");
    repo(&project, "export / d").failed_with(&["damaged"]);
    assert!(!project.path("x.rhai").exists() && !project.path("elsewhere/y.rhai").exists());
}

#[test]
fn passwords_and_names_that_clash_are_refused() {
    let project = in_a_file().file("a/p.toml", "connections.db = 'postgres://ann:s3cret-9@localhost/db'");
    let project = project.file("a/q.toml", "[connections.db]\npassword = 's3cret-9'").file("b/P.toml", "");
    let refused = repo(&project, "save a /").failed_with(&["/p.toml holds a password", "connections.db.password"]);
    assert!(!refused.stderr.contains("s3cret") && !project.path("team.db").exists());
    says(&project, "save a / --with-passwords");
    repo(&project, "save b /").failed_with(&["letter case"]);
    repo(&project, "save samovar.toml /").failed_with(&["does not keep"]);
    assert_eq!(repo(&Project::new(), "list").code, Some(2));
}

#[test]
fn a_run_takes_all_its_files_from_one_version_and_its_data_from_the_working_directory() {
    let job = format!(
        "[entries.save]\ntype = 'shell'\nscript = '{} repo save next /'\non-success = 'load'
        [entries.load]\ntype = 'transformation'\nfile = 'stage/load'",
        env!("CARGO_BIN_EXE_samovar")
    );
    let load = r#"[steps]
read = { type = "csv-input", path = "../in.csv" }
add = { type = "script", from = "read", include = ["../../lib/tea.rhai"], script = "let tea = TEA;" }
write = { type = "text-output", from = "add", path = "../out.csv" }"#;
    on_every_driver(|database| {
        let project = team(database).file("a/etl/job.toml", &job).file("a/etl/stage/load.toml", load);
        let project = project.file("a/lib/tea.rhai", "const TEA = 1;").file("in.csv", "n\n7\n");
        says(&project, "save a /");
        fs::rename(project.path("a"), project.path("next")).unwrap();
        let project = project.file("next/lib/tea.rhai", "const TEA = 2;").file("stage/load.toml", "not this one");
        for (file, tea) in [("repo:/etl/job.toml", 1), ("repo:/etl/job.toml", 2), ("repo:/etl/job.toml@1", 1)] {
            project.samovar(&["run", file]).succeeded();
            assert_eq!(project.read("out.csv"), format!("n,tea\n7,{tea}\n"), "{file}");
        }
        project.samovar(&["check", "repo:/etl/job.toml"]).succeeded();
        project.samovar(&["schedule", "repo:/etl/job.toml", "--every", "1h", "--list"]).succeeded();
        says(&project, "remove /etl/stage");
        project.samovar(&["run", "repo:/etl/job.toml"]).failed_with(&["repository has no /etl/stage/load"]);
    });
}

/// A job in `/dwh/jobs` that runs what `reference` names.
fn nightly(reference: &str) -> String {
    format!(
        "<job><name>nightly</name><directory>/dwh/jobs</directory><entries>
        <entry><name>start</name><type>SPECIAL</type><start>Y</start><draw>Y</draw></entry>
        <entry><name>load</name><type>TRANS</type>{reference}<draw>Y</draw></entry></entries>
        <hops><hop><from>start</from><to>load</to><enabled>Y</enabled><unconditional>Y</unconditional></hop></hops></job>"
    )
}

fn sqlite(file: &str) -> String {
    format!(
        "<connection><name>db</name><type>SQLITE</type><access>Native</access><database>{file}</database></connection>"
    )
}

/// A file repository in `base`. Its transformation notes its folder in `own.db`, or by the `.kdb` file in `shared.db`.
fn checked_out(reference: &str) -> Project {
    let orders = format!(
        "<transformation><info><name>orders</name><directory>/dwh/load</directory></info>{}
        <step><name>note</name><type>ExecSQL</type><connection>db</connection><replace_variables>Y</replace_variables>
        <sql>CREATE TABLE t AS SELECT '${{Internal.Entry.Current.Directory}}'</sql><GUI><draw>Y</draw></GUI></step>
        </transformation>",
        sqlite("own.db")
    );
    let list = "<repositories>
        <repository><id>KettleFileRepository</id><name>files</name><base_directory>base</base_directory></repository>
        <repository><id>KettleDatabaseRepository</id><name>tables</name></repository></repositories>";
    let project = Project::new().file(".kettle/repositories.xml", list).file("base/db.kdb", sqlite("shared.db"));
    project.file("base/dwh/jobs/nightly.kjb", nightly(reference)).file("base/dwh/load/orders.ktr", orders)
}

#[track_caller]
fn noted(project: &Project, database: &str) -> String {
    let folder =
        rusqlite::Connection::open(project.path(database)).unwrap().query_one("SELECT * FROM t", [], |row| row.get(0));
    fs::remove_file(project.path(database)).unwrap();
    folder.unwrap()
}

const BY_NAME: &str = "<specification_method>rep_name</specification_method><directory>/dwh/load</directory><transname>orders</transname>";
const BY_ID: &str =
    "<specification_method>rep_ref</specification_method><trans_object_id>/dwh/load/orders.ktr</trans_object_id>";

#[test]
fn a_file_repository_gives_files_connections_and_folders() {
    for reference in [BY_NAME, BY_ID, "<filename>${Internal.Job.Filename.Directory}/../load/orders.ktr</filename>"] {
        let project = checked_out(reference);
        project.samovar(&["kitchen", "-rep=files", "-dir=/dwh/jobs", "-job=nightly"]).succeeded();
        assert_eq!(noted(&project, "shared.db"), "/dwh/load");
    }
    let refused = checked_out(BY_NAME).samovar(&["kitchen", "-rep=tables", "-job=nightly"]);
    assert!(refused.code != Some(0) && (refused.stdout + &refused.stderr).contains("only file repositories"));
}

#[test]
fn a_checked_out_repository_runs_and_converts_without_being_named() {
    for reference in [BY_NAME, BY_ID] {
        let project = checked_out(reference);
        fs::rename(project.path("base/dwh"), project.path("clone")).unwrap();
        project.samovar(&["run", "clone/jobs/nightly.kjb"]).succeeded();
        assert!(noted(&project, "own.db").ends_with("/clone/load"));

        project.samovar(&["convert", "clone/jobs/nightly.kjb"]).succeeded();
        fs::remove_file(project.path("clone/load/orders.ktr")).unwrap();
        project.samovar(&["run", "clone/jobs/nightly.toml"]).succeeded();
        assert!(noted(&project, "own.db").ends_with("/load"));
    }
    // Under another name, its folder is not the one that the job speaks of.
    let project = checked_out(BY_NAME);
    fs::rename(project.path("base/dwh/jobs"), project.path("base/dwh/other")).unwrap();
    project.samovar(&["run", "base/dwh/other/nightly.kjb"]).failed_with(&["/dwh/load/orders"]);
}
