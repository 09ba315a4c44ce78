//! Why a job failed, as clients and metrics see it.

use std::fmt;

use hullcut_spec::{Failure, FailureKind};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobError {
    pub code: FailureCode,
    /// Names the file, the cause and the mend.
    pub message: String,
}

/// A stable name for the cause of a job's failure.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FailureCode {
    InvalidCapture,
    InvalidOptions,
    LimitExceeded,
    NoCommonVolume,
    NoSubject,
    CaptureNotFound,
    CaptureNotAllowed,
    StorageUnavailable,
    DatabaseUnavailable,
    Io,
    ModelUnavailable,
    OutOfMemory,
    Crashed,
    Stalled,
    WorkerLost,
}

impl FailureCode {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn because(self, message: impl fmt::Display) -> JobError {
        // A message may quote a damaged file, and Postgres cannot store U+0000.
        JobError { code: self, message: message.to_string().replace('\0', "\u{fffd}") }
    }
}

impl From<Failure> for JobError {
    fn from(failure: Failure) -> Self {
        let code = match failure.kind {
            FailureKind::InvalidOptions => FailureCode::InvalidOptions,
            FailureKind::InvalidCapture => FailureCode::InvalidCapture,
            FailureKind::LimitExceeded => FailureCode::LimitExceeded,
            FailureKind::NoCommonVolume => FailureCode::NoCommonVolume,
            FailureKind::NoSubject => FailureCode::NoSubject,
            FailureKind::ModelUnavailable => FailureCode::ModelUnavailable,
            FailureKind::Io => FailureCode::Io,
            // A worker cancels by killing its engine, so one that says this has gone wrong.
            FailureKind::Cancelled => FailureCode::Crashed,
        };
        code.because(failure.message)
    }
}
