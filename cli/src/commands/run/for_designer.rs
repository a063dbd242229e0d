//! A run that the designer's server has started as a process of its own.

use std::path::{Path, PathBuf};

use samovar_designer::{Order, Reporter};

use super::Args;
use crate::fault::Fault;
use crate::log::narrate;
use crate::plugins;
use crate::start::{Ended, Start};

/// The server takes a fault before the run's start from standard error.
pub fn execute(args: Args, anchor: &Path, plugins: &[PathBuf]) -> Result<(), Fault> {
    let file = args.file.unwrap_or_default();
    // A change of time zone starts the command again, which must still find the order unread.
    let chosen = args.resources.for_pipeline(anchor)?;
    let Order { toml, drawing, params } = Order::read()?;
    let registry = plugins::registry(plugins)?;
    let log_level = chosen.log_level;
    let mut settings = chosen.settings(|_| {});
    settings.params = params;

    let reporter = Reporter::new(drawing, log_level, &mut settings);
    let log = reporter.log();
    settings.events = std::mem::take(&mut settings.events).and(move |span, event| narrate(span, event, &log));
    let mut start = Start::new(&file, settings);
    args.resources.engine.note_in(&mut start.run);
    start.take_from(&args.repository, &registry)?;
    let watching = reporter.clone();
    (start.log_level, start.text) = (log_level, Some(toml));
    start.watcher = Some(Box::new(move |notes| watching.watch(notes)));
    let Ended { result, .. } = start.go(&registry);
    reporter.finish(&result);
    if result.is_ok_and(|finished| finished.outcome.success) { Ok(()) } else { Err(Fault::Told(1)) }
}
