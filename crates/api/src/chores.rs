//! Upkeep. Any number of API processes may do it at once.

use std::error::Error;
use std::time::Duration;

use futures::future::try_join_all;
use hullcut_queue::{Garbage, in_time};
use tokio::time::timeout;

use crate::routes::health;
use crate::state::AppState;

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);
const CHECK_INTERVAL: Duration = Duration::from_secs(30);
/// Deleting long takes can mean millions of rows.
const EXPIRY_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const FOLDERS_AT_ONCE: i64 = 4;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

type Chore = Result<(), Box<dyn Error + Send + Sync>>;

pub(crate) async fn run(state: &AppState) {
    let check = || async {
        health::check(state).await;
        Ok(())
    };
    tokio::join!(
        repeat("sweep", SWEEP_INTERVAL, || sweep(state)),
        repeat("expire", EXPIRY_INTERVAL, || expire(state)),
        repeat("check", CHECK_INTERVAL, check),
    );
}

async fn repeat<F: Future<Output = Chore>>(chore: &str, interval: Duration, work: impl Fn() -> F) {
    loop {
        if let Err(error) = work().await {
            tracing::warn!(chore, %error, "a chore failed and will be tried again");
        }
        tokio::time::sleep(interval).await;
    }
}

/// Deletes the files of abandoned attempts, deleted jobs and deleted uploads.
async fn sweep(state: &AppState) -> Chore {
    loop {
        let folders = in_time(state.queue.claim_garbage(FOLDERS_AT_ONCE)).await?;
        if folders.is_empty() {
            return Ok(());
        }
        try_join_all(folders.into_iter().map(|garbage| sweep_folder(state, garbage))).await?;
    }
}

async fn sweep_folder(state: &AppState, garbage: Garbage) -> Chore {
    if !garbage.is_in_use {
        state.store.delete_all(&garbage.folder(state.store.root())).await?;
    }
    Ok(in_time(state.queue.mark_swept(&garbage)).await?)
}

async fn expire(state: &AppState) -> Chore {
    if let Some(days) = state.config.retention_days {
        while let jobs @ 1.. =
            timeout(EXPIRY_TIMEOUT, state.queue.delete_expired(DAY * days.get())).await??
        {
            tracing::info!(jobs, "deleted jobs past their retention");
        }
    }
    in_time(state.queue.delete_unused_uploads()).await?;
    Ok(())
}
