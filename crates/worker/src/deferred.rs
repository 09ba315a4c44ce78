//! The frames of a take in S3 that a worker fetches only when one of its tasks reads them.
//!
//! An empty file stands in for each, so that the take lists as it did when it was planned.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hullcut_pipeline::TakePlan;
use hullcut_queue::{Attempt, JobKind, Step, attempt_folder, in_time};
use hullcut_store::{Location, Store, StoreError};
use tokio::sync::Mutex;

use crate::setback::Stop;
use crate::worker::Worker;

/// The frame of each file that may be left for later, by its path in the capture.
pub(crate) type FrameOfFile = HashMap<String, usize>;

pub(crate) struct DeferredFrames {
    location: Location,
    dir: PathBuf,
    /// The paths that are still empty files, by frame.
    unfetched: Mutex<BTreeMap<usize, Vec<String>>>,
}

/// Asks the take's plan, which is fetched to `dir`. Without a plan, nothing may be left for later.
pub(crate) async fn deferrable(
    worker: &Worker,
    Attempt { job, step, .. }: &Attempt,
    dir: &Path,
) -> Result<FrameOfFile, Stop> {
    let planned_id = match (job.kind, step, job.parent_id) {
        (JobKind::Segment, Step::Chunk | Step::Assemble, _) => job.id,
        (JobKind::Review, _, Some(reviewed_id)) => reviewed_id,
        _ => return Ok(FrameOfFile::new()),
    };
    let Some(attempt_id) = in_time(worker.queue.outputs(planned_id, Step::Start)).await?.pop()
    else {
        return Ok(FrameOfFile::new());
    };
    let list = (attempt_folder(worker.store.root(), attempt_id), TakePlan::FRAME_FILES.to_owned());
    match worker.store.download(vec![list], dir).await {
        // The job under review is a still.
        Err(StoreError::NotFound(_)) => return Ok(FrameOfFile::new()),
        fetched => fetched?,
    }
    Ok(TakePlan::frame_files(dir)?.into_iter().map(|(frame, path)| (path, frame)).collect())
}

impl DeferredFrames {
    /// Puts a stand-in in `dir` for each of the `files` of `location`, given with their frames.
    pub(crate) async fn stand_in(
        location: Location,
        dir: PathBuf,
        files: Vec<(usize, String)>,
    ) -> io::Result<Self> {
        let made = tokio::task::spawn_blocking(move || {
            let mut unfetched = BTreeMap::<_, Vec<_>>::new();
            for (frame, path) in files {
                let stand_in = dir.join(&path);
                fs::create_dir_all(stand_in.parent().unwrap_or(&dir))?;
                File::create(stand_in)?;
                unfetched.entry(frame).or_default().push(path);
            }
            Ok(Self { location, dir, unfetched: Mutex::new(unfetched) })
        });
        made.await?
    }

    /// A fetch that fails or is dropped marks nothing, so half a file never counts as whole.
    pub(crate) async fn fetch(&self, store: &Store, frames: Range<usize>) -> Result<(), Stop> {
        let mut unfetched = self.unfetched.lock().await;
        let paths = unfetched.range(frames.clone()).flat_map(|(_, paths)| paths);
        let files = paths.map(|path| (self.location.clone(), path.clone())).collect();
        store.download(files, &self.dir).await?;
        unfetched.retain(|frame, _| !frames.contains(frame));
        Ok(())
    }
}
