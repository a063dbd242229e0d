//! An object in S3 that is being written. One process may send its parts, and another complete it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3;
use object_store::multipart::{MultipartStore, PartId};
use samovar_plugin_api::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::s3::Object;
use crate::{Access, CONNECTING, failure};

/// S3 takes parts of at least 5 MiB, and at most 10,000 of them.
const PART_BYTES: u64 = 8 << 20;
const MAX_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

/// Nobody sees the object before it is complete, and dropping this takes its parts away.
pub struct Upload {
    access: Arc<Access>,
    store: AmazonS3,
    key: object_store::path::Path,
    /// Absent once it is complete or handed over.
    state: Option<Unfinished>,
}

/// All that is needed to complete an upload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unfinished {
    pub address: String,
    id: String,
    parts: Vec<String>,
}

impl Upload {
    /// It fails at once if the object may not be written.
    pub fn begin(access: Arc<Access>, address: &str) -> Result<Self> {
        let mut upload = Self::at(access, address)?;
        let id = upload.access.wait(async { Ok(upload.store.create_multipart(&upload.key).await?) });
        let id = id.map_err(|cause| failure("write", address, cause))?;
        upload.state = Some(Unfinished { address: address.to_owned(), id, parts: Vec::new() });
        Ok(upload)
    }

    fn at(access: Arc<Access>, address: &str) -> Result<Self> {
        let refusal = || Error::new(format!("cannot write {address}")).with_help("name a file, or an object in S3");
        let object =
            Object::at(address).filter(|it| !it.key.is_empty() && !it.key.ends_with('/')).ok_or_else(refusal)?;
        let opened = access.wait(async { object.open(&access.variables) });
        let (store, key) = opened.map_err(|cause| failure("write", address, cause))?;
        Ok(Self { access, store, key, state: None })
    }

    /// Leaves it to another process.
    pub fn hand_over(mut self) -> Option<Unfinished> {
        self.state.take()
    }

    pub fn take_over(access: Arc<Access>, state: Unfinished) -> Result<Self> {
        let mut upload = Self::at(access, &state.address)?;
        upload.state = Some(state);
        Ok(upload)
    }

    /// Sends the content, which is that of `file`, unless it has been sent.
    pub fn send(&mut self, file: &Path) -> Result<()> {
        let Some(state) = self.state.as_mut().filter(|state| state.parts.is_empty()) else { return Ok(()) };
        let (store, key, id) = (&self.store, &self.key, &state.id);
        let sent = self.access.wait(async {
            let mut file = File::open(file)?;
            let len = file.metadata()?.len();
            let size = PART_BYTES.max(len.div_ceil(MAX_PARTS));
            let sendings = (0..len.div_ceil(size).max(1) as usize).map(|number| {
                let mut bytes = Vec::with_capacity(size.min(len) as usize);
                let read = Read::by_ref(&mut file).take(size).read_to_end(&mut bytes);
                async move { Ok(read.map(|_| store.put_part(key, id, number, bytes.into()))?.await?.content_id) }
            });
            futures_util::stream::iter(sendings).buffered(PARTS_AT_ONCE).try_collect().await
        });
        state.parts = sent.map_err(|cause| failure("write", &state.address, cause))?;
        Ok(())
    }

    /// Puts what was sent in place of any object of that name.
    pub fn complete(mut self) -> Result<()> {
        let Some(Unfinished { address, id, parts }) = self.state.clone() else { return Ok(()) };
        let parts = parts.into_iter().map(|content_id| PartId { content_id }).collect();
        let completed = unstoppable().wait(async { Ok(self.store.complete_multipart(&self.key, &id, parts).await?) });
        completed.map(|_| self.state = None).map_err(|cause| failure("write", &address, cause))
    }
}

fn unstoppable() -> Access {
    Access { variables: Vec::new(), is_cancelled: Box::new(|| false) }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(state) = &self.state {
            let abort = self.store.abort_multipart(&self.key, &state.id);
            // If this fails, the bucket's own rules are left to remove the parts.
            let _ = unstoppable().wait(async { Ok(tokio::time::timeout(CONNECTING, abort).await??) });
        }
    }
}
