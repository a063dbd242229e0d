//! Connections in TOML and in Kettle files, what `check` says of them, and that their passwords never show.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::servers::{Database, Kind, on, on_every_driver, variable};
use crate::project::{Outcome, Project};

const READ: &str = "[steps.read]\ntype = 'table-input'\nconnection = 'db'\nsql = 'SELECT n FROM t'\n";
const TABLE: &str = "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (7)";
/// `s3cret-9`.
const ENCRYPTED: &str = "Encrypted 2be98afc86aa7f2e4b84aad62db86e283";

/// A transformation that reads through the connection `db`, which has `settings`.
fn ktr(settings: &str, info: &str) -> String {
    format!(
        "<transformation><info>{info}</info>
        <connection><name>idle</name><type>H2</type><password>idle-secret</password></connection>
        <connection><name>db</name>{settings}</connection>
        <step><name>read</name><type>TableInput</type><connection>db</connection><sql>SELECT n FROM t</sql>
        <GUI><draw>Y</draw></GUI></step></transformation>"
    )
}

fn attribute(code: &str, value: &str) -> String {
    format!("<attributes><attribute><code>{code}</code><attribute>{value}</attribute></attribute></attributes>")
}

#[track_caller]
fn reads_seven(project: &Project, file: &str, environment: &[(&str, &str)]) {
    let mut preview = project.command(&["preview", file, "read", "--plain"]);
    assert_eq!(Outcome::of(preview.envs(environment.iter().copied())).succeeded().stdout, "n\n7\n", "{file}");
}

#[test]
fn secrets_come_from_the_environment_and_from_files() {
    on([Kind::Postgres], |database| {
        database.sql(&format!("CREATE SCHEMA s; SET search_path = s; {TABLE}"));
        let place = format!("{}:{}/{}", variable("PGHOST"), variable("PGPORT"), database.name);
        let script = "on-connect = 'SET search_path = s; CREATE TEMP TABLE scratch (n int)'";
        let keys = format!("url = 'postgres://{place}', user = {{ env = 'PGUSER' }}, password = {{ file = 'key' }}");
        for keys in [&keys, "url = { env = 'TEST_URL' }"] {
            let project = Project::with(&format!("connections.db = {{ {keys}, {script} }}\n{READ}"));
            reads_seven(
                &project.file("key", variable("PGPASSWORD") + "\n"),
                "p.toml",
                &[("TEST_URL", &database.url())],
            );
        }
    });
}

#[test]
fn kettle_connections_and_their_conversions_reach_the_server() {
    on([Kind::Postgres], |database| {
        database.sql(TABLE);
        let [host, port, user, password] = ["PGHOST", "PGPORT", "PGUSER", "PGPASSWORD"].map(variable);
        let name = &database.name;
        let jdbc = format!("jdbc:postgresql://{host}:{port}/{name}");
        let native = |password: &str| {
            format!(
                "<type>POSTGRESQL</type><server>${{HOST}}</server><port>1</port><database>{name}</database>
                <username>{user}</username><password>{password}</password>{}",
                attribute("PORT_NUMBER", &port)
            )
        };
        let generic = attribute("CUSTOM_URL", &format!("{jdbc}?user={user}&amp;password={password}"));
        let default = format!("<name>KEY</name><default_value>{password}</default_value>");
        let shared = "<shared_objects_file>${Internal.Entry.Current.Directory}/s.xml</shared_objects_file>";
        let cases = [
            (ktr(&native(&password), ""), Some("DB_PASSWORD")),
            (ktr(&native("${STORED}"), ""), None),
            (
                ktr(&native("${KEY}"), &format!("<parameters><parameter>{default}</parameter></parameters>")),
                Some("KEY"),
            ),
            (ktr(&format!("<type>GENERIC</type>{generic}"), ""), Some("DB_PASSWORD")),
            (ktr("<type>ORACLE</type><access>JNDI</access><database>${NAME}</database>", ""), None),
            (ktr("<type>H2</type>", shared), Some("DB_PASSWORD")),
        ];
        // Under the seed 0, a password's encrypted form is its bytes.
        let digits: String = password.bytes().map(|byte| format!("{byte:02x}")).collect();
        let properties =
            format!("HOST={host}\nNAME=x\nSTORED=Encrypted {digits}\nKETTLE_TWO_WAY_PASSWORD_ENCODER_SEED=0");
        let objects = format!("<connection><name>db</name>{}</connection>", native(&password));
        for (file, needed) in cases {
            let project = Project::new()
                .file("x.ktr", file)
                .file(".kettle/kettle.properties", &properties)
                .file("simple-jndi/jdbc.properties", format!("x/url={jdbc}\nx/user={user}\nx/password={password}"))
                .file("s.xml", format!("<sharedobjects>{objects}</sharedobjects>"));
            reads_seven(&project, "x.ktr", &[]);
            let told = project.samovar(&["convert", "x.ktr"]).succeeded().stderr;
            let toml = project.read("x.toml");
            assert!(![&password, "idle-secret"].iter().any(|secret| toml.contains(secret)), "{toml}");
            assert_eq!(told.contains(&format!("environment variable {}", needed.unwrap_or(""))), needed.is_some());
            reads_seven(&project, "x.toml", needed.map(|name| (name, &*password)).as_slice());
        }
    });
}

