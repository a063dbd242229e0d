//! Steps and entries that reach servers, against `servers.py`. They need `scripts/with-databases` for its certificates.

mod http;
mod mail;
mod sftp;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Map, Value};

use crate::project::{Outcome, Project};

pub const PASSWORD: &str = "s3cret-9";
/// The same, as Kettle saves it.
pub const ENCRYPTED: &str = "Encrypted 2be98afc86aa7f2e4b84aad62db86e283";

pub struct Servers {
    pub project: Project,
    /// It ends when its standard input is closed.
    process: Child,
}

impl Servers {
    /// The project's pipelines find the ports in the variables `http`, `https`, `smtp`, `starttls` and `sftp`.
    pub fn of(project: Project) -> Self {
        // Debian's packages are for Debian's Python.
        let mut command = Command::new("/usr/bin/python3");
        command.args(["-W", "ignore", "-c", include_str!("servers.py")]).current_dir(project.path(""));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let line = line.expect("the servers need what scripts/test installs and starts").unwrap();
        let ports: Map<String, Value> = serde_json::from_str(&line).unwrap();
        let variables: String = ports.iter().map(|(name, port)| format!("{name} = {port}\n")).collect();
        Self { project: project.file("samovar.toml", format!("[variables]\n{variables}")), process }
    }

    pub fn samovar(&self, args: &[&str]) -> Outcome {
        let mut command = self.project.command(args);
        command.env("SSL_CERT_FILE", std::env::var_os("SAMOVAR_TEST_CA").unwrap()).env("NO_PROXY", "*");
        Outcome::of(command.env("HOME", self.project.path("")))
    }

    /// What the servers have noted as `requests`, `mails` or `logins`.
    pub fn noted(&self, name: &str) -> Vec<Value> {
        let lines = std::fs::read_to_string(self.project.path(name)).unwrap_or_default();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
