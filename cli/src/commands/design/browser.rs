//! Opens the user's browser. Any user of the machine can read a command line, so the browser is not given the address
//! with its token, but a private file that leads there.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use tempfile::{Builder, TempPath};

/// The file is removed when the result is dropped, which must wait until the browser has read it.
pub fn open(url: &str) -> io::Result<TempPath> {
    let mut command = opener().ok_or_else(|| io::Error::other("there is no display"))?;
    let mut file = Builder::new().prefix("samovar-design-").suffix(".html").tempfile()?;
    write!(file, r#"<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Samovar</a>"#)?;
    command.arg(file.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Ctrl-C is for the designer, and must not end the browser too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(file.into_temp_path())
}

fn opener() -> Option<Command> {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(browsers) = set("BROWSER") {
        return std::env::split_paths(&browsers).next().map(Command::new);
    }
    match std::env::consts::OS {
        "macos" => Some(Command::new("open")),
        "windows" => Some(Command::new("explorer")),
        _ => set("DISPLAY").or_else(|| set("WAYLAND_DISPLAY")).map(|_| Command::new("xdg-open")),
    }
}
