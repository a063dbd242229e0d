//! The files of the page.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use samovar_plugin_api::{Error, Result};

type Files = &'static [(&'static str, &'static [u8])];

/// Each file by its path, or why the page could not be built.
static BUILT: Result<Files, &str> = include!(concat!(env!("OUT_DIR"), "/page.rs"));

#[derive(Clone)]
pub enum Page {
    Embedded(Files),
    /// What Vite has built, for those who work on the page.
    Folder(PathBuf),
}

impl Page {
    pub fn find() -> Result<Self> {
        if let Some(folder) = std::env::var_os("SAMOVAR_DESIGNER_PAGE") {
            return Ok(Self::Folder(folder.into()));
        }
        BUILT.map(Self::Embedded).map_err(|reason| {
            Error::new(format!("this binary was built without the designer, because {reason}"))
                .with_help("install Node.js 20.19 or newer with npm, and build Samovar again")
        })
    }

    pub fn router(self) -> Router {
        Router::new().fallback(get(async move |uri: Uri| self.respond(uri.path())))
    }

    fn respond(&self, path: &str) -> Response {
        let path = if path == "/" { "/index.html" } else { path };
        let content = match self {
            Self::Embedded(files) => files.iter().find(|(name, _)| *name == path).map(|(_, bytes)| Cow::from(*bytes)),
            Self::Folder(_) if path.contains("..") => None,
            Self::Folder(folder) => fs::read(folder.join(path.trim_start_matches('/'))).ok().map(Cow::from),
        };
        let kind = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript",
            Some("css") => "text/css",
            Some("svg") => "image/svg+xml",
            Some("woff2") => "font/woff2",
            _ => "application/octet-stream",
        };
        content.map(|content| ([(header::CONTENT_TYPE, kind)], content)).ok_or(StatusCode::NOT_FOUND).into_response()
    }
}
