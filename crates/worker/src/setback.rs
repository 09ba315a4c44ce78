//! Sorting errors into those that end a job and those that may pass.

use std::io;

use hullcut_queue::{FailureCode, QueueError, Setback};
use hullcut_spec::Failure;
use hullcut_store::{InvalidLocation, StoreError};

/// A [`Setback`] that `?` can make from any error here.
pub(crate) struct Stop(pub(crate) Setback);

impl Stop {
    pub(crate) fn bad_input(code: FailureCode, message: impl std::fmt::Display) -> Self {
        Self(Setback::BadInput(code.because(message)))
    }

    fn fault(code: FailureCode, message: impl std::fmt::Display) -> Self {
        Self(Setback::Fault(code.because(message)))
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let setback = if failure.kind.is_bad_input() { Setback::BadInput } else { Setback::Fault };
        Self(setback(failure.into()))
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NotAllowed(_) | StoreError::Denied { .. } => {
                Self::bad_input(FailureCode::CaptureNotAllowed, error)
            }
            StoreError::BadName(_) | StoreError::OddKey(_) | StoreError::Archived(_) => {
                Self::bad_input(FailureCode::InvalidCapture, error)
            }
            _ => Self::fault(FailureCode::StorageUnavailable, error),
        }
    }
}

impl From<InvalidLocation> for Stop {
    fn from(error: InvalidLocation) -> Self {
        Self::bad_input(FailureCode::CaptureNotFound, error)
    }
}

impl From<QueueError> for Stop {
    fn from(error: QueueError) -> Self {
        Self::fault(FailureCode::DatabaseUnavailable, error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::fault(FailureCode::Io, format!("the worker's machine failed: {error}"))
    }
}
