//! Claiming one lane's tasks.
//!
//! A lane has one engine. While it computes one task, the next is fetched and the last is
//! uploaded, so the engine does not wait for the network.

use std::sync::Arc;
use std::time::Duration;

use hullcut_queue::{Attempt, Lane};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::attempt;
use crate::engine::Engine;
use crate::worker::Worker;

/// One fetching, one computing and one uploading.
const MOST_TASKS: usize = 3;
/// Notifications only shorten this wait. It is also how a task is found when its backoff ends.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A busy worker leaves new work to idle ones for this long.
const IDLE_WORKERS_HEAD_START: Duration = Duration::from_millis(100);

/// Held from a claim until the task reaches the engine, so only one task is ever fetched ahead.
pub(crate) type NextInLine = OwnedSemaphorePermit;

pub(crate) async fn run(worker: &Arc<Worker>, lane: Lane) {
    let engine = Arc::new(Engine::default());
    let line = Arc::new(Semaphore::new(1));
    let mut attempts = JoinSet::new();
    while !worker.shutdown.is_cancelled() {
        while attempts.try_join_next().is_some() {}
        if attempts.len() == MOST_TASKS {
            attempts.join_next().await;
        }
        let next_in_line = line.clone().acquire_owned().await.expect("it is never closed");
        if let Some(claimed) = claim(worker, lane, &engine).await {
            attempts.spawn(attempt::run(worker.clone(), engine.clone(), claimed, next_in_line));
        }
    }
    while attempts.join_next().await.is_some() {}
    engine.stop().await;
}

/// `None` on shutdown. A claim under way is not dropped for it, or its task would stay leased.
async fn claim(worker: &Worker, lane: Lane, engine: &Engine) -> Option<Attempt> {
    let mut wake = worker.wake.subscribe();
    let lease = worker.config.lease();
    while !worker.shutdown.is_cancelled() {
        let (least_wait, poll_interval) = if engine.is_busy() {
            (IDLE_WORKERS_HEAD_START, IDLE_WORKERS_HEAD_START * 2)
        } else {
            (Duration::ZERO, POLL_INTERVAL)
        };
        if worker.is_ready() {
            match timeout(lease, worker.queue.claim_next(worker.id, lane, lease, least_wait)).await
            {
                Ok(Ok(Some(attempt))) => return Some(attempt),
                Ok(Ok(None)) => {}
                Ok(Err(error)) => tracing::warn!(%error, "could not claim a task"),
                Err(_) => tracing::warn!("the database did not answer a claim"),
            }
        }
        worker.shutdown.run_until_cancelled(timeout(poll_interval, wake.changed())).await;
    }
    None
}
