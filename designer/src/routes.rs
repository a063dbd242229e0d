//! Turns plain functions from a request to its reply into the routes under `/api`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::BytesRejection;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use samovar_designer_api::Call;
use samovar_plugin_api::Error;

use crate::Workspace;
use crate::failure::{Failure, Result};

const MAX_REQUEST_BYTES: usize = 64 << 20;

pub struct Routes {
    workspace: Arc<Workspace>,
    router: Router,
}

/// Sets its flag when the request ends, as it does when the page gives it up.
#[derive(Default)]
struct Waiting(Arc<AtomicBool>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Routes {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, router: Router::new() }
    }

    /// `answer` runs on a thread of its own, and may block.
    pub fn add<C: Call>(&mut self, answer: impl Fn(&Workspace, C) -> Result<C::Reply> + Send + Sync + 'static) {
        self.add_stoppable(move |workspace, request, _| answer(workspace, request));
    }

    /// As [`add`](Self::add), with a flag that is set once nobody waits for the reply.
    pub fn add_stoppable<C: Call>(
        &mut self,
        answer: impl Fn(&Workspace, C, Arc<AtomicBool>) -> Result<C::Reply> + Send + Sync + 'static,
    ) {
        let workspace = self.workspace.clone();
        let answer = Arc::new(move |body: Result<Bytes, BytesRejection>, stop| -> Result<Response> {
            let request = serde_json::from_slice(&body.map_err(Error::new)?);
            let request = request.map_err(|cause| Error::new(format!("the request is malformed: {cause}")))?;
            Ok(Json(answer(&workspace, request, stop)?).into_response())
        });
        let handler = move |body: Result<Bytes, BytesRejection>| async move {
            let waiting = Waiting::default();
            let stop = waiting.0.clone();
            let answered = tokio::task::spawn_blocking(move || answer(body, stop)).await;
            answered.unwrap_or_else(|cause| Err(Error::new(format!("a fault in Samovar: {cause}")).into()))
        };
        self.router = std::mem::take(&mut self.router).route(&format!("/{}", C::NAME), post(handler));
    }

    pub fn finish(self) -> Router {
        let unknown = async || Failure::from(Error::new("there is no such call"));
        self.router.fallback(unknown).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
    }
}
