//! The step `sftp-put`.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::paths::add_to_result;

use super::afterwards::{Afterwards, Fate};
use super::login::{self, Login};
use super::session::{Session, plain_name};
use crate::given::{At, Given, Reading, act_on_rows};

/// Sends a file to an SFTP server for each row, and passes the row on. Each path and name can be `{ field = "name" }`.
///
/// The server must show the key that `known-hosts` lists. A row whose file cannot be sent is rejected. What was sent is
/// not taken back when the run fails, but local files are deleted or moved only once it has succeeded.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SftpPutStep {
    #[serde(flatten)]
    login: Login,
    /// The local file.
    #[serde(default)]
    file: Option<Given>,
    /// The content to send, in place of `file`.
    #[serde(default)]
    content: Option<Given>,
    /// The name on the server. By default, that of `file`.
    #[serde(default)]
    remote_name: Option<Given>,
    /// The folder on the server. By default, the user's own.
    #[serde(default)]
    remote_folder: Given,
    /// Make it if it is missing.
    #[serde(default)]
    create_remote_folder: bool,
    /// Write each file under its own name from the start, for a server that allows no renaming.
    #[serde(default)]
    direct: bool,
    /// What becomes of a local file that was sent.
    #[serde(default)]
    afterwards: Afterwards,
    /// The local folder for `afterwards = "move"`.
    #[serde(default)]
    move_to: Option<Given>,
    /// Make that folder if it is missing.
    #[serde(default)]
    create_move_to: bool,
    /// Add the files that are sent and kept to the run's result.
    #[serde(default)]
    add_to_result: bool,
}

impl Step for SftpPutStep {
    const TYPE: &'static str = "sftp-put";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["SFTPPut"];
    const HARMLESS: Harmless = login::HARMLESS;

    fn examples() -> Vec<Example> {
        let config = r#"
            host = "sftp.example.com"
            user = "shop"
            key-file = "id_ed25519"
            file = { field = "path" }
            remote-folder = "inbox"
        "#;
        vec![
            Example::new("Sends each row's file. None comes here, so it does not connect.", config)
                .given("path")
                .gives("path"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let (source, is_content) = (Given::required_field(step, "sourceFileFieldName")?, step.flag("inputIsStream"));
        let afterwards = Some(Afterwards::from_kettle(step)?).filter(|_| !is_content).unwrap_or_default();
        Ok(Self {
            login: Login::from_kettle(step)?,
            file: (!is_content).then(|| source.clone()),
            content: is_content.then_some(source),
            remote_name: Given::field_at(step, "remoteFilenameFieldName").filter(|_| is_content),
            remote_folder: Given::required_field(step, "remoteDirectoryFieldName")?,
            create_remote_folder: step.flag("createRemoteFolder"),
            direct: false,
            afterwards,
            move_to: Given::field_at(step, "destinationfolderFieldName").filter(|_| afterwards == Afterwards::Move),
            create_move_to: step.flag("createdestinationfolder"),
            add_to_result: step.flag("addFilenameResut"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let source = match (&self.file, &self.content, &self.remote_name) {
            (Some(file), None, _) => Sent::File(file.plan(planner)?),
            (None, Some(content), Some(_)) => Sent::Content(content.plan(planner)?),
            _ => return Err(Error::new("give either `file`, or `content` and `remote-name`")),
        };
        let mut sending = Sending {
            source,
            name: Given::plan_if_any(&self.remote_name, planner)?,
            folder: self.remote_folder.plan(planner)?,
            move_to: Given::plan_if_any(&self.move_to, planner)?,
            config: self,
            host: planner.host().clone(),
            takes_rejects: false,
        };
        let start = move |start: Start| {
            sending.takes_rejects = start.is_taken(1);
            Ok((sending, Progress::default()))
        };
        Ok(Plan::ordered(planner.carried(), start).with_side_effects())
    }
}

enum Sent {
    File(Reading),
    Content(Reading),
}

struct Sending {
    config: SftpPutStep,
    source: Sent,
    name: Option<Reading>,
    folder: Reading,
    move_to: Option<Reading>,
    host: Arc<dyn Host>,
    takes_rejects: bool,
}

type Fates = BTreeMap<PathBuf, Fate>;

#[derive(Default)]
struct Progress {
    session: Option<Session>,
    /// The local files to take away at the end.
    sent: Fates,
}

impl Sending {
    fn send(&self, session: &Session, sent: &mut Fates, at: At) -> Result<()> {
        let (config, folder) = (&self.config, self.folder.text(at)?);
        let name = self.name.as_ref().map(|name| name.text(at)).transpose()?;
        session.need_folder(&folder, config.create_remote_folder)?;
        let path = match &self.source {
            Sent::File(path) => self.host.path(&path.text(at)?)?,
            Sent::Content(content) => {
                let content = content.bytes(at, |text| Ok(text.into_bytes()))?;
                return session.put(&content[..], &folder, plain_name(&name.unwrap_or_default())?, config.direct);
            }
        };
        let readable = self.host.readable(&path);
        if readable != path && config.afterwards != Afterwards::Keep {
            let error =
                Error::new(format!("{} is written by this run, and so cannot be taken away by it", path.display()));
            return Err(error.with_help("send it with the job entry `sftp-put`"));
        }
        let move_to = || self.move_to.as_ref().map(|folder| self.host.path(&folder.text(at)?)).transpose();
        let fate = config.afterwards.prepare(move_to, config.create_move_to)?;
        let file = File::open(readable).map_err(|cause| Error::io("read", &path, &cause))?;
        let name = name.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        session.put(file, &folder, plain_name(&name)?, config.direct)?;
        match config.afterwards {
            Afterwards::Keep if config.add_to_result => add_to_result(&*self.host, &path)?,
            Afterwards::Keep => {}
            _ => drop(sent.insert(path, fate)),
        }
        Ok(())
    }
}

impl Ordered for Sending {
    type State = Progress;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(
        &self,
        Progress { session, sent }: &mut Progress,
        batch: &Batch,
        (): (),
        out: &mut Output,
    ) -> Result<()> {
        let session = match session {
            Some(session) => session,
            None => session.insert(Session::open(&self.config.login, &self.host)?),
        };
        act_on_rows(&*self.host, batch, self.takes_rejects, out, |at| self.send(session, sent, at))
    }

    fn commit(&self, progress: &mut Progress) -> Result<()> {
        progress.sent.iter().try_for_each(|(path, fate)| fate.befall(path).map(drop))
    }
}
