//! Errors as RFC 9457 problem documents. This is the only place where they become HTTP.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hullcut_queue::QueueError;
use hullcut_spec::Failure;
use hullcut_store::{InvalidLocation, StoreError};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// A stable name for what went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ProblemCode)]
pub(crate) enum Code {
    MalformedRequest,
    Unauthorized,
    ReadOnlyKey,
    CrossOrigin,
    CaptureNotAllowed,
    InvalidLink,
    NotFound,
    MethodNotAllowed,
    WrongState,
    UploadInUse,
    TooLarge,
    InvalidRequest,
    InvalidOptions,
    CaptureNotFound,
    WebhookNotAllowed,
    IdempotencyMismatch,
    RateLimited,
    QueueFull,
    Internal,
    DatabaseUnavailable,
    StorageUnavailable,
}

impl Code {
    fn status(self) -> StatusCode {
        match self {
            Self::MalformedRequest => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::ReadOnlyKey | Self::CrossOrigin | Self::CaptureNotAllowed | Self::InvalidLink => {
                StatusCode::FORBIDDEN
            }
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::WrongState | Self::UploadInUse => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::InvalidRequest
            | Self::InvalidOptions
            | Self::CaptureNotFound
            | Self::WebhookNotAllowed
            | Self::IdempotencyMismatch => StatusCode::UNPROCESSABLE_ENTITY,
            Self::RateLimited | Self::QueueFull => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::DatabaseUnavailable | Self::StorageUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// `detail` says what to change.
    pub(crate) fn because(self, detail: impl ToString) -> Problem {
        let status = self.status();
        Problem {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: self,
            detail: detail.to_string(),
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    pub(crate) code: Code,
    /// What to change.
    pub(crate) detail: String,
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.code.status();
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(&self)).into_response();
        let (name, value) = match self.code {
            Code::Unauthorized => (WWW_AUTHENTICATE, "Bearer"),
            Code::RateLimited => (RETRY_AFTER, "1"),
            Code::DatabaseUnavailable | Code::StorageUnavailable => (RETRY_AFTER, "5"),
            Code::QueueFull => (RETRY_AFTER, "60"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

impl From<QueueError> for Problem {
    fn from(error: QueueError) -> Self {
        let code = match error {
            QueueError::NotFound(_) => Code::NotFound,
            QueueError::WrongState(_) => Code::WrongState,
            QueueError::IdempotencyMismatch => Code::IdempotencyMismatch,
            QueueError::UploadInUse => Code::UploadInUse,
            QueueError::UnstorableText => Code::InvalidRequest,
            QueueError::NotMigrated => Code::DatabaseUnavailable,
            QueueError::Unreachable | QueueError::Migration(_) | QueueError::Database(_) => {
                tracing::error!(%error, "request failed");
                return Code::DatabaseUnavailable.because("the database failed; try again shortly");
            }
        };
        code.because(error)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let code = match error {
            StoreError::NotFound(_) => Code::CaptureNotFound,
            StoreError::NotAllowed(_) | StoreError::Denied { .. } | StoreError::NoCredentials => {
                Code::CaptureNotAllowed
            }
            StoreError::BadName(_) | StoreError::OddKey(_) | StoreError::Archived(_) => {
                Code::InvalidRequest
            }
            StoreError::Source(_) => Code::MalformedRequest,
            StoreError::Unavailable { .. } => {
                tracing::error!(%error, "request failed");
                return Code::StorageUnavailable.because("storage failed; try again shortly");
            }
        };
        code.because(error)
    }
}

impl From<InvalidLocation> for Problem {
    fn from(error: InvalidLocation) -> Self {
        Code::InvalidRequest.because(error)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Code::InvalidOptions.because(failure)
    }
}
