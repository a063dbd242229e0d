//! The `spark-submit` process, and what to say when it cannot be started or has ended.

use std::env;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use samovar_plugin_api::{Error, Result};

const DRIVER: &str = include_str!("driver.py");
/// How long the application gets to stop by itself.
const PATIENCE: Duration = Duration::from_secs(20);
/// How many of the last lines of Spark's log an error shows.
const SHOWN_LINES: usize = 12;

pub struct Submit {
    process: Child,
    log: PathBuf,
}

/// The program `name` in the folder that the variable `home` names, or else on the `PATH`.
fn find(name: &str, home: &str) -> Option<PathBuf> {
    match env::var_os(home).filter(|home| !home.is_empty()) {
        Some(home) => Some(Path::new(&home).join("bin").join(name)).filter(|path| path.is_file()),
        None => env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file()),
    }
}

impl Submit {
    /// Starts the driver in the private `folder`. It will connect to `socket`.
    pub fn start(folder: &Path, socket: &Path, master: Option<&str>, options: &[(String, String)]) -> Result<Self> {
        let program = find("spark-submit", "SPARK_HOME").ok_or_else(|| {
            let help = "install it with `pip install pyspark pyarrow pandas`, or set SPARK_HOME to the cluster's Spark";
            Error::new("Spark is not installed: there is no `spark-submit` in SPARK_HOME or on the PATH")
                .with_help(help)
        })?;
        find("java", "JAVA_HOME").ok_or_else(|| {
            let help = "install Java 17 or later, as with `apt install default-jre-headless`, or set JAVA_HOME";
            Error::new("Spark needs Java, and there is no `java` in JAVA_HOME or on the PATH").with_help(help)
        })?;
        let (driver, log) = (folder.join("samovar_driver.py"), folder.join("spark.log"));
        let start = || {
            fs::write(&driver, DRIVER)?;
            let (mut command, log) = (Command::new(&program), File::create(&log)?);
            command.args(["--deploy-mode", "client", "--name", "samovar"]);
            command.args(master.into_iter().flat_map(|master| ["--master", master]));
            command.args(options.iter().flat_map(|(name, value)| ["--conf".to_owned(), format!("{name}={value}")]));
            // In a group of its own it gets no Ctrl-C from the terminal, and so stops in good order.
            command
                .arg(&driver)
                .arg(socket)
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .process_group(0)
                .spawn()
        };
        Ok(Self { process: start().map_err(|cause| Error::io("start", &program, &cause))?, log })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    /// The error for a driver that has gone without a word.
    pub fn last_words(&mut self) -> Error {
        self.wait(Duration::from_secs(2));
        let log = String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned();
        let is_telling = |line: &&str| !line.trim().is_empty() && !line.starts_with('\t') && !line.contains(" INFO ");
        let lines: Vec<&str> = log.lines().filter(is_telling).collect();
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        Error::new("Spark has ended before its work was done").with_help(format!("its log ends with:\n{last}"))
    }

    /// Ends it now, for one that is not yet far enough to stop by itself.
    pub fn terminate(&mut self) {
        self.signal(Signal::SIGTERM);
    }

    fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            _ = killpg(Pid::from_raw(self.process.id() as i32), signal);
        }
    }

    fn wait(&mut self, most: Duration) {
        let start = Instant::now();
        while !self.has_ended() && start.elapsed() < most {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Submit {
    fn drop(&mut self) {
        self.wait(PATIENCE);
        self.signal(Signal::SIGKILL);
        _ = self.process.wait();
    }
}
