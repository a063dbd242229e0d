//! The entry `mail`.

use std::path::PathBuf;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{FileRole, LineCounts, Outcome};
use samovar_plugin_api::prelude::*;

use super::attachments::Attached;
use super::letter::{HARMLESS_ENCODING, Letter};
use super::server::Server;

/// Sends a mail, with files if need be.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MailEntry {
    #[serde(flatten)]
    server: Server<Template>,
    #[serde(flatten)]
    letter: Letter<Template>,
    /// Add the name of the job to the message, and how the entry before has ended.
    #[serde(default)]
    add_outcome: bool,
    /// Files to attach.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    attach: Vec<Template>,
    /// Also attach the result's files that have these roles. The `log-file` of an earlier entry has the role `log`.
    #[serde(default)]
    attach_result: Vec<FileRole>,
    /// Pack the attachments into one archive of this name.
    #[serde(default)]
    zip: Option<Template>,
}

impl Entry for MailEntry {
    const TYPE: &'static str = "mail";
    const CATEGORY: EntryCategory = EntryCategory::Utility;
    const KETTLE: &'static [&'static str] = &["MAIL"];
    const HARMLESS: Harmless = &[HARMLESS_ENCODING];

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            host = "smtp.example.com"
            sender = "etl@example.com"
            to = "sales@example.com"
            subject = "Yesterday's sales"
            body = "The report is attached."
            attach = ["sales.xlsx"]
        "#;
        vec![EntryExample::new("Nothing is sent if an attachment is missing.", config).fails_with("cannot attach")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let role = |kind: &Element| FileRole::KETTLE.iter().find(|(code, _)| kind.text == *code).map(|(_, role)| *role);
        let (roles, attaches) =
            (entry.all("filetypes/filetype").filter_map(role).collect(), entry.flag("include_files"));
        let (zip_name, zips) = (entry.optional("zip_name"), entry.flag("zip_files"));
        Ok(Self {
            server: Server::from_kettle(entry, |tag| entry.optional(tag), "25".into())?,
            letter: Letter::from_kettle(entry, |tag| entry.optional(tag))?,
            add_outcome: !entry.flag("only_comment"),
            attach: Vec::new(),
            attach_result: if attaches { roles } else { Vec::new() },
            zip: (zips && attaches).then(|| zip_name.unwrap_or_default()),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let host = &**turn.host();
        let mut files = Attached::read_all(host, &self.paths(turn)?)?;
        if let Some(name) = &self.zip {
            files = Attached::zipped(files, &turn.text(name)?)?;
        }
        let notes = if self.add_outcome { outcome(turn)? } else { Vec::new() };
        let message = self.letter.map(|text| turn.text(text))?.message(host, notes, files)?;
        let server = self.server.map(|text| turn.text(text))?;
        turn.go_on()?;
        server.send(&message, host).map(|()| true)
    }
}

impl MailEntry {
    /// A result may name files that the job has since moved. The mail that tells of a failure must go all the same.
    fn paths(&self, turn: &Turn) -> Result<Vec<PathBuf>> {
        let mut paths = self.attach.iter().map(|path| turn.path(path)).collect::<Result<Vec<_>>>()?;
        for file in turn.outcome.files.iter().filter(|file| self.attach_result.contains(&file.role)) {
            match file.path.is_file() {
                true => paths.push(file.path.clone()),
                false => turn.host().log(LogLevel::Warning, &format!("{} is not there to attach", file.path.display())),
            }
        }
        Ok(paths)
    }
}

fn outcome(turn: &Turn) -> Result<Vec<String>> {
    let Outcome { success, exit_status, lines, log, .. } = &turn.outcome;
    let LineCounts { read, written, input, output, rejected, updated, .. } = lines;
    let mut notes = vec![
        format!("Job: {}", turn.text(&"${Internal.Job.Name}".into())?),
        format!("Entry: {}", turn.text(&"${Internal.Step.Name}".into())?),
        format!("Previous result: {success}, with exit status {exit_status}"),
        format!(
            "Rows: {read} read, {written} written, {input} input, {output} output, {updated} updated, {rejected} rejected"
        ),
    ];
    notes.extend(log.as_ref().map(|log| turn.host().blank_secrets(&format!("Error: {log}"))).transpose()?);
    Ok(notes)
}
