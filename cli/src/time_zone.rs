//! Gives the process the time zone that the user has chosen.

use std::process::Command;

use samovar_plugin_api::{Error, Result};

/// Returns only if `TZ` is `name` already, or on failure. Otherwise the command starts again with that `TZ`, which is
/// the one way to reach plugins and ODBC drivers too, since no process with threads can safely change its environment.
pub fn switch_to(name: &str) -> Result<()> {
    if std::env::var_os("TZ").is_some_and(|current| current == name) {
        return Ok(());
    }
    let failed = |cause| Error::new(format!("cannot start again in the time zone {name}: {cause}"));
    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    command.args(std::env::args_os().skip(1)).env("TZ", name);
    // The name that the program was called by says whether it is Pan or Kitchen.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, std::env::args_os().next().unwrap_or_default());
    #[cfg(unix)]
    return Err(failed(std::os::unix::process::CommandExt::exec(&mut command)));
    #[cfg(not(unix))]
    std::process::exit(command.status().map_err(failed)?.code().unwrap_or(1));
}
