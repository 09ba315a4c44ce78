//! The worker: claims tasks, runs the pipeline and publishes results.
//!
//! Pixel work runs in a child process, the *engine*, which lives from task to task so that the
//! model is loaded once. A crash there ends one task, and a cancel is a kill.

mod attempt;
mod config;
mod deferred;
mod engine;
mod lane;
mod metrics;
mod preset;
mod probes;
mod scratch;
mod setback;
mod staging;
mod task;
mod worker;

pub use config::WorkerConfig;
pub use engine::serve_engine;
pub use worker::run;
