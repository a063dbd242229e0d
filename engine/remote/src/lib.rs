//! Copies files from S3 and the web to this machine, and to S3. Each call blocks until it is done or the run is stopped.

mod s3;
mod upload;
mod web;

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use samovar_plugin_api::{Error, Result};
use tokio::runtime::{Builder, Runtime};

pub use upload::{Unfinished, Upload};

/// How long a server may be silent.
const PATIENCE: Duration = Duration::from_secs(60);
const CONNECTING: Duration = Duration::from_secs(10);
/// How often a request that may yet succeed is sent again.
const RETRIES: usize = 3;

/// What a run brings to its transfers.
pub struct Access {
    /// The variables whose names start with `AWS_`. They beat those of the process.
    pub variables: Vec<(String, String)>,
    pub is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Access {
    /// Copies the file to `to`, which stays absent if there is no such file.
    ///
    /// For an address in S3 that ends in `/`, it makes a folder with an empty entry for each name that is there.
    pub fn download(&self, address: &str, to: &Path) -> Result<()> {
        let copied = match s3::Object::at(address) {
            Some(object) if address.ends_with('/') => self.wait(object.list(&self.variables, to)),
            Some(object) => self.wait(object.download(&self.variables, to)),
            None => self.wait(web::download(address, to)),
        };
        copied.map_err(|cause| failure("read", address, cause))
    }

    /// Removes an object in S3.
    pub fn remove(&self, address: &str) -> Result<()> {
        let removed = s3::Object::at(address).map_or(Ok(()), |object| self.wait(object.remove(&self.variables)));
        removed.map_err(|cause| failure("remove", address, cause))
    }

    fn wait<T>(&self, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
            // It fails only if a driver has done the same.
            #[expect(deprecated, reason = "the provider with a post-quantum exchange needs a large C build")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            Builder::new_current_thread().enable_all().build()
        });
        RUNTIME.as_ref()?.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                match tokio::time::timeout(Duration::from_millis(100), &mut work).await {
                    Ok(outcome) => return outcome,
                    Err(_) if (self.is_cancelled)() => return Err("the run was interrupted".into()),
                    Err(_) => {}
                }
            }
        })
    }
}

type Cause = Box<dyn std::error::Error + Send + Sync>;
type Outcome<T> = std::result::Result<T, Cause>;

/// The cause that matters, such as a certificate's, is often several layers down.
fn failure(action: &str, address: &str, cause: Cause) -> Error {
    let mut message = format!("cannot {action} {address}");
    for layer in std::iter::successors(Some(&*cause as &dyn std::error::Error), |layer| layer.source()) {
        let text = layer.to_string();
        if !message.contains(&text) {
            let _ = write!(message, ": {text}");
        }
    }
    Error::new(message)
}
