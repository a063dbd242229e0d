//! Spark as the engine's [`Cluster`](samovar_engine::spread::Cluster).
//!
//! `submit` starts `driver.py` with `spark-submit`. The `application` then asks that driver for rounds of tasks over a
//! private socket, and Spark schedules, retries and shuffles them. Each `task` is this program again, on an executor.
//! Parcels go between all three as `frames`.

#[cfg(unix)]
mod application;
mod frames;
#[cfg(unix)]
mod submit;
mod task;

use std::sync::Arc;

use samovar_engine::ClusterSettings;
use samovar_engine::spread::{Call, Cluster, Launcher};
use samovar_plugin_api::Result;

pub use self::task::run as run_task;

/// Starts an application when a run first needs one, and keeps it for the run's other pipelines.
#[derive(Default)]
pub struct Spark {
    /// Only the latest is kept, since an idle application may hold all cores of its cluster.
    #[cfg(unix)]
    open: parking_lot::Mutex<Option<Arc<application::Application>>>,
}

impl Launcher for Spark {
    #[cfg(unix)]
    fn open(&self, settings: &Arc<ClusterSettings>, call: &Call) -> Result<Arc<dyn Cluster>> {
        let mut open = self.open.lock();
        let application = match open.take().filter(|known| known.serves(settings)) {
            Some(known) => known,
            None => Arc::new(application::Application::start(settings.clone(), call)?),
        };
        Ok(open.insert(application).clone())
    }

    #[cfg(not(unix))]
    fn open(&self, _: &Arc<ClusterSettings>, _: &Call) -> Result<Arc<dyn Cluster>> {
        Err(samovar_plugin_api::Error::new("a run on Spark cannot be started from Windows")
            .with_help("start it from WSL"))
    }
}
