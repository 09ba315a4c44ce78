//! Job states and their SQL. `docs/jobs.md` has the promises and the state diagram.
//!
//! A *job* is what a client submits. A *task* is a piece of it that one worker runs: all of a
//! still, or the plan, a chunk or the assembly of a take. An *attempt* is one claim of a task, and
//! has a folder of its own in the store.

mod artifacts;
mod batches;
mod claim;
mod connection;
mod endings;
mod garbage;
mod job;
mod job_error;
mod lookup;
mod metrics;
mod outbox;
mod presets;
mod projects;
mod publish;
mod sessions;
mod setback;
mod source;
mod status;
mod submit;
mod uploads;

pub use artifacts::Artifact;
pub use batches::{Batch, Totals};
pub use claim::{Attempt, Lane, Step, WorkSignal};
pub use connection::{DatabaseConfig, Queue, QueueError, in_time};
pub use garbage::Garbage;
pub use job::{Job, JobKind, JobState, Labels, OptionValues, Summary};
pub use job_error::{FailureCode, JobError};
pub use lookup::JobFilter;
pub use metrics::report_dependency;
pub use outbox::Webhook;
pub use presets::Preset;
pub use projects::{ApiKey, Project, new_key_secret};
pub use publish::{Chunk, Outcome, ResultFile};
pub use setback::Setback;
pub use source::{Source, attempt_folder, upload_folder};
pub use status::{Depth, WorkerStatus};
pub use submit::{Idempotency, Submission, Submitted};
pub use uploads::UploadState;

pub type Result<T, E = QueueError> = std::result::Result<T, E>;
