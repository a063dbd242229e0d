//! Objects in S3, and in stores that speak its protocol.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use parking_lot::Mutex;

use crate::{CONNECTING, Outcome, PATIENCE, RETRIES};

type Variables = [(String, String)];

pub(crate) struct Object<'a> {
    bucket: &'a str,
    pub key: &'a str,
}

impl<'a> Object<'a> {
    pub fn at(address: &'a str) -> Option<Self> {
        let place = address.strip_prefix("s3://")?;
        let (bucket, key) = place.split_once('/').unwrap_or((place, ""));
        Some(Self { bucket, key })
    }

    /// A store is kept, with its connections and the credentials that it has fetched.
    pub fn open(&self, variables: &Variables) -> Outcome<(AmazonS3, object_store::path::Path)> {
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
        let store = builder.with_bucket_name(self.bucket).with_retry(retry).with_disable_bulk_delete(true).build()?;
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

    pub async fn remove(&self, variables: &Variables) -> Outcome<()> {
        let (store, key) = self.open(variables)?;
        Ok(store.delete(&key).await?)
    }
}
