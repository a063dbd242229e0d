//! Why a call has no reply, and how that is sent.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use samovar_designer_api::{self as api, Cause};
use samovar_engine::{Report, blank_secrets};
use samovar_plugin_api::Error;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure(Cause, Error);

impl Failure {
    pub fn forbidden(error: Error) -> Self {
        Self(Cause::Forbidden, error)
    }

    pub fn conflict(error: Error) -> Self {
        Self(Cause::Conflict, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(Cause::Invalid, error)
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Error::new(report.to_string().trim_start_matches("error: ")).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(cause, error) = self;
        let status = match cause {
            Cause::Invalid => StatusCode::BAD_REQUEST,
            Cause::Forbidden => StatusCode::FORBIDDEN,
            Cause::Conflict => StatusCode::CONFLICT,
        };
        let blanked = |text: &str| blank_secrets(text).into_owned();
        let (message, help) = (blanked(&error.to_string()), error.help.as_deref().map(blanked));
        (status, Json(api::Failure { cause, message, help })).into_response()
    }
}
