//! The worker's settings.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

/// Thirty renewals can fail before it ends, and a lost task still resumes within half a minute.
const DEFAULT_LEASE_SECONDS: u32 = 15;
/// Far longer than any one step takes, even on a 150 MP photo.
const DEFAULT_STALL_SECONDS: NonZeroU32 = NonZeroU32::new(1_800).unwrap();

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Worker")]
pub struct WorkerConfig {
    /// How many threads do pixel work. The masks do not depend on it. [default: one per core]
    #[arg(long, env = "HULLCUT_THREADS", value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// A folder with the model's weights, in place of the Hugging Face cache.
    #[arg(long, env = "HULLCUT_MODEL", value_name = "DIR")]
    pub model: Option<PathBuf>,

    /// Where captures from S3 and results are held meanwhile. [default: the temporary folder;
    /// for `serve`, `scratch` in its data folder]
    #[arg(long, env = "HULLCUT_SCRATCH_DIR", value_name = "DIR")]
    pub scratch_dir: Option<PathBuf>,

    /// Stop a job that asks for more memory than this. [default: no limit]
    #[arg(long, env = "HULLCUT_JOB_MEMORY_MB", value_name = "MB")]
    pub job_memory_mb: Option<NonZeroU32>,

    /// Stop a job that reports no progress for this long, as if it had crashed.
    #[arg(long, env = "HULLCUT_STALL_SECONDS", value_name = "SECONDS")]
    #[arg(default_value_t = DEFAULT_STALL_SECONDS)]
    pub stall_seconds: NonZeroU32,

    /// How long this worker may be silent before others take over its work.
    #[arg(long, env = "HULLCUT_LEASE_SECONDS", value_name = "SECONDS")]
    #[arg(default_value_t = DEFAULT_LEASE_SECONDS, value_parser = clap::value_parser!(u32).range(2..))]
    pub lease_seconds: u32,

    /// Where to serve `/metrics`, `/healthz` and `/readyz`. [default: nowhere]
    #[arg(long, env = "HULLCUT_METRICS_LISTEN", value_name = "ADDRESS")]
    pub metrics_listen: Option<SocketAddr>,
}

impl WorkerConfig {
    pub(crate) fn lease(&self) -> Duration {
        Duration::from_secs(self.lease_seconds.into())
    }
}

impl Default for WorkerConfig {
    fn default() -> Self {
        Self {
            threads: None,
            model: None,
            scratch_dir: None,
            job_memory_mb: None,
            stall_seconds: DEFAULT_STALL_SECONDS,
            lease_seconds: DEFAULT_LEASE_SECONDS,
            metrics_listen: None,
        }
    }
}
