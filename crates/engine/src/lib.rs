//! Multi-view segmentation of one instant, after Djelouah et al. 2015.
//!
//! [`solve()`] finds the subject in 3D from reduced views, and [`Solution::finish`] cuts one view's mask
//! at full size. Pixels go in and out in memory. `docs/method.md` describes the stages.

mod assisted;
mod canvas;
pub mod colour;
mod consensus;
mod cues;
pub mod cut;
mod draft;
pub mod em;
mod finish;
mod floor;
mod layer;
mod locate;
pub mod matte;
mod method;
pub mod plate;
mod review;
mod solve;
pub mod space;

pub use assisted::Portrait;
pub use finish::{Finished, Solution};
pub use layer::{Layer, PixelMap};
pub use method::choose_method;
pub use solve::{Checkpoint, solve};
