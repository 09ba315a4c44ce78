//! The one function that turns a capture into a result.

use std::path::Path;

use hullcut_spec::{Failure, Progress, Report};

use crate::stopwatch::Stopwatch;
use crate::{Job, still, take};

/// Segments the capture and writes the result to `out_dir`, whole or not at all.
pub fn segment(job: Job, out_dir: &Path) -> Result<Report, Failure> {
    let stopwatch = Stopwatch::default();
    let on_progress = |progress: Progress| {
        stopwatch.enter(progress.stage);
        (job.on_progress)(progress);
    };
    let job = Job { on_progress: &on_progress, ..job };
    let capture = job.open_capture()?;
    match capture.is_take() {
        true => take::segment(job, capture, out_dir),
        false => still::segment(job, &capture, out_dir, &stopwatch),
    }
}
