//! What happens to a task whose attempt makes nothing.

use std::time::Duration;

use sqlx::types::Json;
use uuid::Uuid;

use crate::claim::{HeldTask, lock_attempt};
use crate::endings::{Ending, end_jobs};
use crate::{Attempt, FailureCode, JobError, Queue, Result, metrics};

/// One crash may be bad luck; three are the job's doing.
const MOST_CRASHES: i32 = 3;
/// With the backoff below, about a quarter of an hour. A worker claims nothing while its storage
/// or database is down, so an outage of any length costs a task one of these at most.
const MOST_FAULTS: i32 = 12;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub enum Setback {
    /// Trying again cannot help.
    BadInput(JobError),
    /// Storage, the disk or the network failed.
    Fault(JobError),
    /// The pixel work died or ran out of memory.
    Crash(JobError),
    /// The worker is shutting down.
    HandedBack,
}

/// What a setback does to a task.
#[derive(Debug, PartialEq)]
enum Verdict<'a> {
    Fail(&'a JobError),
    Requeue { crashes: i32, faults: i32, delay: Duration, error: Option<&'a JobError> },
}

impl Setback {
    fn verdict(&self, crashes: i32, faults: i32) -> Verdict<'_> {
        let (crashes, faults, delay, error) = match self {
            Self::BadInput(error) => return Verdict::Fail(error),
            Self::HandedBack => (crashes, faults, Duration::ZERO, None),
            Self::Crash(error) => (crashes + 1, faults, Duration::ZERO, Some(error)),
            Self::Fault(error) => (crashes, faults + 1, backoff(faults), Some(error)),
        };
        match error {
            Some(error) if crashes >= MOST_CRASHES || faults >= MOST_FAULTS => Verdict::Fail(error),
            _ => Verdict::Requeue { crashes, faults, delay, error },
        }
    }

    /// Only the task that was computing can have brought its worker down; one that was being
    /// fetched or uploaded beside it is not blamed.
    fn of_lost_worker(task: &HeldTask) -> Self {
        let message = "the worker stopped answering; if this job keeps losing workers, give them \
                       more memory";
        let error = FailureCode::WorkerLost.because(message);
        if task.computing { Self::Crash(error) } else { Self::Fault(error) }
    }
}

/// Doubles with each fault, and is spread so that tasks do not all return at once.
fn backoff(earlier_faults: i32) -> Duration {
    let full = FIRST_BACKOFF.mul_f64(2f64.powi(earlier_faults)).min(LONGEST_BACKOFF);
    full.mul_f64(rand::random_range(0.75..=1.0))
}

impl Queue {
    /// Fails the job or queues the task again, if the attempt is still current.
    pub async fn give_up_if_current(&self, attempt: &Attempt, setback: &Setback) -> Result<()> {
        self.release(attempt.job.project_id, attempt.job.id, attempt.id, Some(setback)).await
    }

    /// Takes back the tasks whose leases have run out.
    ///
    /// No lease could be renewed while Postgres was down, so workers get `grace` after it starts.
    pub async fn reclaim_expired(&self, grace: Duration) -> Result<()> {
        let query = sqlx::query_as(
            "SELECT project_id, job_id, attempt_id FROM tasks
            WHERE attempt_id IS NOT NULL AND leased_until < now()
                AND pg_postmaster_start_time() < now() - make_interval(secs => $1)",
        );
        let expired: Vec<(Uuid, Uuid, Uuid)> =
            query.bind(grace.as_secs_f64()).fetch_all(&self.pool).await?;
        for (project_id, job_id, attempt_id) in expired {
            self.release(project_id, job_id, attempt_id, None).await?;
        }
        Ok(())
    }

    /// With no `setback`, the lease is looked at again under the lock: a renewal that got in first
    /// keeps the task.
    async fn release(
        &self,
        project_id: Uuid,
        job_id: Uuid,
        attempt_id: Uuid,
        setback: Option<&Setback>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let Some(task) = lock_attempt(&mut tx, project_id, job_id, attempt_id).await? else {
            return Ok(());
        };
        let (setback, reason) = match setback {
            None if !task.has_expired => return Ok(()),
            None => (&Setback::of_lost_worker(&task), "lease_expired"),
            Some(setback @ Setback::HandedBack) => (setback, "handed_back"),
            Some(setback @ Setback::Crash(_)) => (setback, "crash"),
            Some(setback) => (setback, "fault"),
        };
        match setback.verdict(task.crashes, task.faults) {
            Verdict::Fail(error) => {
                let ended = end_jobs(&mut tx, &[job_id], Ending::Failed(error)).await?;
                tx.commit().await?;
                metrics::count_finished(&ended);
                tracing::warn!(%job_id, error.code = error.code.name(), error.message, "job failed");
            }
            Verdict::Requeue { crashes, faults, delay, error } => {
                let query = sqlx::query(
                    "WITH released AS (
                        UPDATE tasks SET attempt_id = NULL, worker_id = NULL, leased_until = NULL,
                            computing = false, progress = NULL, crashes = $3, faults = $4,
                            due_at = now() + make_interval(secs => $5)
                        WHERE id = $2
                    )
                    UPDATE jobs SET error = coalesce($6, error),
                        retries = retries + ($6 IS NOT NULL)::integer,
                        state = CASE WHEN EXISTS (
                            SELECT FROM tasks WHERE job_id = $1 AND id <> $2 AND attempt_id IS NOT NULL
                        ) THEN 'running' ELSE 'queued' END
                    WHERE id = $1",
                );
                let query = query.bind(job_id).bind(task.id).bind(crashes).bind(faults);
                query.bind(delay.as_secs_f64()).bind(error.map(Json)).execute(&mut *tx).await?;
                tx.commit().await?;
                metrics::count_retry(reason);
                let cause = error.map(|error| &error.message);
                tracing::info!(%job_id, reason, cause, ?delay, "task queued again");
                self.wake_workers();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The delays before each retry, until the job fails.
    fn delays(setback: &Setback) -> Vec<Duration> {
        let (mut spent, mut delays) = ((0, 0), Vec::new());
        while let Verdict::Requeue { crashes, faults, delay, .. } =
            setback.verdict(spent.0, spent.1)
        {
            spent = (crashes, faults);
            delays.push(delay);
        }
        delays
    }

    #[test]
    fn each_kind_of_setback_has_its_own_number_of_retries() {
        let error = FailureCode::Io.because("message");
        assert!(delays(&Setback::BadInput(error.clone())).is_empty());
        assert_eq!(delays(&Setback::Crash(error.clone())), [Duration::ZERO; 2]);

        let waits = delays(&Setback::Fault(error));
        assert_eq!(waits.len(), 11);
        assert!(waits[..8].is_sorted() && waits[0] <= FIRST_BACKOFF);
        assert!((600..=1200).contains(&waits.iter().sum::<Duration>().as_secs()));
    }

    #[test]
    fn handing_back_spends_nothing_even_on_the_last_attempt() {
        let (crashes, faults) = (MOST_CRASHES - 1, MOST_FAULTS - 1);
        let unchanged = Verdict::Requeue { crashes, faults, delay: Duration::ZERO, error: None };
        assert_eq!(Setback::HandedBack.verdict(crashes, faults), unchanged);
    }
}
