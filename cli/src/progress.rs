//! The table of step metrics: live on a terminal while a run goes on, and once more at its end.

use std::io::{IsTerminal, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::{Term, measure_text_width, truncate_str};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use samovar_engine::events::{Event, Span};
use samovar_engine::{Metrics, StepFigures, printable};

use crate::fault::say;
use crate::table::{aligned, grouped};

/// A run that is shorter than this never shows progress.
const REFRESH: Duration = Duration::from_millis(150);
/// The live table shows this many steps at most, so that it fits a screen.
const LIVE_STEPS: usize = 16;
/// On a narrow terminal the names of steps are cut, but to no fewer columns than this.
const LEAST_NAME_WIDTH: usize = 8;

/// Draws on standard error, if that is a terminal.
pub struct Progress {
    bar: ProgressBar,
    /// Of those that move rows at once, the first.
    watched: Mutex<Option<Watched>>,
}

struct Watched {
    span: u64,
    name: String,
    start: Instant,
    metrics: Arc<Metrics>,
    printing: Arc<AtomicBool>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
        Self { bar, watched: Mutex::default() }
    }

    pub fn is_shown(&self) -> bool {
        !self.bar.is_hidden()
    }

    /// Writes a line above the live table.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| say(line));
    }

    fn watched(&self) -> MutexGuard<'_, Option<Watched>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observe(&self, span: &Span, event: &Event) {
        match *event {
            Event::Planned { metrics, printing } => {
                let (name, metrics, printing) = (printable(&span.name), metrics.clone(), printing.clone());
                self.watched().get_or_insert(Watched { span: span.id, name, start: span.start, metrics, printing });
            }
            Event::Ended(_) if self.watched().take_if(|watched| watched.span == span.id).is_some() => self.clear(),
            Event::Began | Event::Ended(_) => {}
        }
    }

    fn clear(&self) {
        if !self.bar.message().is_empty() {
            self.bar.set_message("");
            self.bar.force_draw();
        }
    }

    /// Shows the metrics of each transformation that `work` runs, unless that prints rows on the terminal, which a
    /// redraw would erase.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.is_shown() {
            return work();
        }
        let (running, ended) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                    match &*self.watched() {
                        Some(watched) if watched.printing.load(Relaxed) && stdout().is_terminal() => self.clear(),
                        Some(watched) if watched.start.elapsed() >= REFRESH / 2 => {
                            self.bar.set_message(watched.table())
                        }
                        _ => {}
                    }
                }
                self.bar.finish_and_clear();
            });
            let _running = running;
            work()
        })
    }
}

impl Watched {
    fn table(&self) -> String {
        let mut figures = self.metrics.figures();
        if figures.len() > LIVE_STEPS {
            figures.retain(|step| !step.finished && step.read > 0);
            figures.truncate(LIVE_STEPS);
        }
        format!("{}\n{}: running for {:.1} s", metrics_table(&figures), self.name, self.start.elapsed().as_secs_f64())
    }
}

pub fn metrics_table(figures: &[StepFigures]) -> String {
    let heading = ["step", "read", "written", "rejected", "rows/s", "busy"].map(str::to_owned).to_vec();
    let row = |step: &StepFigures| {
        let counts = [step.read, step.written, step.rejected, step.rows_per_second() as u64].map(grouped);
        let busy = format!("{:.3} s", step.busy.as_secs_f64());
        [printable(&step.step)].into_iter().chain(counts).chain([busy]).collect()
    };
    let rows = [heading].into_iter().chain(figures.iter().map(row)).collect();
    fitted(rows, Term::stderr().size_checked().map_or(usize::MAX, |(_, columns)| columns.into()))
}

/// The table, with its first column cut so that a line is less than `width` wide.
fn fitted(mut rows: Vec<Vec<String>>, width: usize) -> String {
    let table = |rows: &[Vec<String>]| aligned(rows, |column| column > 0);
    let excess = (table(&rows).lines().map(measure_text_width).max().unwrap_or(0) + 1).saturating_sub(width);
    let longest = rows.iter().map(|row| measure_text_width(&row[0])).max().unwrap_or(0);
    let room = longest.saturating_sub(excess).max(LEAST_NAME_WIDTH);
    for row in rows.iter_mut().filter(|row| measure_text_width(&row[0]) > room) {
        row[0] = truncate_str(&row[0], room, "~").into_owned();
    }
    table(&rows)
}

#[cfg(test)]
mod tests {
    use super::fitted;

    #[test]
    fn names_give_way_on_a_narrow_terminal() {
        let rows = || vec![vec!["step".into(), "read".into()], vec!["read all the orders".into(), "12".into()]];
        assert_eq!(fitted(rows(), 80), "step                 read\nread all the orders    12");
        assert_eq!(fitted(rows(), 17), "step        read\nread all ~    12");
    }
}
