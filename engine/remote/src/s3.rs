//! Objects in S3, and in stores that speak its protocol.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientConfigKey, MultipartUpload, ObjectStore, ObjectStoreExt, RetryConfig};
use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};

use crate::{Access, CONNECTING, Outcome, PATIENCE, RETRIES, failure};

/// S3 takes parts of at least 5 MiB, and at most 10,000 of them.
const PART_BYTES: u64 = 8 << 20;
const MAX_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

type Variables = [(String, String)];

pub(crate) struct Object<'a> {
    bucket: &'a str,
    key: &'a str,
}

impl<'a> Object<'a> {
    pub fn at(address: &'a str) -> Option<Self> {
        let place = address.strip_prefix("s3://")?;
        let (bucket, key) = place.split_once('/').unwrap_or((place, ""));
        Some(Self { bucket, key })
    }

    /// A store is kept, with its connections and the credentials that it has fetched.
    fn open(&self, variables: &Variables) -> Outcome<(AmazonS3, object_store::path::Path)> {
        type Stores = HashMap<(String, Vec<(String, String)>), AmazonS3>;
        static STORES: LazyLock<Mutex<Stores>> = LazyLock::new(Mutex::default);
        let (key, identity) =
            (object_store::path::Path::parse(self.key)?, (self.bucket.to_owned(), variables.to_vec()));
        if let Some(store) = STORES.lock().get(&identity) {
            return Ok((store.clone(), key));
        }
        let known = variables.iter().filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
        let builder = known.fold(AmazonS3Builder::from_env(), |builder, (key, value)| builder.with_config(key, value));
        let endpoints = [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint];
        let is_plain =
            endpoints.iter().filter_map(|key| builder.get_config_value(key)).any(|to| to.starts_with("http:"));
        let client = [
            (ClientConfigKey::AllowHttp, is_plain.to_string()),
            (ClientConfigKey::ConnectTimeout, format!("{}s", CONNECTING.as_secs())),
            (ClientConfigKey::ReadTimeout, format!("{}s", PATIENCE.as_secs())),
            // It covers a whole object, however large.
            (ClientConfigKey::Timeout, "24h".into()),
        ];
        let builder =
            client.into_iter().fold(builder, |it, (key, value)| it.with_config(AmazonS3ConfigKey::Client(key), value));
        let retry = RetryConfig { max_retries: RETRIES, ..RetryConfig::default() };
        let store = builder.with_bucket_name(self.bucket).with_retry(retry).build()?;
        STORES.lock().insert(identity, store.clone());
        Ok((store, key))
    }

    pub async fn download(&self, variables: &Variables, to: &Path) -> Outcome<()> {
        let (store, key) = self.open(variables)?;
        let found = match store.get(&key).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(()),
            found => found?,
        };
        let (modified, mut bytes, mut file) = (found.meta.last_modified, found.into_stream(), File::create(to)?);
        while let Some(bytes) = bytes.try_next().await? {
            file.write_all(&bytes)?;
        }
        Ok(file.set_modified(modified.into())?)
    }

    /// A key's parts are never `..` or empty, so the entries stay in the folder.
    pub async fn list(&self, variables: &Variables, to: &Path) -> Outcome<()> {
        let (store, key) = self.open(variables)?;
        let listing = store.list_with_delimiter(Some(&key)).await?;
        fs::create_dir(to)?;
        for name in listing.common_prefixes.iter().filter_map(|folder| folder.filename()) {
            fs::create_dir(to.join(name))?;
        }
        // Consoles mark a folder with an empty object of its name.
        for name in listing.objects.iter().filter(|it| it.location != key).filter_map(|it| it.location.filename()) {
            if !to.join(name).exists() {
                File::create(to.join(name))?;
            }
        }
        Ok(())
    }
}

/// An object that is being written. Nobody sees it before it is complete, and dropping it takes its parts away.
pub struct Upload {
    access: Arc<Access>,
    address: String,
    parts: Option<Box<dyn MultipartUpload>>,
}

impl Upload {
    /// It fails at once if the object may not be written.
    pub fn begin(access: Arc<Access>, address: &str) -> Result<Self> {
        let refusal = || Error::new(format!("cannot write {address}")).with_help("name a file, or an object in S3");
        let object =
            Object::at(address).filter(|it| !it.key.is_empty() && !it.key.ends_with('/')).ok_or_else(refusal)?;
        let parts = access.wait(async {
            let (store, key) = object.open(&access.variables)?;
            Ok(store.put_multipart(&key).await?)
        });
        let parts = Some(parts.map_err(|cause| failure("write", address, cause))?);
        Ok(Self { access, address: address.to_owned(), parts })
    }

    /// Sends the content, which is that of `file`.
    pub fn send(&mut self, file: &Path) -> Result<()> {
        let Some(parts) = &mut self.parts else { return Ok(()) };
        let sent = self.access.wait(async {
            let mut file = File::open(file)?;
            let len = file.metadata()?.len();
            let size = PART_BYTES.max(len.div_ceil(MAX_PARTS));
            let sendings = (0..len.div_ceil(size).max(1)).map(|_| {
                let mut bytes = Vec::with_capacity(size.min(len) as usize);
                let sending =
                    Read::by_ref(&mut file).take(size).read_to_end(&mut bytes).map(|_| parts.put_part(bytes.into()));
                async { Ok(sending?.await?) }
            });
            futures_util::stream::iter(sendings).buffer_unordered(PARTS_AT_ONCE).try_collect().await
        });
        sent.map_err(|cause| failure("write", &self.address, cause))
    }

    /// Puts what was sent in place of any object of that name.
    pub fn complete(mut self) -> Result<()> {
        let Some(parts) = &mut self.parts else { return Ok(()) };
        let completed = Access::unstoppable().wait(async { Ok(parts.complete().await?) });
        completed.map(|_| self.parts = None).map_err(|cause| failure("write", &self.address, cause))
    }
}

impl Access {
    fn unstoppable() -> Self {
        Self { variables: Vec::new(), is_cancelled: Box::new(|| false) }
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(parts) = &mut self.parts {
            // If this fails, the bucket's own rules are left to remove the parts.
            let _ = Access::unstoppable().wait(async { Ok(tokio::time::timeout(CONNECTING, parts.abort()).await??) });
        }
    }
}
