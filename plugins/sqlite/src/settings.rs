//! `sqlite:PATH?option=value&...`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_plugin_api::database::Address;
use samovar_plugin_api::{Error, Result};
use samovar_sql::options::Given;
use samovar_toolkit::paths;

const OPTIONS: [&str; 3] = ["dates", "foreign-keys", "wait"];

#[derive(Clone, Debug)]
pub struct Settings {
    /// Absolute and free of links, so that one file has one path.
    pub path: PathBuf,
    pub dates_as_milliseconds: bool,
    pub foreign_keys: bool,
    /// How long to wait for another program to let go of the database.
    pub wait: Duration,
}

impl Settings {
    pub fn of(address: &Address) -> Result<Self> {
        if ["", ":memory:"].contains(&address.database.as_str()) || address.host.is_some() {
            return Err(Error::new("the URL names no file").with_help("write it as `sqlite:sales.db`"));
        }
        let mut settings = Self {
            path: real_path(&address.folder.join(paths::local(&address.database)?)),
            dates_as_milliseconds: false,
            foreign_keys: false,
            wait: Duration::from_secs(10),
        };
        address.options.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let option = Given { name, value };
        match name {
            "dates" => self.dates_as_milliseconds = option.one_of(&[("text", false), ("milliseconds", true)])?,
            "foreign-keys" => self.foreign_keys = option.flag()?,
            "wait" => {
                let seconds: u16 =
                    value.parse().map_err(|_| option.invalid().with_help("give whole seconds, up to 65535"))?;
                self.wait = Duration::from_secs(seconds.into());
            }
            _ => return Err(Error::new(format!("SQLite has no option `{name}`")).suggesting(name, "options", OPTIONS)),
        }
        Ok(())
    }
}

/// Follows links as far as the path exists.
fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path)
}
