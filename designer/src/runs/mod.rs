//! Runs documents, each in a process of its own, so that all about a run is as under `samovar run`.
//!
//! `launch` starts the process and `run` follows it, while `reporter` is the process's own side. `messages` has what
//! they say to each other.

mod history;
mod launch;
mod messages;
mod options;
mod reporter;
mod run;
mod shown;

use std::sync::Arc;

use parking_lot::Mutex;
use samovar_designer_api::{FindRun, GetRunProgress, StartRun, StopRun};
use samovar_plugin_api::Error;

pub use self::messages::Order;
pub use self::reporter::Reporter;
use self::run::Run;
use crate::Workspace;
use crate::failure::{Failure, Result};
use crate::routes::Routes;

const MAX_RUNNING: usize = 32;
/// How many runs that have ended are kept for pages that have yet to hear of that.
const KEPT: usize = 16;

/// The oldest first.
#[derive(Default)]
struct Runs(Mutex<Vec<Arc<Run>>>);

pub fn serve(routes: &mut Routes) {
    routes.add(options::run_options);
    routes.add(options::called_files);
    routes.add(history::list);
    routes.add(history::past_run);

    let all = Arc::new(Runs::default());
    let runs = all.clone();
    routes.add(move |workspace, request: StartRun| runs.start(workspace, request));
    let runs = all.clone();
    routes.add(move |_, FindRun { path }| Ok(running(&runs.0.lock(), &path).map(|run| run.handle.clone())));
    let runs = all.clone();
    routes.add(move |_, GetRunProgress { handle, after }| Ok(runs.find(&handle)?.progress(after)));
    routes.add(move |_, StopRun { handle }| all.find(&handle).map(|run| run.stop()));
}

impl Runs {
    fn start(&self, workspace: &Workspace, request: StartRun) -> Result<String> {
        let path = request.document.path.clone();
        let (command, order) = launch::prepare(workspace, request)?;
        let mut runs = self.0.lock();
        if running(&runs, &path).is_some() {
            let error = Error::new(format!("{path} is already running")).with_help("wait for that run, or stop it");
            return Err(Failure::conflict(error));
        }
        let mut ended = runs.iter().filter(|run| run.has_ended()).count();
        if runs.len() - ended >= MAX_RUNNING {
            return Err(Error::new(format!("{MAX_RUNNING} runs are going on, which is the limit")).into());
        }
        runs.retain(|run| {
            let goes = ended > KEPT && run.has_ended();
            ended -= usize::from(goes);
            !goes
        });
        let run = Run::start(path, command, order)?;
        runs.push(run.clone());
        Ok(run.handle.clone())
    }

    fn find(&self, handle: &str) -> Result<Arc<Run>> {
        let found = self.0.lock().iter().find(|run| run.handle == handle).cloned();
        found.ok_or_else(|| Error::new("the server knows no such run").with_help("look for it in the history").into())
    }
}

fn running<'a>(runs: &'a [Arc<Run>], path: &str) -> Option<&'a Arc<Run>> {
    runs.iter().find(|run| run.path == path && !run.has_ended())
}
