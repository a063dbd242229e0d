//! Lets in only the page that the user has opened.
//!
//! Any site can make a browser send requests to loopback, and any user of the machine can connect to it. The token
//! keeps both out, the check of `Host` stops a site whose name is made to resolve to loopback, and that of `Origin`
//! stops a site that has come by the token.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use samovar_plugin_api::Error;
use subtle::ConstantTimeEq;

use crate::failure::{Failure, Result};

/// The page loads nothing from elsewhere, and runs no script that is not one of its files.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                      object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        Self { port, token: uuid::Uuid::new_v4().simple().to_string() }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// The page's files hold nothing of the user's, and need no token.
    pub fn around(self, api: Router, page: Router) -> Router {
        let token = Arc::from(format!("Bearer {}", self.token));
        page.nest("/api", api.layer(from_fn_with_state(token, with_token))).layer(axum::middleware::from_fn(from_here))
    }
}

async fn with_token(State(expected): State<Arc<str>>, request: Request, next: Next) -> Result<Response> {
    let given = request.headers().get(header::AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
    if !bool::from(given.ct_eq(expected.as_bytes())) {
        let error = Error::new("the token is missing, or that of another server");
        return Err(Failure::forbidden(error.with_help("open the address that `samovar design` printed")));
    }
    Ok(next.run(request).await)
}

async fn from_here(request: Request, next: Next) -> Result<Response> {
    if !is_local(request.headers()) {
        return Err(Failure::forbidden(Error::new("the request names another host, or comes from another site")));
    }
    let mut response = next.run(request).await;
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}

/// Any port will do, since a tunnel may have another, but the page must have come from the one that it calls.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else { return false };
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}
