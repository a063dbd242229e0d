//! `sqlite:PATH?option=value&...`, and Kettle's connection as such a URL.

use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_plugin_api::kettle::{Element, unsupported};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::paths;

const OPTIONS: [&str; 4] = ["dates", "booleans", "foreign-keys", "wait"];

#[derive(Clone, Debug)]
pub struct Url {
    /// Absolute and free of links, so that one file has one path.
    pub path: PathBuf,
    pub dates_as_milliseconds: bool,
    pub booleans_as_letters: bool,
    pub foreign_keys: bool,
    /// How long to wait for another program to let go of the database.
    pub wait: Duration,
}

impl Url {
    pub fn parse(url: &str, folder: &Path) -> Result<Self> {
        let rest = url.split_once(':').map_or("", |(_, rest)| rest);
        let (path, options) = rest.rsplit_once('?').unwrap_or((rest, ""));
        if ["", ":memory:"].contains(&path) {
            return Err(Error::new("the URL names no file").with_value(url).with_help("write it as `sqlite:sales.db`"));
        }
        let mut url = Self {
            path: real_path(&folder.join(paths::local(path)?)),
            dates_as_milliseconds: false,
            booleans_as_letters: false,
            foreign_keys: false,
            wait: Duration::from_secs(10),
        };
        for option in options.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            url.set(name, value)?;
        }
        Ok(url)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let invalid = || Error::new(format!("the SQLite option `{name}` is not valid")).with_value(value);
        let is_second = |choices: [&str; 2]| match choices.contains(&value) {
            true => Ok(value == choices[1]),
            false => Err(invalid().suggesting(value, "choices", choices)),
        };
        match name {
            "dates" => self.dates_as_milliseconds = is_second(["text", "milliseconds"])?,
            "booleans" => self.booleans_as_letters = is_second(["numbers", "letters"])?,
            "foreign-keys" => self.foreign_keys = is_second(["off", "on"])?,
            "wait" => {
                let seconds: u16 = value.parse().map_err(|_| invalid().with_help("give whole seconds, up to 65535"))?;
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

pub fn from_kettle(connection: &Element) -> Result<String> {
    connection.choice("access", &[("Native", ())])?;
    let mut options = String::from("dates=milliseconds");
    let mut has_booleans = false;
    for attribute in connection.all("attributes/attribute").filter(|attribute| attribute.text("attribute").is_some()) {
        match attribute.text("code").unwrap_or_default() {
            "SUPPORTS_BOOLEAN_DATA_TYPE" => has_booleans = attribute.flag("attribute"),
            code @ ("SQL_CONNECT" | "PREFERRED_SCHEMA_NAME") => return Err(unsupported(code)),
            code if code.starts_with("EXTRA_OPTION_SQLITE.") => return Err(unsupported(code)),
            _ => {}
        }
    }
    if !has_booleans {
        options.push_str("&booleans=letters");
    }
    Ok(format!("sqlite:{}?{options}", connection.required::<String>("database")?))
}
