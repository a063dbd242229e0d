//! The step `mail`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_expr::Pattern;
use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;

use super::attachments::Attached;
use super::letter::{HARMLESS_ENCODING, Letter};
use super::server::{Security, Server};
use crate::given::{At, Given, Reading};
use crate::listing;

/// Sends a mail for each row, and passes the row on. Each text can be `{ field = "name" }`.
///
/// A row whose mail cannot be sent is rejected. What was sent is not taken back when the run fails.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MailStep {
    #[serde(flatten)]
    server: Server<Given>,
    #[serde(flatten)]
    letter: Letter<Given>,
    /// A file to attach, or a folder whose files are attached.
    #[serde(default)]
    attach: Option<Given>,
    /// A regular expression that the whole name of a file in that folder must match.
    #[serde(default)]
    pattern: Option<Given>,
    /// Also look in the folders below.
    #[serde(default)]
    subfolders: bool,
    /// The content of the file that `attach` names, which then need not exist.
    #[serde(default)]
    content: Option<Given>,
    /// Pack the attachments into one archive of this name.
    #[serde(default)]
    zip: Option<Given>,
    /// Pack them only if they have more than this many MiB.
    #[serde(default)]
    zip_above: Setting<u64>,
}

impl Step for MailStep {
    const TYPE: &'static str = "mail";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["Mail"];
    const HARMLESS: Harmless = &[HARMLESS_ENCODING, ("include_files", "Kettle attaches files whatever it says")];

    fn examples() -> Vec<Example> {
        let config = r#"
            host = "smtp.example.com"
            sender = "shop@example.com"
            to = { field = "email" }
            subject = "Your order"
            body = { field = "text" }
        "#;
        let example = Example::new("Writes to each customer. None comes here, so nothing is sent.", config);
        vec![example.given("email|text").gives("email|text")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let field = |tag: &str| Given::field_at(step, tag);
        let either = |is_field: bool, field_tag, text_tag| match (field(field_tag), step.optional(text_tag)) {
            (field, _) if is_field => field,
            (_, text) => text.map(Given::Text),
        };
        let (is_dynamic, is_content) = (step.flag("isFilenameDynamic"), step.flag("attachContentFromField"));
        let (file, name) =
            (either(is_dynamic, "dynamicFieldname", "sourcefilefoldername"), field("attachContentFileNameField"));
        let zip = either(step.flag("zipFilenameDynamic"), "dynamicZipFilename", "zip_name");
        // Kettle encrypts the name of the password's field as if it were the password.
        let mut server = Server::from_kettle(step, field, Given::Text("25".into()))?;
        server.password.take_if(|_| step.text("auth_password").is_some_and(|text| text.trim() == "Encrypted"));
        Ok(Self {
            server,
            letter: Letter::from_kettle(step, field)?,
            attach: if is_content { name } else { file },
            pattern: either(is_dynamic, "dynamicWildcard", "sourcewildcard"),
            subfolders: step.flag("include_subfolders"),
            content: field("attachContentField").filter(|_| is_content),
            zip: (step.flag("zip_files") && !is_content).then(|| zip.unwrap_or_default()),
            zip_above: step.setting("zip_limit_size").unwrap_or_default(),
        })
    }

    fn review(&self, _: &Element) -> Review {
        Review::of([
            (self.attach.is_some() && self.content.is_none(), "an attachment that is missing rejects the row"),
            (self.server.security == Security::Starttls, "a server that offers no STARTTLS gets no mail"),
        ])
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        if let Some(Given::Field { field }) = &mut self.server.password
            && field.0.starts_with("Encrypted ")
        {
            *field = planner.host().secret(&field.0)?.into();
        }
        let mut sending = Sending {
            server: self.server.map(|given| given.plan(planner))?,
            letter: self.letter.map(|given| given.plan(planner))?,
            attach: Given::plan_if_any(&self.attach, planner)?,
            pattern: Given::plan_if_any(&self.pattern, planner)?,
            subfolders: self.subfolders,
            content: Given::plan_if_any(&self.content, planner)?,
            zip: Given::plan_if_any(&self.zip, planner)?,
            zip_above: planner.value("zip-above", &self.zip_above)?.saturating_mul(1 << 20),
            host: planner.host().clone(),
            takes_rejects: false,
        };
        let start = move |start: Start| {
            sending.takes_rejects = start.is_taken(1);
            Ok((sending, ()))
        };
        Ok(Plan::ordered(planner.carried(), start).with_side_effects())
    }
}

struct Sending {
    server: Server<Reading>,
    letter: Letter<Reading>,
    attach: Option<Reading>,
    pattern: Option<Reading>,
    subfolders: bool,
    content: Option<Reading>,
    zip: Option<Reading>,
    zip_above: u64,
    host: Arc<dyn Host>,
    takes_rejects: bool,
}

impl Sending {
    fn send(&self, at: At) -> Result<()> {
        let message = self.letter.map(|text| text.text(at))?.message(&*self.host, Vec::new(), self.files(at)?)?;
        self.server.map(|text| text.text(at))?.send(&message, &*self.host)
    }

    fn files(&self, at: At) -> Result<Vec<Attached>> {
        let text = |option: &Option<Reading>| {
            Ok::<_, Error>(option.as_ref().map(|reading| reading.text(at)).transpose()?.filter(|text| !text.is_empty()))
        };
        let files = match (text(&self.attach)?, &self.content) {
            (None, _) => Vec::new(),
            (Some(name), Some(content)) => {
                vec![Attached { name, content: content.bytes(at, |it| Ok(it.into_bytes()))? }]
            }
            (Some(path), None) => {
                let (pattern, mut paths) =
                    (text(&self.pattern)?.as_deref().map(Pattern::whole).transpose()?, Vec::new());
                match self.host.path(&path)? {
                    folder if folder.is_dir() => self.list(&folder, pattern.as_ref(), &mut paths)?,
                    file => paths.push(file),
                }
                Attached::read_all(&*self.host, &paths)?
            }
        };
        let size: u64 = files.iter().map(|file| file.content.len() as u64).sum();
        match self.zip.as_ref().filter(|_| self.zip_above == 0 || size > self.zip_above) {
            Some(name) => Attached::zipped(files, &name.text(at)?),
            None => Ok(files),
        }
    }

    fn list(&self, folder: &Path, pattern: Option<&Pattern>, found: &mut Vec<PathBuf>) -> Result<()> {
        for entry in listing::of_local(folder)? {
            let (path, name) = (entry.path(), entry.file_name());
            if self.subfolders && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.list(&path, pattern, found)?;
            } else if path.is_file() && pattern.map_or(Ok(true), |it| it.is_match(&name.to_string_lossy()))? {
                found.push(path);
            }
        }
        Ok(())
    }
}

impl Ordered for Sending {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        crate::given::act_on_rows(&*self.host, batch, self.takes_rejects, out, |at| self.send(at))
    }
}
