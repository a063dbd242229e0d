//! The table of step metrics: live on a terminal while a run goes on, and once more at its end.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use samovar_engine::{Metrics, StepFigures, printable};

use crate::fault::say;
use crate::table::{aligned, grouped};

/// A run that is shorter than this never shows progress.
const REFRESH: Duration = Duration::from_millis(150);
/// The live table shows this many steps at most, so that it fits a screen.
const LIVE_STEPS: usize = 16;

/// Draws on standard error, if that is a terminal.
#[derive(Clone)]
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(shown: bool) -> Self {
        let target = if shown { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self(ProgressBar::with_draw_target(None, target).with_style(style))
    }

    pub fn is_shown(&self) -> bool {
        !self.0.is_hidden()
    }

    /// Writes a line above the live table.
    pub fn say(&self, line: &str) {
        self.0.suspend(|| say(line));
    }

    /// Shows `metrics` for as long as `run` takes.
    pub fn during<T>(&self, name: &str, metrics: &Metrics, run: impl FnOnce() -> T) -> T {
        if !self.is_shown() {
            return run();
        }
        let (running, ended) = channel::<()>();
        let start = Instant::now();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                    let mut figures = metrics.figures();
                    if figures.len() > LIVE_STEPS {
                        figures.retain(|step| !step.finished && step.read > 0);
                        figures.truncate(LIVE_STEPS);
                    }
                    let seconds = start.elapsed().as_secs_f64();
                    self.0.set_message(format!("{}\n{name}: running for {seconds:.1} s", metrics_table(&figures)));
                }
                self.0.finish_and_clear();
            });
            let _running = running;
            run()
        })
    }
}

pub fn metrics_table(figures: &[StepFigures]) -> String {
    let heading = ["step", "read", "written", "rejected", "rows/s", "busy"].map(str::to_owned).to_vec();
    let row = |step: &StepFigures| {
        let counts = [step.read, step.written, step.rejected, step.rows_per_second() as u64].map(grouped);
        let busy = format!("{:.3} s", step.busy.as_secs_f64());
        [printable(&step.step)].into_iter().chain(counts).chain([busy]).collect()
    };
    aligned(&[heading].into_iter().chain(figures.iter().map(row)).collect::<Vec<_>>(), |column| column > 0)
}
