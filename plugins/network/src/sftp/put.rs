//! The entry `sftp-put`.

use std::collections::HashSet;
use std::fs::{DirEntry, File};
use std::path::PathBuf;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::afterwards::Afterwards;
use super::login::{self, Login};
use super::session::Session;
use super::{first_values, matcher};
use crate::listing;

/// Copies files to a folder of an SFTP server.
///
/// The server must show the key that `known-hosts` lists. A file is sent under a hidden name, and renamed once it is whole.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SftpPut {
    #[serde(flatten)]
    login: Login,
    /// The local folder whose files are sent.
    #[serde(default)]
    #[schemars(extend("format" = "folder-path"))]
    folder: Option<Template>,
    /// A regular expression that the whole name of a file in it must match.
    #[serde(default)]
    pattern: Option<Template>,
    /// Send the files whose paths are in the first field of the result's rows.
    #[serde(default)]
    paths_from_rows: bool,
    /// Send the result's files.
    #[serde(default)]
    result_files: bool,
    /// It is no error if `folder` is empty.
    #[serde(default)]
    allow_empty: bool,
    /// The folder on the server. By default, the user's own.
    #[serde(default)]
    remote_folder: Template,
    /// Make it if it is missing.
    #[serde(default)]
    create_remote_folder: bool,
    /// Write each file under its own name from the start, for a server that allows no renaming.
    #[serde(default)]
    direct: bool,
    /// What becomes of a local file once it is sent.
    #[serde(default)]
    afterwards: Afterwards,
    /// The local folder for `afterwards = "move"`.
    #[serde(default)]
    #[schemars(extend("format" = "folder-path"))]
    move_to: Option<Template>,
    /// Make that folder if it is missing.
    #[serde(default)]
    create_move_to: bool,
    /// Add the files that are sent and kept to the result.
    #[serde(default)]
    add_to_result: bool,
}

impl Entry for SftpPut {
    const TYPE: &'static str = "sftp-put";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["SFTPPUT"];
    const HARMLESS: Harmless = login::HARMLESS;

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            host = "sftp.example.com"
            user = "shop"
            key-file = "id_ed25519"
            folder = "outbox"
            pattern = '.*\.csv'
            remote-folder = "inbox"
        "#;
        let example = EntryExample::new("Sends the CSV files. There are none here, so it does not connect.", config);
        vec![example.given_file("outbox/notes.txt", "")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let (paths_from_rows, result_files) = (entry.flag("copyprevious"), entry.flag("copypreviousfiles"));
        let (afterwards, has_folder) = (Afterwards::from_kettle(entry)?, !paths_from_rows && !result_files);
        Ok(Self {
            login: Login::from_kettle(entry)?,
            folder: entry.optional("localdirectory").filter(|_| has_folder),
            pattern: entry.optional("wildcard").filter(|_| has_folder),
            paths_from_rows,
            result_files,
            allow_empty: entry.flag("successWhenNoFile"),
            remote_folder: entry.optional("sftpdirectory").unwrap_or_default(),
            create_remote_folder: entry.flag("createRemoteFolder"),
            direct: false,
            afterwards,
            move_to: entry.optional("destinationfolder").filter(|_| afterwards == Afterwards::Move),
            create_move_to: entry.flag("createdestinationfolder"),
            add_to_result: entry.flag("addFilenameResut"),
        })
    }

    fn check(&self) -> Result<()> {
        let names_files = self.folder.is_some() || self.paths_from_rows || self.result_files;
        let help = "set `folder`, `paths-from-rows` or `result-files`";
        if names_files { Ok(()) } else { Err(Error::new("no files are named to send").with_help(help)) }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let files = self.files(turn)?;
        if !files.is_empty() {
            let move_to = || self.move_to.as_ref().map(|folder| turn.path(folder)).transpose();
            let (fate, folder) =
                (self.afterwards.prepare(move_to, self.create_move_to)?, turn.text(&self.remote_folder)?);
            let session = Session::open(&self.login, turn.host())?;
            session.need_folder(&folder, self.create_remote_folder)?;
            for path in &files {
                let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
                session.put(file, &folder, &path.file_name().unwrap_or_default().to_string_lossy(), self.direct)?;
                if fate.befall(path)? && self.add_to_result {
                    turn.add_file(path.clone());
                }
            }
        }
        turn.host().log(LogLevel::Info, &format!("files sent: {}", files.len()));
        Ok(true)
    }
}

impl SftpPut {
    fn files(&self, turn: &Turn) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        if let Some(folder) = &self.folder {
            let (folder, matches) = (turn.path(folder)?, matcher(turn, &self.pattern)?);
            let listed: Vec<PathBuf> =
                listing::of_local(&folder)?.iter().map(DirEntry::path).filter(|path| path.is_file()).collect();
            if listed.is_empty() && !self.allow_empty {
                return Err(Error::new(format!("{} has no file to send", folder.display())));
            }
            for path in listed {
                files.extend(matches(&path.file_name().unwrap_or_default().to_string_lossy())?.then_some(path));
            }
        }
        for text in self.paths_from_rows.then(|| first_values(turn)).transpose()?.unwrap_or_default() {
            files.push(turn.host().path(&text)?);
        }
        files.extend(turn.outcome.files.iter().filter(|_| self.result_files).map(|file| file.path.clone()));
        let mut seen = HashSet::new();
        files.retain(|path| seen.insert(path.clone()));
        let mut names = HashSet::new();
        match files.iter().find(|path| !names.insert(path.file_name())) {
            Some(path) => {
                Err(Error::new(format!("{} would replace another file of its name on the server", path.display())))
            }
            None => Ok(files),
        }
    }
}
