//! What a run is given.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use hullcut_capture::Capture;
use hullcut_spec::{Failure, FailureKind, Options, Progress, Stage};

use crate::Models;

/// One run. It uses the calling thread's rayon pool.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub capture_dir: &'a Path,
    /// If set, no file outside these folders is read, whatever links or paths the capture holds.
    pub readable_dirs: Option<&'a [PathBuf]>,
    pub options: &'a Options,
    pub models: &'a Models,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
    /// Set it to stop the run at its next step.
    pub cancelled: &'a AtomicBool,
}

impl Job<'_> {
    /// Reports progress, and fails if the run has been cancelled.
    pub fn checkpoint(&self, progress: Progress) -> Result<(), Failure> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(FailureKind::Cancelled.because("cancelled"));
        }
        (self.on_progress)(progress);
        Ok(())
    }

    /// Checks the options first, since a large capture takes a while to open.
    pub(crate) fn open_capture(&self) -> Result<Capture, Failure> {
        self.options.validate()?;
        self.checkpoint(Progress { stage: Stage::Read, done: 0, total: 1 })?;
        Capture::open(self.capture_dir, &self.options.input, self.readable_dirs)
    }

    /// The options, with the calibration's volume if they give none.
    pub(crate) fn options_for(&self, capture: &Capture) -> Options {
        let mut options = self.options.clone();
        options.method.volume = options.method.volume.or(capture.volume);
        options
    }
}
