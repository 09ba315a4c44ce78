//! One file of a capture. All reading goes through it, so that none can leave the readable folders.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hullcut_spec::{Failure, FailureKind};

use crate::{limits, names};

/// A file or folder, with the name that messages know it by.
#[derive(Clone, Debug)]
pub struct CaptureFile {
    pub(crate) path: PathBuf,
    /// The path from the capture's folder, with `/` between its parts.
    pub name: String,
    /// Canonical paths. `None` allows everything.
    pub(crate) readable_dirs: Option<Arc<[PathBuf]>>,
}

impl CaptureFile {
    /// A file that the user named outright, which belongs to no capture.
    pub fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), name: path.display().to_string(), readable_dirs: None }
    }

    /// The last part of the name.
    pub(crate) fn base_name(&self) -> &str {
        names::base_name(&self.name)
    }

    /// The last part of the name, without its extension.
    pub(crate) fn stem(&self) -> &str {
        names::without_extension(self.base_name())
    }

    /// In lower case, and empty if there is none.
    pub fn extension(&self) -> String {
        names::extension(&self.name)
    }

    /// The file at a path from this one's folder, spelt as on any system. It need not exist.
    pub(crate) fn sibling(&self, path: &str) -> Self {
        let path = path.replace('\\', "/");
        let start = if Path::new(&path).is_absolute() { "" } else { names::folder(&self.name) };
        let whole = if start.is_empty() { path.clone() } else { format!("{start}/{path}") };
        let mut parts = Vec::new();
        for part in whole.split('/').filter(|&part| part != ".") {
            match parts.last() {
                Some(&last) if part == ".." && !matches!(last, ".." | "") => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        let path = self.path.parent().unwrap_or(&self.path).join(path);
        Self { path, name: parts.join("/"), readable_dirs: self.readable_dirs.clone() }
    }

    /// Whether it is there and may be read.
    pub(crate) fn exists(&self) -> bool {
        self.resolved_path().is_ok()
    }

    /// The failure of a file that is at fault. `cause` should end with the mend.
    pub fn invalid(&self, cause: impl Display) -> Failure {
        FailureKind::InvalidCapture.because(format!("{}: {cause}", self.name))
    }

    /// The path with all links followed, if that may be read.
    pub fn resolved_path(&self) -> Result<PathBuf, Failure> {
        let resolved = self.path.canonicalize();
        let Some(readable_dirs) = &self.readable_dirs else {
            return resolved.map_err(|cause| self.unreadable(cause));
        };
        // One message for both causes, so that a job cannot learn which files exist elsewhere.
        let is_readable = |path: &PathBuf| readable_dirs.iter().any(|dir| path.starts_with(dir));
        resolved.ok().filter(is_readable).ok_or_else(|| {
            self.invalid(
                "is missing, or leads outside the folders that captures may be read from; put the \
                 file itself in the capture",
            )
        })
    }

    pub fn open(&self) -> Result<File, Failure> {
        let path = self.resolved_path()?;
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Err(self.invalid("is not a regular file; replace it with one"));
        }
        File::open(path).map_err(|cause| self.unreadable(cause))
    }

    /// The text of a calibration file: UTF-8, or whichever encoding its byte order mark names.
    /// Its lines end in `\n`, whatever they end in there.
    pub(crate) fn read_text(&self) -> Result<String, Failure> {
        let length = self.open()?.metadata().map_err(|cause| self.unreadable(cause))?.len();
        if length > limits::CALIBRATION_BYTES {
            return Err(FailureKind::LimitExceeded.because(format!(
                "{}: is past the limit of {} MiB for a calibration; export the cameras alone",
                self.name,
                limits::CALIBRATION_BYTES >> 20
            )));
        }
        if length == 0 {
            return Err(self.invalid("is empty; export it again"));
        }
        self.read_start(length)
    }

    pub(crate) fn read_start(&self, most_bytes: u64) -> Result<String, Failure> {
        let mut bytes = Vec::new();
        let read = self.open()?.take(most_bytes).read_to_end(&mut bytes);
        read.map_err(|cause| self.unreadable(cause))?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub(crate) fn unreadable(&self, cause: io::Error) -> Failure {
        match cause.kind() {
            ErrorKind::NotFound => self.invalid("is missing; check the path, or restore it"),
            ErrorKind::UnexpectedEof => self.invalid("is cut short; copy it again"),
            ErrorKind::PermissionDenied => self.invalid("may not be read; check its permissions"),
            ErrorKind::NotADirectory => self.invalid("is not a folder; name the capture's folder"),
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::InvalidFilename => {
                self.invalid(format!("cannot be read ({cause})"))
            }
            _ => FailureKind::Io.because(format!("{}: cannot be read ({cause})", self.name)),
        }
    }
}
