//! Doing a task: fetch, compute, upload.

use std::path::Path;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use hullcut_pipeline::{
    CHUNK_NOTES_DIR, RESULT_MANIFEST, REVIEW_PART_FRAMES, TakePlan, review_reads,
};
use hullcut_queue::{
    Attempt, JobKind, Outcome, QueueError, Setback, Step, Summary, attempt_folder, in_time,
};
use hullcut_spec::{Options, Report};
use hullcut_store::{Location, StoreError};
use tokio::sync::watch;
use uuid::Uuid;

use crate::attempt::Activity;
use crate::engine::{Done, Engine, Request, Work};
use crate::lane::NextInLine;
use crate::metrics::METRICS;
use crate::setback::Stop;
use crate::staging::Staged;
use crate::worker::Worker;

/// How often a task that was fetched ahead asks whether another worker could start it now.
const IDLE_WORKER_POLL_INTERVAL: Duration = Duration::from_secs(2);
const ARTIFACTS_AT_ONCE: i64 = 10_000;
const LISTINGS_AT_ONCE: usize = 8;

pub(crate) struct Task<'a> {
    pub(crate) worker: &'a Worker,
    pub(crate) engine: &'a Engine,
    pub(crate) attempt: &'a Attempt,
    pub(crate) activity: &'a watch::Sender<Activity>,
}

/// What an attempt has uploaded, and has yet to publish.
pub(crate) struct Made {
    pub(crate) outcome: Outcome,
    pub(crate) report: Option<Box<Report>>,
}

