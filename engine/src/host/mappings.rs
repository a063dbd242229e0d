//! The resources of a mapping's file: variables, folder and connections of its own, and all else of its caller's run.

use std::sync::Arc;

use samovar_plugin_api::job::{Child, ChildKind, Unlisted};
use samovar_plugin_api::mapping::Call;
use samovar_plugin_api::{Error, Host, Result};

use super::{Frame, Resources, Settings, children};
use crate::{AnyFile, Loaded, Registry, Report};

impl Resources {
    /// The file that a step of this run stands for, or what is wrong inside it. The outer error is the step's own.
    pub fn load_mapping(&self, host: &dyn Host, file: &str) -> Result<Result<Arc<Loaded>, Report>> {
        let path = self.lookup.locate(host.path(file)?, ChildKind::Transformation);
        self.admit(&path).map_err(|error| error.with_key("file"))?;
        match path.metadata().err().filter(|_| !self.settings.repository.holds(&path)) {
            None => Ok(self
                .family
                .load(&path, &self.settings.repository, &self.settings.events)
                .and_then(|file| AnyFile::clone(&file).into_transformation())
                .map(Arc::new)),
            Some(_) if self.settings.offline => Err(Error::unanswered(format!("{} is not at hand", path.display()))),
            Some(cause) => Err(Error::io("read", &path, &cause).with_key("file")),
        }
    }

    /// What the steps of `loaded` get when they stand in for the step `step` of this run.
    pub fn for_mapping(&self, step: &str, loaded: &Loaded, call: &Call, registry: &Arc<Registry>) -> Result<Arc<Self>> {
        let unlisted = if call.pass_variables { Unlisted::Variable } else { Unlisted::Nowhere };
        let (child, own) = (Child { params: call.params.clone(), unlisted, ..Child::default() }, self.all_variables());
        let settings =
            Settings { params: children::params(self, &own, loaded.heading(), &child), ..self.settings.clone() };
        let mut inherited = self.frame.of_process();
        inherited.extend(own.into_iter().filter(|_| call.pass_variables));

        let alone = Self::new(loaded, registry, Settings { caller: None, ..settings.clone() })?;
        let mut alone = Arc::into_inner(alone).expect("no step holds new resources");
        alone.variables.inherit(&inherited, loaded.heading(), &settings.params);
        Ok(Arc::new(Self {
            settings,
            prefix: format!("{step}/"),
            frame: Frame::new(ChildKind::Transformation, Some(self.frame.clone())),
            files: self.files.clone(),
            inspections: self.inspections.clone(),
            databases: self.databases.clone(),
            memory: self.memory.clone(),
            stop: self.stop.clone(),
            handover: self.handover.clone(),
            running: self.running.clone(),
            printing: self.printing.clone(),
            downloads: Arc::default(),
            temporary: self.temporary.clone(),
            family: self.family.clone(),
            calls: None,
            counter: self.counter.clone(),
            ..alone
        }))
    }
}