#[test]
fn a_java_database_shows_the_lines_that_override_it() {
    let database = Database::new(Kind::Sqlite);
    database.sql(TABLE);
    let project = Project::new().file("etl/x.ktr", ktr("<type>HYPERSONIC</type><password>x-y-z</password>", ""));
    let lines = ["Hypersonic", "samovar.toml", "[connections.db]", "url = \"sqlite:data.db\""];
    project.samovar(&["run", "etl/x.ktr"]).failed_with(&lines);

    let project = project.file("samovar.toml", lines[2..].join("\n"));
    std::fs::copy(database.url().strip_prefix("sqlite:").unwrap(), project.path("data.db")).unwrap();
    reads_seven(&project, "etl/x.ktr", &[]);
    let project = project.file("samovar.toml", "connections.db = 'oracle:alias'");
    project.samovar(&["run", "etl/x.ktr"]).failed_with(&["connection `db` of samovar.toml", "ODBC plugin"]);
}

#[test]
fn a_dead_connection_is_tried_once_and_reported_once() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ann@{}/db", server.local_addr().unwrap());
    let calls = Arc::new(AtomicUsize::new(0));
    let count = calls.clone();
    std::thread::spawn(move || server.incoming().for_each(|_hung_up| _ = count.fetch_add(1, Relaxed)));
    let write = "[steps.write]\ntype = 'table-output'\nfrom = 'read'\nconnection = 'file'\ntable = 't'";
    let connections = format!("[connections]\ndb = '{url}'\nfile = 'sqlite:text.db'\nidle = 'nonsense'");
    let project = Project::with(&format!("{connections}\n{READ}{}{write}", READ.replace("read]", "again]")));
    let project = project.file("text.db", "This is a text, and no database. ".repeat(9));

    project.samovar(&["check", "p.toml", "--offline"]).succeeded();
    assert_eq!(calls.load(Relaxed), 0);
    let told = project.samovar(&["check", "p.toml"]).failed_with(&["connection `db`", "connection `file`"]).stderr;
    assert_eq!((told.matches("error: ").count(), calls.load(Relaxed)), (2, 1), "{told}");
}

/// Runs every command on `file` at the most talkative level, and returns all that they said.
fn everything_said(project: &Project, file: &str) -> String {
    let calls: [&[&str]; 7] = [
        &["run", "--log-level", "debug", "--metrics"],
        &["preview", "show", "--log-level", "debug"],
        &["check", "--fields"],
        &["check", "--offline"],
        &["sql"],
        &["sql", "--execute"],
        &["convert", "-o", "-"],
    ];
    let outcomes = calls.map(|call| project.samovar(&[&call[..1], &[file], &call[1..]].concat()));
    outcomes.into_iter().flat_map(|outcome| [outcome.stdout, outcome.stderr]).collect()
}

