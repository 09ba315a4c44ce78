//! Taking a task, and keeping it.

use std::sync::atomic::Ordering;
use std::time::Duration;

use hullcut_spec::Progress;
use hullcut_store::Location;
use sqlx::PgConnection;
use sqlx::postgres::PgListener;
use sqlx::types::Json;
use uuid::Uuid;

use crate::endings::lock_job;
use crate::job::job_columns;
use crate::projects::parse_roots;
use crate::{Job, JobKind, Queue, QueueError, Result, in_time};

const WORK_CHANNEL: &str = "hullcut_work";
/// The least time between one process's notifications, however fast jobs arrive.
const WAKE_SPACING: Duration = Duration::from_millis(5);

/// Each worker serves both, so that a person never waits behind a segmentation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Lane {
    Bulk,
    Interactive,
}

impl Lane {
    pub(crate) fn of(kind: JobKind) -> Self {
        if kind == JobKind::Segment { Self::Bulk } else { Self::Interactive }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Step {
    /// All of the job or, for a take, its plan.
    Start,
    Chunk,
    Assemble,
}

/// One claim of a task.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Attempt {
    #[sqlx(rename = "attempt_id")]
    pub id: Uuid,
    pub step: Step,
    pub chunk: Option<i32>,
    /// How long the task had been due.
    pub waited_seconds: f64,
    capture_roots: Vec<String>,
    #[sqlx(flatten)]
    pub job: Job,
}

impl Attempt {
    /// What the job's project may read.
    pub fn roots(&self) -> Vec<Location> {
        parse_roots(&self.capture_roots)
    }
}

/// The task that a current attempt holds.
#[derive(sqlx::FromRow)]
pub(crate) struct HeldTask {
    pub(crate) id: i64,
    pub(crate) crashes: i32,
    pub(crate) faults: i32,
    pub(crate) computing: bool,
    pub(crate) has_expired: bool,
}

/// Locks the job and the task, or returns `None` if the attempt is no longer the current one.
pub(crate) async fn lock_attempt(
    tx: &mut PgConnection,
    project_id: Uuid,
    job_id: Uuid,
    attempt_id: Uuid,
) -> Result<Option<HeldTask>> {
    match lock_job(tx, project_id, job_id).await {
        Err(QueueError::NotFound(_)) => return Ok(None),
        locked => locked?,
    };
    let query = sqlx::query_as(
        "SELECT id, crashes, faults, computing, leased_until < now() AS has_expired
        FROM tasks WHERE attempt_id = $1 FOR UPDATE",
    );
    Ok(query.bind(attempt_id).fetch_optional(tx).await?)
}

impl Queue {
    /// Takes the next task that has been due for at least `least_wait`.
    ///
    /// The project with the fewest running tasks goes first, then the one served longest ago.
    /// Within a project, priority decides and then age.
    pub async fn claim_next(
        &self,
        worker_id: Uuid,
        lane: Lane,
        lease: Duration,
        least_wait: Duration,
    ) -> Result<Option<Attempt>> {
        let query = sqlx::query_as(concat!(
            "WITH busy AS MATERIALIZED (
                SELECT project_id, count(*) FROM tasks
                WHERE attempt_id IS NOT NULL AND lane = $2 GROUP BY project_id
            ), next AS MATERIALIZED (
                SELECT task.id AS task_id, capture_roots
                FROM (
                    SELECT id, capture_roots FROM projects LEFT JOIN busy ON project_id = id
                    ORDER BY busy.count NULLS FIRST, served_at
                ) project, LATERAL (
                    SELECT t.id FROM tasks t JOIN jobs j ON j.id = t.job_id
                    WHERE t.project_id = project.id AND lane = $2 AND attempt_id IS NULL
                        AND due_at <= now() - make_interval(secs => $4)
                    ORDER BY t.priority DESC, t.job_id, t.id
                    LIMIT 1 FOR NO KEY UPDATE OF j, t SKIP LOCKED
                ) task
                LIMIT 1
            ), claimed AS (
                UPDATE tasks SET attempt_id = gen_random_uuid(), worker_id = $1,
                    leased_until = now() + make_interval(secs => $3)
                FROM next WHERE id = task_id
                RETURNING attempt_id, job_id, project_id AS served_id, step, chunk, capture_roots,
                    date_part('epoch', now() - due_at) AS waited_seconds
            ), turn AS (
                UPDATE projects SET served_at = now() FROM claimed WHERE id = served_id
            ), folder AS (
                INSERT INTO garbage (id, area) SELECT attempt_id, 'results' FROM claimed
            )
            UPDATE jobs SET state = 'running', started_at = coalesce(started_at, now())
            FROM claimed WHERE id = job_id
            RETURNING attempt_id, step, chunk, capture_roots, waited_seconds, ",
            job_columns!()
        ));
        let query = query.bind(worker_id).bind(lane).bind(lease.as_secs_f64());
        let claimed: Option<Attempt> =
            query.bind(least_wait.as_secs_f64()).fetch_optional(&self.pool).await?;
        // While this claim held the job's lock, other workers skipped the job's other chunks.
        if claimed.as_ref().is_some_and(|attempt| attempt.step == Step::Chunk) {
            self.wake_workers();
        }
        Ok(claimed)
    }

    /// Returns whether the attempt is still current. If the worker is lost, the task is blamed
    /// only if it was `computing`.
    pub async fn extend_lease(
        &self,
        attempt_id: Uuid,
        lease: Duration,
        computing: bool,
        progress: Option<Progress>,
    ) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE tasks SET leased_until = now() + make_interval(secs => $2), computing = $3,
                progress = $4
            WHERE attempt_id = $1",
        );
        let query = query.bind(attempt_id).bind(lease.as_secs_f64()).bind(computing);
        Ok(query.bind(progress.map(Json)).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Tells idle workers to look for work now rather than at their next poll.
    ///
    /// It is sent after the commit: a transaction that notifies holds a lock on the whole database
    /// while it commits, which would let only one submission reach the disk at a time.
    pub(crate) fn wake_workers(&self) {
        let (pool, gate) = (self.pool.clone(), self.wake_gate.clone());
        if gate.is_pending.swap(true, Ordering::AcqRel) {
            return;
        }
        tokio::spawn(async move {
            let _turn = gate.turn.lock().await;
            gate.is_pending.store(false, Ordering::Release);
            let notify = sqlx::query("SELECT pg_notify($1, '')").bind(WORK_CHANNEL);
            if let Err(error) = in_time(async { Ok(notify.execute(&pool).await?) }).await {
                tracing::debug!(%error, "workers will find the work when they poll");
            }
            tokio::time::sleep(WAKE_SPACING).await;
        });
    }

    pub async fn listen_for_work(&self) -> Result<WorkSignal> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen(WORK_CHANNEL).await?;
        Ok(WorkSignal(listener))
    }
}

/// Lets at most one notification wait while another is sent.
#[derive(Default)]
pub(crate) struct WakeGate {
    is_pending: std::sync::atomic::AtomicBool,
    turn: tokio::sync::Mutex<()>,
}

pub struct WorkSignal(PgListener);

impl WorkSignal {
    /// Returns when there may be new work, which includes when the connection was lost.
    pub async fn next(&mut self) -> Result<()> {
        Ok(self.0.try_recv().await.map(drop)?)
    }
}
