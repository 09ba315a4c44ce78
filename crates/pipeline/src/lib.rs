//! A capture folder in, a result folder out: what both the CLI and the worker run.

mod evaluate;
mod inspect;
mod job;
mod models;
mod review;
mod sample;
mod segment;
mod still;
mod stopwatch;
mod strokes;
mod take;
mod write;

pub use evaluate::{Evaluation, Measure, evaluate};
pub use hullcut_capture::MANIFEST as RESULT_MANIFEST;
pub use hullcut_sample::Scene as SampleScene;
pub use inspect::{Inspected, inspect};
pub use job::Job;
pub use models::Models;
pub use review::{FRAMES_PER_PART as REVIEW_PART_FRAMES, review, review_reads};
pub use sample::{TRUTH_DIR, write_sample};
pub use segment::segment;
pub use take::{
    CHUNK_NOTES_DIR, PlannedChunk, TakePlan, assemble_take, is_take, plan_take, run_chunk,
};
