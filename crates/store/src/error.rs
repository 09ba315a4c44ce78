//! What can go wrong with storage, split by who can mend it.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use prometheus::{IntCounterVec, register_int_counter_vec};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0} does not exist")]
    NotFound(String),
    #[error("{0} is outside the folders and prefixes that this project may read")]
    NotAllowed(String),
    /// The storage itself refuses to show a capture. Trying again cannot help.
    #[error("hullcut is refused access to {location} ({cause}); let it list and read there")]
    Denied { location: String, cause: String },
    #[error(
        "{0} cannot be a file's path; rename it without `//`, `..`, `\\` or control characters"
    )]
    OddKey(String),
    #[error("{0} cannot name a file: it is too long, or a file and a folder would share a name")]
    BadName(String),
    #[error(
        "S3 is not set up: give HULLCUT_S3_ACCESS_KEY_ID and HULLCUT_S3_SECRET_ACCESS_KEY, or \
         HULLCUT_S3_AWS_CREDENTIAL_CHAIN=true"
    )]
    NoCredentials,
    #[error("{0} is in archive storage; restore it and submit again")]
    Archived(String),
    /// The bytes to be stored could not be read.
    #[error("the data to store was cut short: {0}")]
    Source(io::Error),
    /// A fault of the disk, the network or the server, which may pass.
    #[error("could not {operation} {location}: {cause}")]
    Unavailable { operation: &'static str, location: String, cause: String },
}

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    List,
    Read,
    Write,
    Delete,
}

static ERRORS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Storage operations that failed.";
    register_int_counter_vec!("hullcut_storage_errors_total", help, &["operation"])
        .expect("the metric is registered once")
});

impl Operation {
    /// A counter that first appears at 1 has no rate, so each starts at 0.
    pub(crate) fn publish_counters() {
        for operation in [Self::List, Self::Read, Self::Write, Self::Delete] {
            ERRORS.with_label_values(&[operation.name()]);
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
        }
    }

    pub(crate) fn failed(self, location: impl ToString, cause: impl ToString) -> StoreError {
        ERRORS.with_label_values(&[self.name()]).inc();
        let (location, cause) = (location.to_string(), cause.to_string());
        StoreError::Unavailable { operation: self.name(), location, cause }
    }

    pub(crate) fn failed_on(self, path: &Path, cause: io::Error) -> StoreError {
        use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory};
        use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
        let path = path.display().to_string();
        match (self, cause.kind()) {
            (Self::List | Self::Read, NotFound | NotADirectory | InvalidFilename) => {
                StoreError::NotFound(path)
            }
            (Self::List | Self::Read, PermissionDenied) => {
                StoreError::Denied { location: path, cause: cause.to_string() }
            }
            (Self::Write, AlreadyExists | NotADirectory | IsADirectory | InvalidFilename) => {
                StoreError::BadName(path)
            }
            _ => self.failed(path, cause),
        }
    }
}
