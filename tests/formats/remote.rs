//! Files in S3 and on the web, against `store.py`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::project::{Outcome, Project, numbers};

const SECRET: &str = "wJalr-secret-K7MD";

pub struct Store {
    pub project: Project,
    /// It ends when its standard input is closed.
    server: Child,
    ports: Vec<String>,
}

impl Store {
    /// It serves the project's folder `store`.
    pub fn of(project: Project) -> Self {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("store.py")]).current_dir(project.path("store"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let line = line.expect("the store needs the certificates of scripts/with-databases").unwrap();
        Self { project, server, ports: line.split(' ').map(Into::into).collect() }
    }

    fn copy(&self, from: &str, to: &str) -> Command {
        let (from, to) = (format!("from={from}"), format!("to={to}"));
        let mut command = self.project.command(&["run", "copy.toml", "-p", &from, "-p", &to]);
        self.reached_by(&mut command);
        command
    }

    pub fn reached_by<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("AWS_ENDPOINT", format!("http://127.0.0.1:{}", self.ports[0]));
        command.env("AWS_ACCESS_KEY_ID", "reader").env("AWS_SECRET_ACCESS_KEY", SECRET);
        command.env("SSL_CERT_FILE", std::env::var_os("SAMOVAR_TEST_CA").unwrap())
    }

    fn requests(&self) -> Vec<String> {
        self.project.read("requests").lines().map(Into::into).collect()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}

fn copying() -> Project {
    let pipeline = r#"
        [steps.read]
        type = "csv-input"
        path = "${from}"
        fields = [{ name = "n", type = "integer" }]
        add = [{ name = "file", value = "path" }]

        [steps.write]
        type = "text-output"
        from = "read"
        path = "${to}""#;
    Project::new().file("copy.toml", pipeline)
}

#[test]
fn objects_are_matched_read_and_written() {
    let project = copying().file("store/shop/in/a 1.csv", "n\n1\n").file("store/shop/in/b.csv", "n\n2\n");
    let store = Store::of(project.file("store/shop/in/c.txt", "x").file("store/shop/in/old/d.csv", "x"));
    Outcome::of(&mut store.copy("s3://shop/in/*.csv", "s3://shop/out/all.csv")).succeeded();
    let rows = "n,file\n1,s3://shop/in/a 1.csv\n2,s3://shop/in/b.csv\n";
    assert_eq!(store.project.read("store/shop/out/all.csv"), rows);
    assert!(!store.project.path("s3:").exists());
}

#[test]
fn a_large_object_is_sent_in_parts() {
    let store = Store::of(copying().file("store/shop/n.csv", numbers(0..500_000)));
    Outcome::of(&mut store.copy("s3://shop/n.csv", "s3://shop/out.csv")).succeeded();
    let rows: String = (0..500_000).map(|n| format!("{n},s3://shop/n.csv\n")).collect();
    assert!(store.project.read("store/shop/out.csv") == format!("n,file\n{rows}"));
    assert_eq!(store.requests().iter().filter(|request| request.starts_with("PUT")).count(), 2);
}

#[test]
fn a_failed_run_leaves_the_object_and_no_upload() {
    let store = Store::of(copying().file("store/shop/in.csv", "n\nmany\n").file("store/shop/out.csv", "old"));
    Outcome::of(&mut store.copy("s3://shop/in.csv", "s3://shop/out.csv")).failed_with(&["s3://shop/in.csv", "many"]);
    assert_eq!(store.project.read("store/shop/out.csv"), "old");
    assert_eq!(store.requests().last().unwrap(), "DELETE shop/out.csv");

    Outcome::of(&mut store.copy("s3://shop/none.csv", "out.csv")).failed_with(&["s3://shop/none.csv", "No such file"]);
    Outcome::of(&mut store.copy("s3://locked/in.csv", "out.csv")).failed_with(&["s3://locked/in.csv", "403"]);
    Outcome::of(&mut store.copy("s3://shop/in.csv", "s3://locked/out.csv")).failed_with(&["cannot write", "403"]);
}

#[test]
fn the_web_is_read_whole_and_only_from_whom_it_names() {
    let store = Store::of(copying().file("store/web/n.csv", "n\n7\n").file("store/web/cut.csv", "n\n7\n"));
    let at = |host: &str, path: &str| format!("https://{host}:{}/{path}", store.ports[1]);
    Outcome::of(&mut store.copy(&at("localhost", "web/n.csv?day=1"), "out.csv")).succeeded();
    assert!(store.project.read("out.csv").starts_with("n,file\n7,https://"));

    Outcome::of(&mut store.copy(&at("localhost", "web/cut.csv"), "out.csv")).failed_with(&["cannot read", "cut.csv"]);
    Outcome::of(&mut store.copy(&at("127.0.0.1", "web/n.csv"), "out.csv")).failed_with(&["certificate"]);
    Outcome::of(&mut store.copy("store/web/n.csv", &at("localhost", "web/n.csv"))).failed_with(&["cannot write"]);
    let refused = Outcome::of(&mut store.copy(&at("localhost", &format!("locked/n.csv?sig={SECRET}")), "out.csv"));
    assert!(!refused.failed_with(&["403", "sig=***"]).stderr.contains(SECRET));
}