#[test]
fn no_command_shows_a_password_right_or_wrong() {
    let right = variable("PGPASSWORD");
    let steps = format!(
        "{READ}
        [steps.show]\ntype = 'get-variables'\nfields = [{{ name = 'n', value = '${{KEY}}' }}]
        [steps.log]\ntype = 'write-to-log'\nfrom = 'show'\nmessage = 'it is ${{KEY}}'
        [steps.write]\ntype = 'table-output'\nfrom = 'log'\nconnection = 'db'\ntable = 't'"
    );
    on_every_driver(|database| {
        database.sql("CREATE TABLE t (n INTEGER CHECK (n = 7))");
        for (password, escaped) in [(&*right, &*right), ("wr@ng/k3y", "wr%40ng%2Fk3y")] {
            let url = database.url().replace(&right, escaped);
            let connection = format!("[connections.db]\nurl = '{url}'\npassword = '${{KEY}}'");
            let project =
                database.project("").file("p.toml", format!("params.KEY = '{password}'\n{steps}\n{connection}"));
            let said = everything_said(&project, "p.toml");
            assert!(!said.contains(password) && !said.contains(escaped), "{said}");
            let is_let_in = password == right || database.kind == Kind::Sqlite;
            assert!(said.contains(if is_let_in { "it is ***" } else { "connection `db`" }), "{said}");
        }
    });
}

#[test]
fn no_command_shows_a_password_of_a_kettle_file() {
    for (kind, host, port) in [("POSTGRESQL", "PGHOST", "PGPORT"), ("MYSQL", "MYSQL_HOST", "MYSQL_TCP_PORT")] {
        let (host, port) = (variable(host), variable(port));
        let settings = format!(
            "<type>{kind}</type><server>{host}</server><port>{port}</port><database>x</database>
            <username>{}</username><password>{ENCRYPTED}</password>",
            variable("PGUSER")
        );
        let said = everything_said(&Project::new().file("x.ktr", ktr(&settings, "")), "x.ktr");
        assert!(!said.contains("s3cret-9") && !said.contains(&ENCRYPTED[10..]), "{said}");
        assert!(said.contains("connection `db`") && said.contains("{ env = \"DB_PASSWORD\" }"), "{said}");
    }
}

#[test]
fn no_mistake_shows_a_password() {
    let mistakes = [
        "[connections.db]\nurl = \"postgres://ann:hunter2@localhost/db",
        "[connections.db]\npassword = hunter2",
        "[connections.db]\npassword = \"hun\\ter2\\q-hunter2\"",
        "[connections.db]\npasword = 'hunter2'",
        "[connections.db]\npassword = ['hunter2']",
        "[connections]\ndb = { url = 'sqlite:a', password = 'hunter2', shema = 'x' }",
        "[connections]\ndb = 'postgres://ann:a/hunter2@localhost/db'",
        "[connections]\ndb = 'postgrs://ann:hunter2@localhost/db'",
        "[connections]\ndb = 'ann:hunter2@localhost/db'",
        "[connections]\ndb = 'postgres://localhost/db?password=hunter2&tls=hunter2'",
        "[connections]\ndb = 'postgres://localhost/db?pasword=hunter2'",
        "[connections]\ndb = 'jdbc:oracle:thin:ann/hunter2@alias'",
    ];
    for mistake in mistakes {
        let own = Project::with(&format!("{READ}{mistake}"));
        for project in [own, Project::with(READ).file("samovar.toml", mistake)] {
            let said = project.samovar(&["check", "p.toml", "--offline"]).failed_with(&[]).stderr;
            assert!(!said.contains("hunter2"), "{said}");
        }
    }
}