impl Task<'_> {
    pub(crate) async fn perform(&self, next_in_line: NextInLine) -> Result<Made, Stop> {
        let mut next_in_line = Some(next_in_line);
        let made = self.fetch_compute_upload(&mut next_in_line).await;
        let is_last = |made: &Made| matches!(made.outcome, Outcome::Finished { .. });
        // A take's other chunks read the capture again, and so do a review's other parts.
        let is_review = self.attempt.job.kind == JobKind::Review;
        if !made.as_ref().is_ok_and(|made| is_review || !is_last(made)) {
            self.worker.stage.forget(&self.attempt.job);
        }
        // Before the next claim, find out whether the fault was this task's alone.
        if let Err(Stop(Setback::Fault(_))) = made {
            self.worker.check().await;
        }
        made
    }

    async fn fetch_compute_upload(
        &self,
        next_in_line: &mut Option<NextInLine>,
    ) -> Result<Made, Stop> {
        let dir = self.worker.scratch.new_dir()?;
        let out_dir = dir.path().join("out");
        let started = Instant::now();
        let staged = self.worker.stage.get(self.worker, self.attempt).await?;
        let request = Request {
            work: self.fetch_work(&staged, &dir.path().join("in")).await?,
            options: Options::from_json(&self.attempt.job.options)?,
            capture: staged.capture.clone(),
            out_dir: out_dir.clone(),
        };
        METRICS.time_stage("fetch", started.elapsed().as_secs_f64());

        let done = self.compute(&request, next_in_line).await;
        let done = done.map_err(|stop| staged.rename_paths(stop))?;

        let started = Instant::now();
        // It lets the CLI replace a result in a folder, and is no part of the result.
        let _ = tokio::fs::remove_file(out_dir.join(RESULT_MANIFEST)).await;
        let mut files = self.worker.store.upload(&out_dir, &self.folder(self.attempt.id)).await?;
        METRICS.time_stage("upload", started.elapsed().as_secs_f64());
        Ok(match done {
            Done::Planned(chunks) => Made { outcome: Outcome::Planned { chunks }, report: None },
            Done::Chunk => {
                files.retain(|file| !Path::new(&file.path).starts_with(CHUNK_NOTES_DIR));
                Made { outcome: Outcome::ChunkDone { files }, report: None }
            }
            Done::Finished(report) => {
                let summary = report.as_deref().map(Summary::from);
                Made { outcome: Outcome::Finished { files, summary }, report }
            }
        })
    }

    async fn compute(
        &self,
        request: &Request,
        next_in_line: &mut Option<NextInLine>,
    ) -> Result<Done, Stop> {
        let turn = tokio::select! {
            biased;
            turn = self.engine.turn() => turn,
            () = self.another_worker_is_idle() => return Err(Stop(Setback::HandedBack)),
        };
        *next_in_line = None;
        self.activity.send_modify(|now| now.computing = true);
        let report = |progress| self.activity.send_modify(|now| now.progress = Some(progress));
        let done = turn.run(self.worker, request, report).await;
        self.activity.send_modify(|now| now.computing = false);
        self.worker.wake.send_replace(());
        done
    }

    async fn another_worker_is_idle(&self) {
        loop {
            tokio::time::sleep(IDLE_WORKER_POLL_INTERVAL).await;
            let workers = in_time(self.worker.queue.workers(None)).await.unwrap_or_default();
            if workers.iter().any(|other| !other.busy && other.id != self.worker.id) {
                return;
            }
        }
    }

    /// What the engine is to do, with whatever it needs besides the capture fetched to `in_dir`.
    async fn fetch_work(&self, staged: &Staged, in_dir: &Path) -> Result<Work, Stop> {
        let Attempt { job, step, chunk, .. } = self.attempt;
        let plan_dir = || {
            staged.plan_dir(|dir| async move { self.fetch_outputs(Step::Start, "", &dir).await })
        };
        Ok(match (job.kind, step) {
            (JobKind::Inspect, _) => Work::Inspect,
            (JobKind::Review, _) => {
                let part = job.review_part.unwrap_or_default() as usize;
                let reviewed_id = job.parent_id.ok_or(QueueError::NotFound("job to review"))?;
                self.fetch_result(reviewed_id, part, in_dir).await?;
                let frames = part * REVIEW_PART_FRAMES..(part + 1) * REVIEW_PART_FRAMES;
                staged.fetch_frames(&self.worker.store, frames).await?;
                Work::Review { result_dir: in_dir.to_owned(), part }
            }
            (JobKind::Segment, Step::Start) => Work::SegmentOrPlan,
            (JobKind::Segment, Step::Chunk) => {
                let (plan_dir, index) = (plan_dir().await?, chunk.unwrap_or_default() as usize);
                if let Some(chunk) = TakePlan::read(&plan_dir)?.chunks.get(index) {
                    staged.fetch_frames(&self.worker.store, chunk.read_frames.clone()).await?;
                }
                Work::Chunk { plan_dir, index }
            }
            (JobKind::Segment, Step::Assemble) => {
                let notes_dir = in_dir.join(CHUNK_NOTES_DIR);
                self.fetch_outputs(Step::Chunk, CHUNK_NOTES_DIR, &notes_dir).await?;
                Work::Assemble { plan_dir: plan_dir().await?, notes_dir }
            }
        })
    }

    /// Merges into `dir` what each of the job's attempts at `step` wrote in `subfolder`.
    async fn fetch_outputs(&self, step: Step, subfolder: &str, dir: &Path) -> Result<(), Stop> {
        let store = &self.worker.store;
        let attempt_ids = in_time(self.worker.queue.outputs(self.attempt.job.id, step)).await?;
        let listings = stream::iter(attempt_ids).map(|attempt_id| async move {
            let folder = self.folder(attempt_id).join(subfolder);
            let files = store.walk(&folder).await?.into_iter();
            Ok::<Vec<_>, StoreError>(files.map(|file| (folder.clone(), file.path)).collect())
        });
        let files = listings.buffer_unordered(LISTINGS_AT_ONCE).try_concat().await?;
        Ok(store.download(files, dir).await?)
    }

    /// Fetches the files of a result that one part of its review reads.
    async fn fetch_result(&self, job_id: Uuid, part: usize, dir: &Path) -> Result<(), Stop> {
        let queue = &self.worker.queue;
        let is_take = !in_time(queue.artifacts(job_id, "labels/", "", 1)).await?.is_empty();
        let (mut files, mut after) = (Vec::new(), String::new());
        loop {
            let page = in_time(queue.artifacts(job_id, "", &after, ARTIFACTS_AT_ONCE)).await?;
            let Some(last) = page.last() else { break };
            after = last.path.clone();
            let read = page.into_iter().filter(|file| review_reads(&file.path, is_take, part));
            files.extend(read.map(|file| (self.folder(file.attempt_id), file.path)));
        }
        Ok(self.worker.store.download(files, dir).await?)
    }

    fn folder(&self, attempt_id: Uuid) -> Location {
        attempt_folder(self.worker.store.root(), attempt_id)
    }
}
