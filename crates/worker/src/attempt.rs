//! One attempt, from its claim to its record in the queue.

use std::sync::Arc;
use std::time::Duration;

use hullcut_pipeline::REVIEW_PART_FRAMES;
use hullcut_queue::{Attempt, Job, JobState, Outcome, QueueError, Setback, in_time};
use hullcut_spec::{Progress, Report};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use crate::engine::Engine;
use crate::lane::NextInLine;
use crate::metrics::METRICS;
use crate::setback::Stop;
use crate::task::{Made, Task};
use crate::worker::Worker;

/// Also how soon a cancel is noticed, and how fresh a job's progress is.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(400);
const RECORD_RETRY_DELAY: Duration = Duration::from_millis(500);
/// A query in flight when the database fails over may never be answered.
const RECORD_TIMEOUT: Duration = Duration::from_secs(60);
/// An error that repeats this often while the database is up will not pass.
const MOST_RECORD_ERRORS: usize = 3;
/// Below the reviews and inspections that a person is waiting for.
const UNASKED_PRIORITY: i16 = -1;

/// What each renewal of the lease tells the queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity {
    pub(crate) computing: bool,
    pub(crate) progress: Option<Progress>,
}

pub(crate) async fn run(
    worker: Arc<Worker>,
    engine: Arc<Engine>,
    attempt: Attempt,
    next_in_line: NextInLine,
) {
    let Attempt { id, step, chunk, job, waited_seconds, .. } = &attempt;
    let span = tracing::info_span!("attempt", job_id = %job.id, attempt_id = %id, ?step, chunk);
    METRICS.task_wait.observe(*waited_seconds);
    METRICS.tasks.inc();
    let activity = watch::Sender::new(Activity::default());
    let task = Task { worker: &worker, engine: &engine, attempt: &attempt, activity: &activity };
    let steps = async {
        tracing::info!(kind = job.kind.name(), "task claimed");
        let ending = tokio::select! {
            // A signal to all of a service's processes also ends the engine; that is no crash.
            biased;
            () = worker.shutdown.cancelled() => Some(Err(Stop(Setback::HandedBack))),
            made = task.perform(next_in_line) => Some(made),
            () = task.keep_lease() => None,
        };
        let recording = task.record(ending);
        tokio::pin!(recording);
        let is_kept = tokio::select! {
            biased;
            is_kept = &mut recording => is_kept,
            () = task.keep_lease() => recording.await,
        };
        // Its folder may have been swept while it was still writing.
        if !is_kept && let Err(error) = in_time(worker.queue.discard_attempt(*id)).await {
            tracing::debug!(%error, "the folder is left to the second sweep");
        }
    };
    steps.instrument(span).await;
    METRICS.tasks.dec();
}

impl Task<'_> {
    /// Returns when the attempt is no longer current. Work goes on while the database is down,
    /// since only the database can give the task to another worker.
    async fn keep_lease(&self) {
        let lease = self.worker.config.lease();
        loop {
            sleep(RENEWAL_INTERVAL).await;
            let Activity { computing, progress } = *self.activity.borrow();
            let renewal =
                self.worker.queue.extend_lease(self.attempt.id, lease, computing, progress);
            match timeout(lease / 2, renewal).await {
                Ok(Ok(false)) => return,
                Ok(Ok(true)) => {}
                Ok(Err(error)) => tracing::warn!(%error, "could not renew the lease"),
                Err(_) => tracing::warn!("the database did not answer a renewal"),
            }
        }
    }

    /// Returns whether the attempt's folder is now part of the job.
    async fn record(&self, ending: Option<Result<Made, Stop>>) -> bool {
        let queue = &self.worker.queue;
        let setback = match ending {
            None => {
                tracing::info!("task stopped: it was cancelled or given to another worker");
                return false;
            }
            Some(Err(Stop(setback))) => setback,
            Some(Ok(Made { outcome, report })) => {
                match self.persist(|| queue.finish_if_current(self.attempt, &outcome)).await {
                    Ok(false) => {
                        tracing::info!("result dropped: the attempt is no longer current");
                        return false;
                    }
                    Ok(true) => {
                        if let Some(report) = &report {
                            METRICS.count_result(report);
                            self.prepare_review(report).await;
                        }
                        let is_last = matches!(outcome, Outcome::Finished { .. });
                        tracing::info!("{}", if is_last { "job succeeded" } else { "task done" });
                        return true;
                    }
                    Err(error) => Stop::from(error).0,
                }
            }
        };
        if let Err(error) = self.persist(|| queue.give_up_if_current(self.attempt, &setback)).await
        {
            tracing::error!(%error, "could not give the task up; its lease will run out");
        }
        false
    }

    /// If this fails, the review is made when someone asks for it.
    async fn prepare_review(&self, report: &Report) {
        let first_frame = report.take.as_ref().map_or(0, |take| take.first_frame);
        let job = Job { state: JobState::Succeeded, ..self.attempt.job.clone() };
        if job.prepare_review
            && let Ok(part) = (first_frame / REVIEW_PART_FRAMES).try_into()
            && let Err(error) =
                in_time(self.worker.queue.submit_review(&job, part, UNASKED_PRIORITY)).await
        {
            tracing::warn!(%error, "could not queue the review");
        }
    }

    /// Waits out an outage of the database, so that finished work is not done again.
    async fn persist<T, F>(&self, write: impl Fn() -> F) -> Result<T, QueueError>
    where
        F: Future<Output = Result<T, QueueError>>,
    {
        let mut errors = 0;
        loop {
            let answer = timeout(RECORD_TIMEOUT, write()).await;
            let error = match answer.unwrap_or(Err(QueueError::Unreachable)) {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            tracing::warn!(%error, "could not record the attempt");
            errors += usize::from(self.worker.queue.check().await.is_ok());
            if errors == MOST_RECORD_ERRORS {
                return Err(error);
            }
            sleep(RECORD_RETRY_DELAY).await;
        }
    }
}
