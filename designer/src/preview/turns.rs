//! Stops a preview once a newer one of its document begins, or once it has had its time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;

/// By a document's path, the flag that stops its preview.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Arc<AtomicBool>>>);

impl Turns {
    /// Does `work`, which ends soon once `stop` is set. It also tells whether the time ran out.
    pub fn take<T>(
        &self,
        path: &str,
        stop: &Arc<AtomicBool>,
        patience: Option<Duration>,
        work: impl FnOnce() -> T,
    ) -> (T, bool) {
        if let Some(older) = self.0.lock().insert(path.to_owned(), stop.clone()) {
            older.store(true, Relaxed);
        }
        let outcome = std::thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            let watch = patience.map(|patience| {
                scope.spawn(move || {
                    let is_late = ended.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout);
                    stop.fetch_or(is_late, Relaxed);
                    is_late
                })
            });
            let done = work();
            drop(working);
            (done, watch.is_some_and(|watch| watch.join().unwrap_or_default()))
        });
        self.0.lock().retain(|_, known| !Arc::ptr_eq(known, stop));
        outcome
    }
}
