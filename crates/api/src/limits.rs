//! Limits on each key's rate and on each project's queue.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hullcut_queue::{Queue, in_time};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::ApiConfig;
use crate::problem::{Code, Problem};

/// Counting a long queue takes too long to do for each submission.
const COUNT_LIFETIME: Duration = Duration::from_secs(1);

pub(crate) struct Limits {
    requests: DefaultKeyedRateLimiter<Uuid>,
    queue_limit: usize,
    queue_lengths: Mutex<HashMap<Uuid, Arc<Mutex<Option<QueueLength>>>>>,
}

/// A project's unfinished jobs as last counted, plus those that this process has admitted since.
struct QueueLength {
    jobs: usize,
    counted_at: Instant,
}

impl Limits {
    pub(crate) fn new(config: &ApiConfig) -> Self {
        Self {
            requests: RateLimiter::keyed(Quota::per_second(config.requests_per_second)),
            queue_limit: config.queue_limit as usize,
            queue_lengths: Mutex::default(),
        }
    }

    pub(crate) fn admit_request(&self, key_id: Uuid) -> Result<(), Problem> {
        let refusal = |_| Code::RateLimited.because("this key is making requests too fast");
        self.requests.check_key(&key_id).map_err(refusal)
    }

    pub(crate) async fn admit_jobs(
        &self,
        queue: &Queue,
        project_id: Uuid,
        jobs: usize,
    ) -> Result<(), Problem> {
        let slot = self.queue_lengths.lock().await.entry(project_id).or_default().clone();
        let mut slot = slot.lock().await;
        let length = match &mut *slot {
            Some(length) if length.counted_at.elapsed() < COUNT_LIFETIME => length,
            stale => {
                let (queued, running) = in_time(queue.unfinished_jobs(project_id)).await?;
                let jobs = (queued + running) as usize;
                stale.insert(QueueLength { jobs, counted_at: Instant::now() })
            }
        };
        if length.jobs + jobs > self.queue_limit {
            return Err(Code::QueueFull.because(format!(
                "the project has {} unfinished jobs and may have {}; wait for some or cancel them",
                length.jobs, self.queue_limit
            )));
        }
        length.jobs += jobs;
        Ok(())
    }
}
