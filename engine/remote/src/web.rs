//! Files on the web. `object_store` refuses an answer that states no length, so its HTTP client is used directly.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};

use crate::{CONNECTING, Outcome, PATIENCE, RETRIES};

pub async fn download(address: &str, to: &Path) -> Outcome<()> {
    let client = Client::builder().connect_timeout(CONNECTING).read_timeout(PATIENCE).redirect(Policy::limited(10));
    let agent = concat!("samovar/", env!("CARGO_PKG_VERSION"));
    let client = client.https_only(address.starts_with("https:")).user_agent(agent).build()?;
    let mut retries = 0;
    let mut response = loop {
        let response = client.get(address).send().await.map_err(reqwest::Error::without_url)?;
        match response.status() {
            StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(()),
            status if status.is_success() => break response,
            status if retries < RETRIES && (status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS) => {
                tokio::time::sleep(Duration::from_millis(250 << retries)).await;
                retries += 1;
            }
            status => return Err(format!("the server answers {status}").into()),
        }
    };
    let mut file = File::create(to)?;
    while let Some(bytes) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        file.write_all(&bytes)?;
    }
    Ok(())
}
