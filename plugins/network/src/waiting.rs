//! Waits for the network on the step's own thread, until the work is done or the run is stopped.

use std::fmt::Write;
use std::sync::{Arc, Once};
use std::time::Duration;

use samovar_plugin_api::{Error, Host, Result};
use tokio::runtime::{Builder, Runtime};

pub struct Waiter {
    runtime: Option<Runtime>,
    host: Arc<dyn Host>,
}

impl Waiter {
    pub fn new(host: &Arc<dyn Host>) -> Result<Self> {
        prepare_tls();
        let runtime = Builder::new_current_thread().enable_all().build().map_err(Error::new)?;
        Ok(Self { runtime: Some(runtime), host: host.clone() })
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.as_ref().expect("only dropping takes the runtime").block_on(async {
            let mut work = std::pin::pin!(work);
            while !self.host.cancelled() {
                if let Ok(result) = tokio::time::timeout(Duration::from_millis(100), &mut work).await {
                    return result;
                }
            }
            Err(Error::new("the run was interrupted"))
        })
    }
}

/// A name that is still being looked up must not hold up the end of the run.
impl Drop for Waiter {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

pub fn prepare_tls() {
    static ONCE: Once = Once::new();
    // It fails only if something else has done the same.
    #[expect(deprecated, reason = "the provider with a post-quantum exchange needs a large C build")]
    ONCE.call_once(|| drop(rustls::crypto::ring::default_provider().install_default()));
}

/// `what` with its causes. The one that matters, such as a certificate's, is often several layers down.
pub fn failure(what: impl Into<String>, cause: &dyn std::error::Error) -> Error {
    let mut message = what.into();
    for text in std::iter::successors(Some(cause), |layer| layer.source()).map(ToString::to_string) {
        if !message.contains(&text) {
            let _ = write!(message, ": {text}");
        }
    }
    Error::new(message)
}
