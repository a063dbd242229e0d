//! The entry `download`.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{PathBuf, is_separator};
use std::time::SystemTime;

use reqwest::{Method, Request};
use samovar_plugin_api::Staging;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::kettle::unsupported;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::paths::date_suffix;

use super::client::{Access, require_success};
use super::request::{add_header, address};

/// Saves what an address answers as a file. The file stays as it was unless the status is 2xx and the answer is whole.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Download {
    /// The address.
    url: Template,
    /// The file to write.
    #[schemars(extend("format" = "output-path"))]
    path: Template,
    /// Add `_`, the date and the time to the name, and then a dot and this extension.
    #[serde(default)]
    dated_extension: Option<Template>,
    /// Add to the file, in place of replacing it.
    #[serde(default)]
    append: bool,
    /// The headers of the request.
    #[serde(default)]
    headers: Vec<Header>,
    #[serde(flatten)]
    access: Access,
    /// Add the file to the result.
    #[serde(default)]
    add_to_result: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Header {
    /// Its name.
    name: Template,
    /// Its value.
    value: Template,
}

impl Entry for Download {
    const TYPE: &'static str = "download";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["HTTP"];
    const HARMLESS: Harmless =
        &[("url_fieldname upload_fieldname dest_fieldname", "they count only with `run_every_row`, which is refused")];

    fn examples() -> Vec<EntryExample> {
        let config = "url = 'ftp://example.com/rates.csv'\npath = 'rates.csv'";
        let example = EntryExample::new("After any error, the earlier file is still there.", config);
        vec![example.given_file("rates.csv", "old").fails_with("must start with http").leaves("rates.csv", "old")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        entry.refuse(&["run_every_row"])?;
        if entry.text("uploadfilename").is_some() {
            return Err(unsupported("uploadfilename").with_help("send the file with the step `http`"));
        }
        let header = |header: &Element| {
            Some(Header { name: header.optional("header_name")?, value: header.optional("header_value")? })
        };
        let extension = entry.optional("targetfilename_extension").or(entry.optional("targetfilename_extention"));
        Ok(Self {
            url: entry.required("url")?,
            path: entry.required("targetfilename")?,
            dated_extension: entry.flag("date_time_added").then(|| extension.unwrap_or_default()),
            append: entry.flag("file_appended"),
            headers: entry.all("headers/header").filter_map(header).collect(),
            access: Access::from_kettle(entry, ["username", "password", "proxy_host", "proxy_port"]),
            add_to_result: entry.flag_or("addfilenameresult", true),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let mut request = Request::new(Method::GET, address(&turn.text(&self.url)?)?);
        for Header { name, value } in &self.headers {
            add_header(request.headers_mut(), &turn.text(name)?, &turn.text(value)?)?;
        }
        let mut path = turn.path(&self.path)?;
        if let Some(extension) = &self.dated_extension {
            path = dated(path, &turn.text(extension)?)?;
        }
        let client = self.access.settle(&**turn.host())?.connect(turn.host(), true, !self.headers.is_empty())?;
        let staged = turn.host().stage_file(&path, Staging { append: self.append, create_folders: true })?;
        let unwritten = |cause| Error::io("write", &path, &cause);
        let mut file = OpenOptions::new().append(true).open(staged).map_err(unwritten)?;
        client.waiter.wait(async {
            let mut answer = client.send(request).await?;
            require_success(&answer)?;
            let url = answer.url().clone();
            while let Some(piece) = answer.chunk().await.map_err(|cause| client.fault(&url, cause))? {
                file.write_all(&piece).map_err(unwritten)?;
            }
            Ok(())
        })?;
        if self.add_to_result {
            turn.add_file(path);
        }
        Ok(true)
    }
}

fn dated(mut path: PathBuf, extension: &str) -> Result<PathBuf> {
    if extension.contains(is_separator) {
        return Err(Error::new("an extension cannot name a folder").with_value(extension).with_key("dated-extension"));
    }
    path.as_mut_os_string().push(date_suffix("_yyyyMMdd_HHmmss", SystemTime::now())?);
    path.add_extension(extension);
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_with_a_slash_is_refused() {
        assert_eq!(dated("rates".into(), "csv").unwrap().extension().unwrap(), "csv");
        assert_eq!(dated("rates".into(), "csv/x").unwrap_err().key.as_deref(), Some("dated-extension"));
    }
}
