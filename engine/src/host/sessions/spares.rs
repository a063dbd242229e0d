//! Connections that a job's entry keeps from one turn, or one run of its file, to the next.
//!
//! One is kept only if nothing can tell it from a new one. So it is to a server, since a file may be replaced; it has
//! only read and written rows; and it was used a moment ago, so that the server has had no reason to drop it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::transaction::Line;
use crate::host::connections::Resolved;

const FRESH: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Spares(Arc<Mutex<Vec<Spare>>>);

struct Spare {
    resolved: Arc<Resolved>,
    line: Line,
    since: Instant,
}

impl Spares {
    pub(super) fn keep(&self, resolved: &Arc<Resolved>, line: Line) {
        if line.is_plain && resolved.is_server() {
            self.0.lock().push(Spare { resolved: resolved.clone(), line, since: Instant::now() });
        }
    }

    pub(super) fn take(&self, resolved: &Resolved) -> Option<Line> {
        self.close_the_old();
        let mut spares = self.0.lock();
        let position = spares.iter().position(|spare| spare.resolved.connects_like(resolved))?;
        Some(spares.swap_remove(position).line)
    }

    pub fn close_the_old(&self) {
        self.0.lock().retain(|spare| spare.since.elapsed() < FRESH);
    }

    pub fn close(&self) {
        self.0.lock().clear();
    }
}

/// Whether a statement leaves nothing behind in its session, such as a setting, a lock or a temporary table. In doubt,
/// it does not.
pub(super) fn is_plain(sql: &str) -> bool {
    let sql = sql.trim_start().to_ascii_lowercase();
    ["select", "with", "insert", "update", "delete", "merge"].iter().any(|verb| sql.starts_with(verb))
        && !["lock", "set_config", "temp", "@", "#", ";"].iter().any(|mark| sql.contains(mark))
}
