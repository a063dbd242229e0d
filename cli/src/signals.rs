//! What signals do to a run.

use std::io::{IsTerminal, stderr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A flag that the first interrupt sets. The second ends the process, for a run that waits on something outside.
pub fn on_interrupt(say: impl Fn(&str) + Send + 'static) -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    // Without the handler a signal still ends the process, and no output is replaced.
    let _ = on_each_interrupt(move || {
        if flag.swap(true, Relaxed) {
            std::process::exit(1);
        }
        if stderr().is_terminal() {
            say("stopping; a second Ctrl-C ends the process at once");
        }
    });
    cancel
}

/// Calls `handle` for each Ctrl-C or SIGTERM, on a thread of its own.
pub fn on_each_interrupt(handle: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
    #[cfg(unix)]
    block_the_harmless();
    ctrlc::set_handler(handle)
}

/// Call it before any thread starts, so that all inherit the mask.
#[cfg(unix)]
fn block_the_harmless() {
    use nix::sys::signal::{SigSet, Signal};

    // A write past `ulimit -f` then fails like one to a full disk.
    let mut blocked = SigSet::from(Signal::SIGXFSZ);
    // The handler takes hang-ups too, even under `nohup`. They are no concern of a run that writes to no terminal.
    if !std::io::stdout().is_terminal() && !stderr().is_terminal() {
        blocked.add(Signal::SIGHUP);
    }
    let _ = blocked.thread_block();
}
