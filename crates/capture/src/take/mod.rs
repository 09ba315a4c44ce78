//! Takes: a sequence of frames per camera, from folders of images or from video files.
//!
//! Frames go by the take's numbers, which are each camera's own less its offset. A video's frames
//! count from 0.

mod discover;
mod ffmpeg;
mod preview_video;
mod reader;
mod reel;
mod sequence;
mod span;
mod video;

use std::ops::Range;

use hullcut_spec::{Failure, TakeOptions};

pub use self::preview_video::{VideoWriter, join_videos};
pub use self::reader::ReelReader;
pub use self::reel::Reel;
pub use self::video::VideoIndexes;
use crate::Capture;

#[derive(Clone, Debug)]
pub struct Take {
    /// One per camera, in the calibration's order.
    pub reels: Vec<Reel>,
    /// The frames to segment, which every camera has.
    pub frames: Range<usize>,

    pub warnings: Vec<String>,
}

impl Take {
    /// Lists the frames and indexes the videos, and decodes no pixels.
    pub fn open(capture: &Capture, options: &TakeOptions) -> Result<Self, Failure> {
        Self::reopen(capture, options, &VideoIndexes::default())
    }

    /// Indexing a video reads all of it, so this takes the [`video_indexes`](Self::video_indexes) of
    /// an earlier opening.
    pub fn reopen(
        capture: &Capture,
        options: &TakeOptions,
        known: &VideoIndexes,
    ) -> Result<Self, Failure> {
        let mut reels = discover::reels(capture, options, known)?;
        let mut warnings = span::check_rates(&reels)?;
        warnings.extend(discover::unclaimed_warning(&capture.folder, &reels)?);
        let frames =
            span::common_frames(&reels, options.frames.unwrap_or_default(), &mut warnings)?;
        for reel in &mut reels {
            reel.place_unnumbered_marks(frames.start);
            reel.source.keeps_prior_ids = options.prior_ids;
        }
        Ok(Self { reels, frames, warnings })
    }

    pub fn video_indexes(&self) -> VideoIndexes {
        self.reels.iter().filter_map(Reel::video).collect()
    }

    /// Known only for video files.
    pub fn frames_per_second(&self) -> Option<f64> {
        self.reels.iter().find_map(|reel| reel.video()?.index.frames_per_second)
    }
}
