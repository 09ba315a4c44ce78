//! Getting a job's capture into a folder that the pipeline can read.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use hullcut_queue::{Attempt, FailureCode, Job, JobKind, Setback, Source, upload_folder};
use hullcut_store::{Location, Store, StoreError};
use tokio::sync::OnceCell;
use uuid::Uuid;

use crate::deferred::{DeferredFrames, FrameOfFile, deferrable};
use crate::engine::LocalCapture;
use crate::preset::{is_lent, overlay};
use crate::scratch::ScratchDir;
use crate::setback::Stop;
use crate::worker::Worker;

/// Long enough to bridge another project's turn between two chunks of a take.
const KEPT_UNUSED_FOR: Duration = Duration::from_secs(300);
const MOST_KEPT_UNUSED: usize = 2;

/// The captures that this worker has fetched, so that a take's chunks share what they all read.
#[derive(Default)]
pub(crate) struct Stage(Mutex<HashMap<Key, Slot>>);

/// A job that is retried by hand starts at a new time, and its capture may have been mended.
type Key = (Uuid, Option<DateTime<Utc>>);

struct Slot {
    staged: Arc<OnceCell<Staged>>,
    used_at: Instant,
}

/// Holds a staged capture on disk.
pub(crate) struct StagedHandle(Arc<OnceCell<Staged>>);

pub(crate) struct Staged {
    pub(crate) capture: LocalCapture,
    /// The capture as the client named it.
    source: String,
    dir: ScratchDir,
    plan: OnceCell<()>,
    deferred: Option<DeferredFrames>,
}

fn key(job: &Job) -> Key {
    match (job.kind, job.parent_id) {
        (JobKind::Review, Some(reviewed_id)) => (reviewed_id, None),
        _ => (job.id, job.started_at),
    }
}

impl Stage {
    pub(crate) async fn get(
        &self,
        worker: &Worker,
        attempt: &Attempt,
    ) -> Result<StagedHandle, Stop> {
        self.forget_unused();
        let new_slot = || Slot { staged: Arc::default(), used_at: Instant::now() };
        let staged = self.slots().entry(key(&attempt.job)).or_insert_with(new_slot).staged.clone();
        staged.get_or_try_init(|| Staged::fetch(worker, attempt)).await?;
        Ok(StagedHandle(staged))
    }

    pub(crate) fn forget(&self, job: &Job) {
        self.slots().remove(&key(job));
    }

    pub(crate) fn forget_unused(&self) {
        let mut slots = self.slots();
        let mut unused = Vec::new();
        for (key, slot) in slots.iter_mut() {
            match Arc::strong_count(&slot.staged) {
                1 => unused.push((slot.used_at.elapsed(), *key)),
                _ => slot.used_at = Instant::now(),
            }
        }
        unused.sort_unstable();
        for (rank, (age, key)) in unused.iter().enumerate() {
            if rank >= MOST_KEPT_UNUSED || *age > KEPT_UNUSED_FOR {
                slots.remove(key);
            }
        }
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<Key, Slot>> {
        self.0.lock().expect("nothing panics while it is held")
    }
}

impl std::ops::Deref for StagedHandle {
    type Target = Staged;

    fn deref(&self) -> &Staged {
        self.0.get().expect("a handle is made once it is fetched")
    }
}

impl Staged {
    async fn fetch(worker: &Worker, attempt: &Attempt) -> Result<Self, Stop> {
        let (job, dir) = (&attempt.job, worker.scratch.new_dir()?);
        let mut fetcher = Fetcher {
            worker,
            roots: attempt.roots(),
            readable_dirs: vec![dir.path().to_owned()],
            deferred: None,
        };
        let source = Source::parse(&job.capture)?;
        let part = Part::Capture { attempt, scratch_dir: dir.path() };
        let mut capture_dir = fetcher.fetch(&source, dir.path().join("capture"), part).await?;
        if let Some(files) = job.preset_files.as_deref().filter(|_| source != Source::Sample) {
            let files = Source::parse(files)?;
            let preset_dir = fetcher.fetch(&files, dir.path().join("preset"), Part::Preset).await?;
            capture_dir = overlay(&capture_dir, &preset_dir, dir.path().join("both"))?;
        }
        let capture = LocalCapture {
            dir: capture_dir,
            readable_dirs: fetcher.readable_dirs,
            is_sample: source == Source::Sample,
        };
        let deferred = fetcher.deferred;
        Ok(Self { capture, source: job.capture.clone(), dir, plan: OnceCell::new(), deferred })
    }

