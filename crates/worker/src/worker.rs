//! Running a worker.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures::FutureExt;
use hullcut_queue::{Lane, Queue, QueueError, in_time, report_dependency};
use hullcut_store::Store;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::scratch::Scratch;
use crate::staging::Stage;
use crate::{WorkerConfig, lane, metrics, probes};

const UPKEEP_INTERVAL: Duration = Duration::from_secs(3);
/// While all is well. A check writes to the store, which on S3 costs money.
const CHECK_INTERVAL: Duration = Duration::from_secs(30);
const RECLAIM_INTERVAL: Duration = Duration::from_secs(1);
const RELISTEN_DELAY: Duration = Duration::from_secs(1);
/// How long a stopping worker tries to hand its tasks back. After that their leases run out.
const STOP_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Worker {
    pub(crate) id: Uuid,
    pub(crate) config: WorkerConfig,
    pub(crate) queue: Queue,
    pub(crate) store: Store,
    pub(crate) scratch: Scratch,
    pub(crate) stage: Stage,
    /// This binary, whose `engine` subcommand does the pixel work.
    pub(crate) program: PathBuf,
    /// Changes when there may be something new to claim.
    pub(crate) wake: watch::Sender<()>,
    pub(crate) shutdown: CancellationToken,
    /// Nothing is claimed unless the last check passed, so an outage does not use up retries.
    is_ready: AtomicBool,
}

/// Works until `shutdown` is cancelled, then hands its tasks back. It starts, and stays up, while
/// its dependencies are down.
pub async fn run(
    config: WorkerConfig,
    queue: Queue,
    store: Store,
    shutdown: CancellationToken,
) -> io::Result<()> {
    metrics::publish_all();
    let listener = match config.metrics_listen {
        Some(address) => Some(TcpListener::bind(address).await.map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot listen on {address}: {cause}"))
        })?),
        None => None,
    };
    let worker = Arc::new(Worker {
        id: Uuid::now_v7(),
        scratch: Scratch::open(&config.scratch_dir.clone().unwrap_or_else(std::env::temp_dir))?,
        stage: Stage::default(),
        program: std::env::current_exe()?,
        wake: watch::Sender::new(()),
        is_ready: AtomicBool::new(false),
        config,
        queue,
        store,
        shutdown,
    });
    tracing::info!(worker_id = %worker.id, "the worker has started");

    let lanes = async {
        tokio::join!(lane::run(&worker, Lane::Bulk), lane::run(&worker, Lane::Interactive));
        // Otherwise it drops off the list by its silence.
        let _ = worker.queue.check_out(worker.id).await;
    };
    let background = async {
        let probes = probes::serve(worker.clone(), listener);
        let work =
            async { tokio::join!(worker.listen(), worker.reclaim(), worker.upkeep(), probes) };
        worker.shutdown.run_until_cancelled(work.boxed()).await;
        sleep(STOP_TIME).await;
    };
    tokio::select! {
        () = lanes => {}
        () = background => tracing::warn!("some tasks could not be handed back"),
    }
    tracing::info!("the worker has stopped");
    Ok(())
}

impl Worker {
    pub(crate) fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Acquire)
    }

    /// Checks each dependency now, and returns their names and whether they passed.
    pub(crate) async fn check(&self) -> [(&'static str, bool); 3] {
        let (database, storage) = tokio::join!(self.queue.check(), self.store.check());
        let checks = [
            ("database", report_dependency("database", database)),
            ("storage", report_dependency("storage", storage)),
            ("scratch", report_dependency("scratch", self.scratch.check())),
        ];
        let is_ready = checks.iter().all(|(_, passed)| *passed);
        if !self.is_ready.swap(is_ready, Ordering::AcqRel) && is_ready {
            self.wake.send_replace(());
        }
        checks
    }

    async fn listen(&self) {
        loop {
            if let Ok(mut signal) = in_time(self.queue.listen_for_work()).await {
                // The first wake is for what was submitted before the subscription.
                self.wake.send_replace(());
                while signal.next().await.is_ok() {
                    self.wake.send_replace(());
                }
            }
            sleep(RELISTEN_DELAY).await;
        }
    }

    async fn reclaim(&self) {
        let lease = self.config.lease();
        // Nobody could renew a lease during an outage, and recovery from a crash can outlast the grace
        // that Postgres's start time gives. So after any failure, workers get one lease to renew.
        let mut failed_at: Option<Instant> = None;
        loop {
            let look = async {
                if failed_at.is_some_and(|at| at.elapsed() < lease) {
                    self.queue.check().await
                } else {
                    self.queue.reclaim_expired(lease).await
                }
            };
            if let Err(error) = timeout(lease, look).await.unwrap_or(Err(QueueError::Unreachable)) {
                tracing::debug!(%error, "could not look for lost workers");
                failed_at = Some(Instant::now());
            }
            sleep(RECLAIM_INTERVAL).await;
        }
    }

    async fn upkeep(&self) {
        let name = std::fs::read_to_string("/proc/sys/kernel/hostname");
        let name = name.as_deref().map_or("worker", str::trim);
        let threads = self.config.threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZeroUsize::get);
        let mut checked_at = Instant::now();
        loop {
            self.stage.forget_unused();
            if !self.is_ready() || checked_at.elapsed() > CHECK_INTERVAL {
                self.check().await;
                checked_at = Instant::now();
            }
            if self.is_ready()
                && let Err(error) = in_time(self.queue.check_in(self.id, name, threads)).await
            {
                tracing::warn!(%error, "could not check in");
            }
            self.scratch.remove_orphans().await;
            sleep(UPKEEP_INTERVAL).await;
        }
    }
}
