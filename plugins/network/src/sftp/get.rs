//! The entry `sftp-get`.

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::afterwards::need_folder;
use super::login::{self, Login};
use super::session::{Session, plain_name, within};
use super::{first_values, matcher};

/// Copies files from a folder of an SFTP server. It is true also if there are none.
///
/// The server must show the key that `known-hosts` lists. A file replaces a local one only once it is whole.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SftpGet {
    #[serde(flatten)]
    login: Login,
    /// The folder on the server. By default, the user's own.
    #[serde(default)]
    remote_folder: Template,
    /// A regular expression that the whole name of a file must match.
    #[serde(default)]
    pattern: Option<Template>,
    /// Take the files whose names are in the first field of the result's rows, in place of `pattern`.
    #[serde(default)]
    names_from_rows: bool,
    /// The local folder.
    #[schemars(extend("format" = "folder-path"))]
    folder: Template,
    /// Make it if it is missing.
    #[serde(default)]
    create_folder: bool,
    /// Remove each file from the server once it is on the local disk.
    #[serde(default)]
    remove: bool,
    /// Add the local files to the result.
    #[serde(default)]
    add_to_result: bool,
}

impl Entry for SftpGet {
    const TYPE: &'static str = "sftp-get";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["SFTP"];
    const HARMLESS: Harmless = login::HARMLESS;

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            host = "sftp.example.com"
            user = "shop"
            key-file = "id_ed25519"
            remote-folder = "outbox"
            pattern = '.*\.csv'
            folder = "inbox"
        "#;
        let example = EntryExample::new("The local folder must be there, unless `create-folder` is set.", config);
        vec![example.fails_with("inbox is not there")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let names_from_rows = entry.flag("copyprevious");
        Ok(Self {
            login: Login::from_kettle(entry)?,
            remote_folder: entry.optional("sftpdirectory").unwrap_or_default(),
            pattern: entry.optional("wildcard").filter(|_| !names_from_rows),
            names_from_rows,
            folder: entry.required("targetdirectory")?,
            create_folder: entry.flag("createtargetfolder"),
            remove: entry.flag("remove"),
            add_to_result: entry.flag_or("isaddresult", true),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (matches, named) =
            (matcher(turn, &self.pattern)?, self.names_from_rows.then(|| first_values(turn)).transpose()?);
        if named.as_ref().is_some_and(Vec::is_empty) {
            return Ok(true);
        }
        let (folder, remote_folder) = (turn.path(&self.folder)?, turn.text(&self.remote_folder)?);
        need_folder(&folder, self.create_folder)?;
        let (session, mut count) = (Session::open(&self.login, turn.host())?, 0);
        for name in session.list(&remote_folder)? {
            if !named.as_ref().map_or_else(|| matches(&name), |named| Ok(named.contains(&name)))? {
                continue;
            }
            let (path, target) = (within(&remote_folder, &name), folder.join(plain_name(&name)?));
            session.get(&path, &target)?;
            if self.add_to_result {
                turn.add_file(target);
            }
            if self.remove {
                session.remove(&path)?;
            }
            count += 1;
        }
        turn.host().log(LogLevel::Info, &format!("files fetched: {count}"));
        Ok(true)
    }
}
