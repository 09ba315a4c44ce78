use std::io;

use hullcut_spec::{Failure, FailureKind};
use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A fault of the capture or the result's folder, found here or by the worker.
    #[error(transparent)]
    Failure(#[from] Failure),

    #[error("the service answered {status}: {detail}")]
    Refused { status: StatusCode, detail: String },

    #[error("the job failed: {0}")]
    JobFailed(String),

    #[error("the request to {origin} failed")]
    Request { origin: String, source: reqwest::Error },

    #[error("the connection to the service was cut or fell silent")]
    Cut,

    #[error("the answer is not one that this version of hullcut knows")]
    Unreadable(#[from] serde_json::Error),
}

impl Error {
    /// The failure as a local run would have reported it, where there is such a thing.
    pub fn into_failure(self) -> Result<Failure, Self> {
        match self {
            Self::Failure(failure) => Ok(failure),
            Self::Refused { status, .. } if status.is_client_error() && !self.may_pass() => {
                Ok(FailureKind::InvalidOptions.because(self.to_string()))
            }
            other => Err(other),
        }
    }

    /// Whether the same request may succeed later.
    pub(crate) fn may_pass(&self) -> bool {
        match self {
            Self::Refused { status, .. } => {
                status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS
            }
            Self::Request { source, .. } => !source.is_builder(),
            Self::Cut => true,
            Self::Failure(_) | Self::JobFailed(_) | Self::Unreadable(_) => false,
        }
    }

    pub(crate) fn of_file(name: &str, cause: io::Error) -> Self {
        FailureKind::Io.because(format!("{name}: {cause}")).into()
    }
}

impl From<reqwest::Error> for Error {
    /// Only the origin is kept, because the rest of a download link is a secret.
    fn from(source: reqwest::Error) -> Self {
        let origin = source.url().map(|url| url.origin().ascii_serialization());
        let origin = origin.unwrap_or_else(|| "the service".to_owned());
        Self::Request { origin, source: source.without_url() }
    }
}
