//! Starts a run as a failed one was started, and from where that one failed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::history::{Given, History, Run};
use samovar_engine::job::Checkpoint;
use samovar_engine::repository::{KettleRepository, PREFIX, Repository};
use samovar_engine::{PROJECT_FILE, Settings};
use samovar_plugin_api::Error;

use crate::commands::history;
use crate::fault::Fault;
use crate::options::Resources;
use crate::start::Start;

pub struct Resumed {
    history: History,
    run: Run,
    checkpoint: Checkpoint,
}

impl Resumed {
    /// Also makes the flags say what the run's did. A file that is `named` must be the run's.
    pub fn find(id: &str, named: Option<&Path>, flags: &mut Resources) -> Result<Self, Fault> {
        let history = history::of_user()?;
        let (mut run, checkpoint) = history.to_resume(id)?;
        // A password may well be the same word as a folder's name.
        if run.folder.contains("***") || run.file.contains("***") {
            let error =
                Error::new(format!("cannot resume the run {}: its path held a secret, and was not kept", run.id));
            let help = format!("name the file, from the same working folder: samovar run FILE --resume {}", run.id);
            let file = named.ok_or_else(|| error.with_help(help))?;
            (run.folder, run.file) = (".".to_owned(), file.to_string_lossy().into_owned());
        }
        let is_same = |named: &Path| {
            let own = Path::new(&run.folder).join(&run.file).canonicalize();
            own.map_or(named == Path::new(&run.file), |own| named.canonicalize().is_ok_and(|named| named == own))
        };
        if let Some(named) = named.filter(|named| !is_same(named)) {
            let error =
                format!("the run {} is of {} in {}, and not of {}", run.id, run.file, run.folder, named.display());
            return Err(Fault::Usage(Error::new(error)));
        }
        flags.keep_to(run.environment.as_deref(), run.time_zone.as_deref()).map_err(Fault::Usage)?;
        flags.engine.keep_to(&run);
        Ok(Self { history, run, checkpoint })
    }

    pub fn file(&self) -> PathBuf {
        PathBuf::from(&self.run.file)
    }

    /// The file, from any working folder.
    pub fn place(&self) -> PathBuf {
        // A stored file has the project of the folder that it ran in.
        Path::new(&self.run.folder).join(if self.run.file.starts_with(PREFIX) { PROJECT_FILE } else { &self.run.file })
    }

    /// What `settings` has been given now beats what the run was.
    pub fn start(self, mut settings: Settings) -> Result<Start, Error> {
        let (file, Self { history, run, checkpoint }) = (self.file(), self);
        let refusal = |reason: String| Error::new(format!("cannot resume the run {}: {reason}", run.id));
        let is_given = |name: &String| settings.params.iter().any(|(given, _)| given == name);
        let withheld =
            run.params.iter().chain(&run.properties).filter(|(name, value)| value.is_none() && !is_given(name));
        let flags: Vec<String> = withheld.map(|(name, _)| format!("-p {name}=...")).collect();
        if !flags.is_empty() {
            let help = format!("samovar run --resume {} {}", run.id, flags.join(" "));
            return Err(refusal("secrets are not kept, and must be given again".into()).with_help(help));
        }
        let arguments = run.arguments.iter().cloned().collect::<Option<_>>();
        settings.arguments = arguments.ok_or_else(|| refusal("an argument held a secret, and was not kept".into()))?;
        std::env::set_current_dir(&run.folder).map_err(|cause| refusal(format!("{}: {cause}", run.folder)))?;
        if let Some(name) = &run.kettle_repository {
            settings.repository = Repository::Kettle(Arc::new(KettleRepository::open(name)?));
        }

        let kept = |values: &Given| -> Vec<_> {
            values.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))).collect()
        };
        let earlier: Vec<_> = kept(&run.params).into_iter().filter(|(name, _)| !is_given(name)).collect();
        settings.params.splice(..0, earlier);
        Arc::make_mut(&mut settings.environment).properties = kept(&run.properties);
        let mut start = Start::new(&file, settings);
        start.run.repository = run.repository;
        start.run.origin = Some(run.origin.unwrap_or_else(|| run.id.clone()));
        (start.run.resumes, start.launch.resume, start.history) = (Some(run.id), Some(checkpoint), Some(history));
        Ok(start)
    }
}
