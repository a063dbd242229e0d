//! Why a command failed, and the exit status for that.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use samovar_engine::{Report, printable};
use samovar_plugin_api::Error;

pub enum Fault {
    /// Pipelines are invalid or have failed.
    Pipelines(Vec<Report>),
    /// Something that is no pipeline's fault.
    Other(Error),
    /// The command was called wrongly.
    Usage(Error),
    /// Standard output cannot be written.
    Output(io::Error),
    /// All has been said, and only the exit status is left.
    Told(u8),
}

impl Fault {
    pub fn show(self) -> ExitCode {
        let plain = |error: &Error| {
            let place = error.place().map(|place| format!("\n  = at: {}", printable(&place)));
            let help = error.help.iter().map(|help| format!("\n  = help: {}", printable(help)));
            format!("error: {}{}", printable(&error.to_string()), place.into_iter().chain(help).collect::<String>())
        };
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let (message, status) = match self {
            Self::Pipelines(reports) => {
                (reports.iter().map(|report| report.render(colour)).collect::<Vec<_>>().join("\n\n"), 1)
            }
            Self::Other(error) => (error.split().iter().map(plain).collect::<Vec<_>>().join("\n"), 1),
            Self::Usage(error) => (plain(&error), 2),
            Self::Told(status) => return ExitCode::from(status),
            // Whoever read the output, such as `head`, has seen enough.
            Self::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Self::Output(cause) => (format!("error: cannot write to standard output: {cause}"), 1),
        };
        say(&message);
        ExitCode::from(status)
    }
}

/// Writes a line to standard error. If that is closed there is nobody left to tell, and the work goes on.
pub fn say(message: &str) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

impl From<Report> for Fault {
    fn from(report: Report) -> Self {
        Self::Pipelines(vec![report])
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Output(cause)
    }
}
