//! A scratch folder with pipelines and data, and the binary run in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The second folder is for the history, which would show in listings of the first.
pub struct Project(TempDir, TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap(), TempDir::new().unwrap())
    }

    /// A project whose `p.toml` is `pipeline`.
    pub fn with(pipeline: &str) -> Self {
        Self::new().file("p.toml", pipeline)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The folder of the history.
    pub fn state(&self) -> PathBuf {
        self.1.path().join("samovar")
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// The names in the project's folder, hidden ones too.
    pub fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_samovar"));
        command.args(args);
        command
    }

    /// Any program, in the project's folder and with none of the developer's plugins and settings.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("TZ", "UTC").env_remove("SAMOVAR_PLUGINS");
        for name in ["SAMOVAR_HISTORY", "SAMOVAR_HISTORY_DAYS", "SAMOVAR_HISTORY_RUNS", "SAMOVAR_LOG_FORMAT"] {
            command.env_remove(name);
        }
        command
            .env("XDG_DATA_HOME", self.path("user-data"))
            .env("XDG_STATE_HOME", self.1.path())
            .env("KETTLE_HOME", self.0.path())
            .env_remove("KETTLE_REPOSITORY")
            .env_remove("SAMOVAR_REPO")
            .env_remove("SAMOVAR_ENGINE")
            .env_remove("SAMOVAR_ENV");
        command
    }

    pub fn samovar(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// `samovar run p.toml`.
    pub fn run(&self) -> Outcome {
        self.samovar(&["run", "p.toml"])
    }

    /// The rows that leave a step of `p.toml`: the field names, then a line a row, with `|` between the values.
    #[track_caller]
    pub fn rows(&self, step: &str) -> Vec<String> {
        let preview = self.samovar(&["preview", "p.toml", step, "--rows", "10000000", "--plain"]).succeeded();
        preview.stdout.lines().map(str::to_owned).collect()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{:.3000}", self.stderr, self.stdout);
        self
    }

    /// Asserts exit 1, with messages that hold each of `words`.
    #[track_caller]
    pub fn failed_with(self, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in:\n{}", self.stderr);
        }
        self
    }
}

/// Sends a signal such as `TERM` to a process that the test has started.
pub fn signal(process: &std::process::Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.id())]).status().unwrap().success());
}

/// A CSV file with the one column `n`.
pub fn numbers(values: impl IntoIterator<Item: std::fmt::Display>) -> String {
    values.into_iter().fold("n\n".to_owned(), |text, value| text + &format!("{value}\n"))
}

#[track_caller]
pub fn wait_for(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(5));
    }
}
