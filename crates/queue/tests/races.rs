//! The races that the queue decides, against real Postgres and with no worker in the way.

use std::collections::HashSet;
use std::time::Duration;

use futures::future::join_all;
use hullcut_postgres::{Cluster, Durability};
use hullcut_queue::{Attempt, Chunk, DatabaseConfig, JobState, Lane, Outcome, Queue};
use hullcut_queue::{ResultFile, Source, Step, Submission};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use uuid::Uuid;

const LONG: Duration = Duration::from_secs(600);

struct Fixture {
    queue: Queue,
    submission: Submission,
    server: (Cluster, TempDir),
}

impl Fixture {
    async fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let cluster = Cluster::start(&dir.path().join("postgres"), Durability::Disposable).unwrap();
        let queue = Queue::connect(&DatabaseConfig::new(cluster.url())).unwrap();
        queue.migrate().await.unwrap();
        let project_id = queue.save_project("studio", None).await.unwrap().id;
        let webhook_url = Some("https://hooks.studio.test/".to_owned());
        let submission = Submission { project_id, webhook_url, ..Submission::default() };
        Self { queue, submission, server: (cluster, dir) }
    }

    async fn claim(&self, lease: Duration) -> Option<Attempt> {
        self.queue.claim_next(Uuid::nil(), Lane::Bulk, lease, Duration::ZERO).await.unwrap()
    }

    async fn submit_and_claim(&self, lease: Duration) -> Attempt {
        self.queue.submit(&self.submission, Source::Sample).await.unwrap();
        self.claim(lease).await.unwrap()
    }

    async fn finish(&self, attempt: &Attempt) -> bool {
        let files = vec![ResultFile { path: attempt.id.to_string(), size: 1 }];
        let outcome = match attempt.step {
            Step::Chunk => Outcome::ChunkDone { files },
            _ => Outcome::Finished { files, summary: None },
        };
        self.queue.finish_if_current(attempt, &outcome).await.unwrap()
    }

    async fn state(&self, attempt: &Attempt) -> JobState {
        self.queue.job(attempt.job.project_id, attempt.job.id).await.unwrap().state
    }

    async fn files(&self, attempt: &Attempt) -> Vec<Uuid> {
        let files = self.queue.artifacts(attempt.job.id, "", "", 100).await.unwrap();
        files.iter().map(|file| file.attempt_id).collect()
    }

    /// Claims and finishes with several workers at once, and returns all that they claimed.
    async fn drain(&self) -> Vec<Attempt> {
        let work = async |_| {
            let mut claimed = Vec::new();
            while let Some(attempt) = self.claim(LONG).await {
                assert!(self.finish(&attempt).await);
                claimed.push(attempt);
            }
            claimed
        };
        join_all((0..8).map(work)).await.concat()
    }
}

#[tokio::test]
async fn an_expired_attempt_cannot_publish_and_is_charged_only_if_it_was_computing() {
    let fixture = Fixture::start().await;
    let queue = &fixture.queue;
    let lose = async |attempt: &Attempt, computing| {
        assert!(queue.extend_lease(attempt.id, Duration::ZERO, computing, None).await.unwrap());
        queue.reclaim_expired(LONG).await.unwrap();
        assert_eq!(fixture.state(attempt).await, JobState::Running, "Postgres has just started");
        queue.reclaim_expired(Duration::ZERO).await.unwrap();
    };

    let stale = fixture.submit_and_claim(LONG).await;
    lose(&stale, true).await;
    let current = fixture.claim(LONG).await.unwrap();
    assert!(!fixture.finish(&stale).await);
    assert!(!queue.extend_lease(stale.id, LONG, true, None).await.unwrap());
    // The second call is the repeat after a lost answer.
    assert!(fixture.finish(&current).await && fixture.finish(&current).await);
    assert!(!fixture.finish(&stale).await);
    assert_eq!(fixture.files(&current).await, [current.id]);

    for (is_last_computing, state) in [(true, JobState::Failed), (false, JobState::Queued)] {
        lose(&fixture.submit_and_claim(LONG).await, true).await;
        lose(&fixture.claim(LONG).await.unwrap(), true).await;
        let last = fixture.claim(LONG).await.unwrap();
        lose(&last, is_last_computing).await;
        assert_eq!(fixture.state(&last).await, state);
    }
}

#[tokio::test]
async fn a_cancel_and_a_finish_at_once_have_one_winner() {
    let fixture = Fixture::start().await;
    for _ in 0..30 {
        let attempt = fixture.submit_and_claim(LONG).await;
        let cancel = fixture.queue.cancel(attempt.job.project_id, attempt.job.id);
        let (is_published, cancelled) = tokio::join!(fixture.finish(&attempt), cancel);
        assert_ne!(is_published, cancelled.is_ok());
        assert_eq!(fixture.state(&attempt).await == JobState::Succeeded, is_published);
        assert_eq!(fixture.files(&attempt).await.len(), usize::from(is_published));
    }
    assert_eq!(fixture.queue.pending_webhooks().await.unwrap(), 30);
}

#[tokio::test]
async fn workers_at_once_run_each_task_once_and_end_each_batch_and_take_once() {
    let fixture = Fixture::start().await;
    let Fixture { queue, submission, .. } = &fixture;
    for _ in 0..20 {
        queue.submit_batch(submission, None, &vec![Source::Sample; 4]).await.unwrap();
    }
    let claimed = fixture.drain().await;
    let jobs: HashSet<_> = claimed.iter().map(|attempt| attempt.job.id).collect();
    assert_eq!((claimed.len(), jobs.len()), (80, 80));
    assert_eq!(queue.pending_webhooks().await.unwrap(), 20);

    let plan = fixture.submit_and_claim(LONG).await;
    let chunks = (0..8).map(|index| Chunk { frames: 10, key: index.to_string() }).collect();
    assert!(queue.finish_if_current(&plan, &Outcome::Planned { chunks }).await.unwrap());
    let mut chunks = Vec::new();
    while let Some(chunk) = fixture.claim(LONG).await {
        chunks.push(chunk);
    }
    assert!(chunks.iter().map(|attempt| attempt.chunk.unwrap()).eq(0..8));
    join_all(chunks.iter().map(|chunk| fixture.finish(chunk))).await;
    assert_eq!(queue.unfinished_jobs(submission.project_id).await.unwrap(), (0, 1));
    assert!(fixture.drain().await.iter().map(|attempt| attempt.step).eq([Step::Assemble]));
    assert_eq!(fixture.files(&plan).await.len(), 9);
}

/// Planned for one row, `IN (… LIMIT)` runs its subquery again for each row, and so takes them all.
#[tokio::test]
async fn a_claim_keeps_its_limit_when_the_statistics_are_stale() {
    let fixture = Fixture::start().await;
    let mut sql = PgConnection::connect(&fixture.server.0.url()).await.unwrap();
    let grow = "INSERT INTO garbage (id, area)
            SELECT gen_random_uuid(), 'results' FROM generate_series(1, 20);
        INSERT INTO outbox (project_id, url, body) SELECT id, '', '' FROM projects, generate_series(1, 20)";
    for statements in [grow, "DELETE FROM garbage; DELETE FROM outbox; ANALYZE", grow] {
        sqlx::raw_sql(statements).execute(&mut sql).await.unwrap();
    }
    assert_eq!(fixture.queue.claim_garbage(2).await.unwrap().len(), 2);
    assert_eq!(fixture.queue.claim_webhooks(2, LONG).await.unwrap().len(), 2);
}
