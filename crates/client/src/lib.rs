//! A client of hullcut's HTTP API: upload, submit, follow and download.
//!
//! Every request is safe to repeat, and is repeated while the service is restarting or busy.

mod client;
mod download;
mod error;
mod jobs;
#[cfg(test)]
mod stalls;
mod upload;

pub use client::Client;
pub use error::Error;
pub use jobs::{Job, JobState, NewJob};
