//! How requests reach their server: the login, the proxy, whom to trust, how long to wait, and when to try again.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Proxy, Request, RequestBuilder, Response, Url};
use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;

use crate::given::{filled_if_any, kettle_password};
use crate::waiting::{Waiter, failure};

const MAX_REDIRECTS: usize = 10;
/// The longest pause that a server may ask for before the next try.
const MAX_PAUSE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Access {
    /// The user, for basic authentication.
    pub user: Option<Template>,
    /// The user's password.
    #[schemars(extend("format" = "password"))]
    pub password: Option<Template>,
    /// A proxy, as `host:port`. By default, that of the environment variable `HTTP_PROXY` or `HTTPS_PROXY`.
    pub proxy: Option<Template>,
    /// A PEM file with the issuers to trust, in place of the machine's.
    #[schemars(extend("format" = "path"))]
    pub ca_file: Option<Template>,
    /// How many milliseconds the server may be silent.
    pub timeout_ms: Setting<u64>,
    /// How many milliseconds it may take to connect.
    pub connect_timeout_ms: Setting<u64>,
    /// How often a request is tried again if it could not connect. GET, HEAD and OPTIONS are also tried again after no
    /// answer, and after the status 429, 502, 503 or 504.
    pub request_retries: u32,
}

impl Default for Access {
    fn default() -> Self {
        let (timeout_ms, connect_timeout_ms) = (Self::usual_timeout(), Self::usual_connect_timeout());
        Self {
            user: None,
            password: None,
            proxy: None,
            ca_file: None,
            timeout_ms,
            connect_timeout_ms,
            request_retries: 2,
        }
    }
}

impl Access {
    pub fn usual_timeout() -> Setting<u64> {
        Setting::Value(60_000)
    }

    pub fn usual_connect_timeout() -> Setting<u64> {
        Setting::Value(10_000)
    }

    pub fn from_kettle(element: &Element, [user, password, host, port]: [&str; 4]) -> Self {
        let (user, port) = (element.optional(user), element.text(port).unwrap_or("8080"));
        Self {
            password: kettle_password(element, password).filter(|_| user.is_some()),
            user,
            proxy: element.text(host).map(|host| format!("{host}:{port}").into()),
            ..Self::default()
        }
    }

    pub fn settle(&self, host: &dyn Host) -> Result<Settled> {
        let time = |key, setting: &Setting<u64>| match setting {
            Setting::Value(millis) => Ok(Duration::from_millis(*millis)),
            Setting::Text(text) => {
                let text = crate::given::filled(host, text)?;
                let invalid = |_| Error::new("this is no count of milliseconds").with_value(&text).with_key(key);
                text.trim().parse().map(Duration::from_millis).map_err(invalid)
            }
        };
        let password = filled_if_any(host, &self.password)?.map(|text| host.secret(&text)).transpose()?;
        Ok(Settled {
            login: filled_if_any(host, &self.user)?.map(|user| (user, password)),
            // Projects leave the variable of the host empty where there is no proxy.
            proxy: filled_if_any(host, &self.proxy)?.filter(|proxy| !proxy.starts_with(':')),
            ca_file: filled_if_any(host, &self.ca_file)?.map(|text| host.path(&text)).transpose()?,
            timeout: time("timeout-ms", &self.timeout_ms)?,
            connect_timeout: time("connect-timeout-ms", &self.connect_timeout_ms)?,
            retries: self.request_retries,
        })
    }
}

/// An [`Access`] with its variables filled in.
pub struct Settled {
    login: Option<(String, Option<String>)>,
    proxy: Option<String>,
    ca_file: Option<PathBuf>,
    timeout: Duration,
    connect_timeout: Duration,
    retries: u32,
}

impl Settled {
    /// Only requests that are `safe` follow a redirection, and with `own_headers`, which may hold keys, only on one host.
    pub fn connect(self, host: &Arc<dyn Host>, safe: bool, own_headers: bool) -> Result<Client> {
        let waiter = Waiter::new(host)?;
        let redirects = Policy::custom(move |attempt| {
            let (first, next) = (&attempt.previous()[0], attempt.url());
            let is_risky =
                own_headers && first.host() != next.host() || first.scheme() == "https" && next.scheme() != "https";
            let follows = (safe || attempt.status() == 303) && !is_risky && attempt.previous().len() <= MAX_REDIRECTS;
            if follows { attempt.follow() } else { attempt.stop() }
        });
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("samovar/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(self.connect_timeout)
            .read_timeout(self.timeout)
            .http1_title_case_headers()
            .redirect(redirects);
        if let Some(proxy) = &self.proxy {
            let invalid =
                |_| Error::new("the proxy is not valid").with_key("proxy").with_help("write it as `host:port`");
            builder = builder.proxy(Proxy::all(proxy).map_err(invalid)?);
        }
        if let Some(path) = &self.ca_file {
            let pem = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause).with_key("ca-file"))?;
            let unreadable = |cause| failure(format!("cannot read {}", path.display()), &cause);
            builder = builder.tls_certs_only(Certificate::from_pem_bundle(&pem).map_err(unreadable)?);
        }
        let inner = builder.build().map_err(|cause| failure("cannot prepare the requests", &cause))?;
        Ok(Client { inner, waiter, settled: self })
    }
}

pub struct Client {
    inner: reqwest::Client,
    pub waiter: Waiter,
    settled: Settled,
}

impl Client {
    /// The answer up to its body, whatever its status.
    pub async fn send(&self, request: Request) -> Result<Response> {
        let (is_safe, url) = (request.method().is_safe(), request.url().clone());
        let in_url = Some(url.username()).filter(|user| !user.is_empty()).map(|user| {
            let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            (decoded(user), url.password().map(decoded))
        });
        let login = self.settled.login.clone().or(in_url).filter(|_| !request.headers().contains_key(AUTHORIZATION));
        let builder = RequestBuilder::from_parts(self.inner.clone(), request);
        let builder = login.into_iter().fold(builder, |builder, (user, password)| builder.basic_auth(user, password));
        let mut tries = 0;
        loop {
            let answer = builder.try_clone().expect("the body is in memory").send().await;
            let usual = Duration::from_millis(250 << tries.min(8)).min(MAX_PAUSE);
            let pause = match &answer {
                Ok(answer) if is_safe && matches!(answer.status().as_u16(), 429 | 502..=504) => {
                    let asked = answer.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                    Some(asked.map_or(usual, Duration::from_secs)).filter(|pause| *pause <= MAX_PAUSE)
                }
                Err(cause) if is_safe || cause.is_connect() => Some(usual),
                _ => None,
            };
            let Some(pause) = pause.filter(|_| tries < self.settled.retries) else {
                return answer.map_err(|cause| self.fault(&url, cause));
            };
            tokio::time::sleep(pause).await;
            tries += 1;
        }
    }

    pub fn fault(&self, url: &Url, cause: reqwest::Error) -> Error {
        match cause.is_timeout() && !cause.is_connect() {
            true => Error::new(format!("{} timed out after {:?} of silence", shown(url), self.settled.timeout)),
            false => failure(format!("no answer from {}", shown(url)), &cause.without_url()),
        }
    }
}

/// The address without its login and its query, which may hold secrets.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Fails unless the status is 2xx.
pub fn require_success(answer: &Response) -> Result<()> {
    match answer.status() {
        status if status.is_success() => Ok(()),
        status => Err(Error::new(format!("{} answers {status}", shown(answer.url())))),
    }
}
