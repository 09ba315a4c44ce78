//! A take, from files to files: plan it, run its chunks in any order and anywhere, then assemble.
//!
//! [`segment`](crate::segment()) runs the same three steps in one process, so its masks are those of
//! any number of workers.

mod assemble;
mod chunk;
mod footage;
mod keys;
mod notes;
mod plan;
mod preview;
mod suspects;

use std::io;
use std::path::Path;

use hullcut_capture::{Capture, ResultDir, VideoIndexes, write_file};
use hullcut_spec::{Failure, FailureKind, Progress, Report, Stage};

use self::footage::OpenTake;
pub use self::notes::CHUNK_NOTES_DIR;
use self::notes::NotesDir;
use self::plan::PlanDir;
pub use self::plan::{PlannedChunk, TakePlan};
use crate::Job;

/// Whether the capture holds sequences rather than one instant.
pub fn is_take(job: Job) -> Result<bool, Failure> {
    Ok(job.open_capture()?.is_take())
}

/// Fixes the chunks, the ids and each chunk's start, and writes them to `plan_dir`.
pub fn plan_take(job: Job, plan_dir: &Path) -> Result<TakePlan, Failure> {
    let take = OpenTake::new(job, job.open_capture()?, &VideoIndexes::default())?;
    plan::make(&take, PlanDir(plan_dir), plan::Keys::Wanted)
}

/// Writes one chunk's part of the result to `out_dir`, and its notes to [`CHUNK_NOTES_DIR`] there.
pub fn run_chunk(job: Job, plan_dir: &Path, index: usize, out_dir: &Path) -> Result<(), Failure> {
    let (plan, take) = reopen(job, plan_dir)?;
    let Some(frames) = plan.chunks.get(index).map(|chunk| &chunk.frames) else {
        return Err(FailureKind::InvalidOptions.because(format!("the plan has no chunk {index}")));
    };
    let result = ResultDir::begin(out_dir, job.capture_dir)?;
    let notes_dir = out_dir.join(CHUNK_NOTES_DIR);
    let progress = |done| Progress { stage: Stage::Frames, done, total: frames.len() as u64 };
    chunk::run(&take, &plan, PlanDir(plan_dir), index, (&result, NotesDir(&notes_dir)), &progress)?;
    result.commit_part()
}

/// Writes the report and the previews. `notes_dir` holds the files of every chunk's
/// [`CHUNK_NOTES_DIR`]; the masks are not needed.
pub fn assemble_take(
    job: Job,
    plan_dir: &Path,
    notes_dir: &Path,
    out_dir: &Path,
) -> Result<Report, Failure> {
    let (plan, take) = reopen(job, plan_dir)?;

    assemble::finish(&take, &plan, NotesDir(notes_dir), ResultDir::begin(out_dir, job.capture_dir)?)
}

pub(crate) fn segment(job: Job, capture: Capture, out_dir: &Path) -> Result<Report, Failure> {
    let take = OpenTake::new(job, capture, &VideoIndexes::default())?;
    let result = ResultDir::begin(out_dir, job.capture_dir)?;
    let scratch = tempfile::tempdir().map_err(scratch_failure(&std::env::temp_dir()))?;
    let (plan_dir, notes_dir) = (PlanDir(scratch.path()), NotesDir(scratch.path()));
    let plan = plan::make(&take, plan_dir, plan::Keys::Unwanted)?;
    let frames = &take.take.frames;
    for (index, chunk) in plan.chunks.iter().enumerate() {
        let before = (chunk.frames.start - frames.start) as u64;
        let progress = |done| Progress {
            stage: Stage::Frames,
            done: before + done,
            total: frames.len() as u64,
        };
        chunk::run(&take, &plan, plan_dir, index, (&result, notes_dir), &progress)?;
    }
    assemble::finish(&take, &plan, notes_dir, result)
}

fn reopen<'a>(job: Job<'a>, plan_dir: &Path) -> Result<(TakePlan, OpenTake<'a>), Failure> {
    let plan = TakePlan::read(plan_dir)?;
    let take = OpenTake::new(job, job.open_capture()?, &PlanDir(plan_dir).video_indexes()?)?;
    if plan.frames() != take.take.frames {
        return Err(FailureKind::InvalidCapture
            .because("the take's frames changed while it was being segmented; submit it again"));
    }
    Ok((plan, take))
}

/// For the plan's and the notes' files, which only hullcut writes.
fn scratch_failure<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
    path: &Path,
) -> impl Fn(E) -> Failure {
    move |cause| {
        let cause = io::Error::other(cause);
        FailureKind::Io.because(format!(
            "{}: {cause}; check the free space and the permissions",
            path.display()
        ))
    }
}

fn store<T: serde::Serialize>(path: &Path, value: &T) -> Result<(), Failure> {
    let bytes = postcard::to_allocvec(value).map_err(scratch_failure(path))?;
    write_file(path, &bytes)
}

fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    postcard::from_bytes(&std::fs::read(path).map_err(scratch_failure(path))?)
        .map_err(scratch_failure(path))
}
