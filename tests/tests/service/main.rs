//! The API and workers, against real Postgres and S3.

mod access;
mod batches;
mod cpu;
mod jobs;
mod limits;
mod monitoring;
mod outages;
mod promises;
mod results;
mod sources;
mod studio;
mod takes;
mod targets;
mod webhooks;
