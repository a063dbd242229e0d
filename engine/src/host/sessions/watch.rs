//! Interrupts a long statement once its run is stopping. The thread that made the call cannot, as it waits in a driver.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_plugin_api::database::Interrupter;

use crate::host::stop::Stop;

const TICK: Duration = Duration::from_millis(50);
/// A shorter statement is left to end. A longer one is interrupted this often, since it may not have reached the server.
const LONG: Duration = Duration::from_millis(200);

/// Goes with a connection, from run to run.
pub struct Watch {
    interrupter: Interrupter,
    /// Locked while interrupting, so that no later statement is hit.
    call: Mutex<Option<Call>>,
}

struct Call {
    since: Instant,
    stop: Arc<Stop>,
    interrupted: bool,
}

impl Watch {
    pub fn start(interrupter: Interrupter) -> Arc<Self> {
        let watch = Arc::new(Self { interrupter, call: Mutex::default() });
        let weak = Arc::downgrade(&watch);
        // Without the thread, statements run to their end.
        let _ = std::thread::Builder::new().spawn(move || {
            while weak.upgrade().map(|watch| watch.look()).is_some() {
                std::thread::sleep(TICK);
            }
        });
        watch
    }

    fn look(&self) {
        if let Some(call) = self.call.lock().as_mut().filter(|call| call.since.elapsed() > LONG && call.stop.is_due()) {
            (self.interrupter)();
            (call.since, call.interrupted) = (Instant::now(), true);
        }
    }

    /// Makes a call that `stop` can interrupt, and tells whether it did.
    pub fn over<T>(&self, stop: Option<&Arc<Stop>>, call: impl FnOnce() -> T) -> (T, bool) {
        *self.call.lock() = stop.map(|stop| Call { since: Instant::now(), stop: stop.clone(), interrupted: false });
        let result = call();
        (result, self.call.lock().take().is_some_and(|call| call.interrupted))
    }
}