    /// Must come before these frames of a planned take are read.
    pub(crate) async fn fetch_frames(
        &self,
        store: &Store,
        frames: Range<usize>,
    ) -> Result<(), Stop> {
        match &self.deferred {
            Some(deferred) => deferred.fetch(store, frames).await,
            None => Ok(()),
        }
    }

    /// The take's plan, which `fetch` is asked for once.
    pub(crate) async fn plan_dir<F>(
        &self,
        fetch: impl FnOnce(PathBuf) -> F,
    ) -> Result<PathBuf, Stop>
    where
        F: Future<Output = Result<(), Stop>>,
    {
        let dir = self.dir.path().join("plan");
        self.plan.get_or_try_init(|| fetch(dir.clone())).await?;
        Ok(dir)
    }

    /// Makes a message name the client's files rather than their copies here.
    pub(crate) fn rename_paths(&self, Stop(mut setback): Stop) -> Stop {
        if let Setback::BadInput(error) | Setback::Fault(error) = &mut setback {
            let local = self.capture.dir.to_string_lossy();
            error.message = error.message.replace(&*local, self.source.trim_end_matches('/'));
        }
        Stop(setback)
    }
}

struct Fetcher<'a> {
    worker: &'a Worker,
    roots: Vec<Location>,
    readable_dirs: Vec<PathBuf>,
    deferred: Option<DeferredFrames>,
}

/// What a source is to its job, which decides the files that are copied.
enum Part<'a> {
    Capture { attempt: &'a Attempt, scratch_dir: &'a Path },
    Preset,
}

impl Fetcher<'_> {
    /// A folder is read where it is. From S3, files are copied to `copy_dir`.
    async fn fetch(
        &mut self,
        source: &Source,
        copy_dir: PathBuf,
        part: Part<'_>,
    ) -> Result<PathBuf, Stop> {
        let store = &self.worker.store;
        let missing = || {
            Stop::bad_input(FailureCode::CaptureNotFound, format!("there are no files at {source}"))
        };
        let stop =
            |error| if let StoreError::NotFound(_) = error { missing() } else { error.into() };
        // The roots and the links may have changed since the submission, so they are checked again.
        let (location, readable) = match source {
            Source::Sample => return Ok(copy_dir),
            Source::Stored(location) => {
                (store.admit(location, &self.roots).await.map_err(stop)?, self.roots.clone())
            }
            Source::Upload { id, subfolder } => {
                let folder = upload_folder(store.root(), *id);
                (folder.join(subfolder), vec![folder])
            }
        };
        if let Location::Folder(dir) = location {
            // No link may lead into the store, so a root that holds it lends only the capture itself.
            let store_dir = store.root().as_folder().map(Path::canonicalize).transpose()?;
            let holds_store = |dir: &Path| {
                let real = dir.canonicalize();
                store_dir
                    .as_ref()
                    .is_some_and(|store| real.is_ok_and(|real| store.starts_with(real)))
            };
            if holds_store(&dir) {
                return Err(StoreError::NotAllowed(source.to_string()).into());
            }
            let roots = readable.iter().filter_map(Location::as_folder);
            self.readable_dirs.extend(roots.filter(|root| !holds_store(root)).map(Path::to_owned));
            self.readable_dirs.push(dir.clone());
            return if tokio::fs::try_exists(&dir).await? { Ok(dir) } else { Err(missing()) };
        }
        let mut files = store.walk(&location).await.map_err(stop)?;
        if files.is_empty() {
            return Err(missing());
        }
        // A prefix may have the store below it, with the files of other projects.
        if location.contains(store.root()) {
            files.retain(|file| !store.root().contains(&location.join(&file.path)));
        }
        let frame_of = match part {
            Part::Capture { attempt, scratch_dir } => {
                deferrable(self.worker, attempt, scratch_dir).await?
            }
            Part::Preset => {
                files.retain(|file| is_lent(&file.path));
                FrameOfFile::new()
            }
        };
        let (mut now, mut later) = (Vec::new(), Vec::new());
        for file in files {
            match frame_of.get(&file.path) {
                Some(&frame) => later.push((frame, file.path)),
                None => now.push((location.clone(), file.path)),
            }
        }
        tokio::fs::create_dir_all(&copy_dir).await?;
        store.download(now, &copy_dir).await?;
        if !later.is_empty() {
            self.deferred =
                Some(DeferredFrames::stand_in(location, copy_dir.clone(), later).await?);
        }
        Ok(copy_dir)
    }
}
