//! Axum's extractors, refusing with problem documents.

use std::error::Error;

use axum::body::Bytes;
use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::problem::{Code, Problem};

/// Room for the largest batch.
pub(crate) const LARGEST_BODY_BYTES: usize = 16 << 20;

/// A JSON body, whatever its `Content-Type`. An empty one reads as `{}`.
pub(crate) struct Body<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = Bytes::from_request(request, state).await.map_err(|rejection| {
            if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE {
                Code::TooLarge.because(format!("a body may have {} MiB", LARGEST_BODY_BYTES >> 20))
            } else {
                Code::MalformedRequest.because(rejection.body_text())
            }
        })?;
        // Windows tools write a byte order mark, and often UTF-16.
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(Code::MalformedRequest.because("the body is not UTF-8; save it as UTF-8"));
        }
        let text = if text.is_empty() { "{}" } else { &text };
        // Serde would also read a struct from an array of its fields.
        if !text.trim_start().starts_with('{') {
            return Err(Code::MalformedRequest.because("the body must be a JSON object"));
        }
        match axum::Json::from_bytes(text.as_bytes()) {
            Ok(axum::Json(body)) => Ok(Self(body)),
            Err(JsonRejection::JsonDataError(cause)) => {
                // Axum's own words before the cause speak of Rust's types.
                Err(Code::InvalidRequest.because(cause.source().unwrap_or(&cause)))
            }
            Err(cause) => Err(Code::MalformedRequest.because(cause.body_text())),
        }
    }
}

pub(crate) struct Query<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        match axum::extract::Query::try_from_uri(&parts.uri) {
            Ok(query) => Ok(Self(query.0)),
            Err(cause) => Err(Code::MalformedRequest.because(cause.body_text())),
        }
    }
}

pub(crate) struct Path<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(path) => Ok(Self(path.0)),
            Err(cause) => Err(Code::NotFound.because(cause.body_text())),
        }
    }
}
