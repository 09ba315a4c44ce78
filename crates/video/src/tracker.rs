//! What the pipeline asks of a way of following objects through a take.
//!
//! A take is cut into chunks at fixed boundaries. [`Tracker::plan`] goes through it once, cheaply and
//! in order, and leaves a start for each chunk. Any worker can then [`resume`](Tracker::resume) from
//! a start and [`step`](Tracker::step) through that chunk alone.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;
use hullcut_scene::{Mask, Outliner, View};
use hullcut_spec::{Failure, Options, TakeOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What holds for every frame.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// Each camera at full size, with its plate if it has one, and nothing else.
    pub views: &'a [View],
    pub options: &'a Options,
    pub model: &'a dyn ModelSource,
}

/// Loads the model only if a tracker turns out to need it.
pub trait ModelSource: Sync {
    /// `None` if the method is `em`.
    fn outliner(&self) -> Result<Option<Arc<dyn Outliner>>, Failure>;
}

/// For the `em` method.
pub struct NoModel;

impl ModelSource for NoModel {
    fn outliner(&self) -> Result<Option<Arc<dyn Outliner>>, Failure> {
        Ok(None)
    }
}

/// One instant of a take.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Counted from the first frame that is segmented.
    pub index: usize,
    /// In the order of [`Setup::views`], with photos, depth, hints and priors but no plates.
    pub views: Vec<View>,
}

/// Frames in order, read as they are asked for.
pub type Frames<'a> = Box<dyn Iterator<Item = Result<Frame, Failure>> + 'a>;

/// A take that can be read any number of times.
pub trait Footage: Sync {
    fn frame_count(&self) -> usize;

    /// The frames on which some view has a hint or a prior, ascending.
    fn marked_frames(&self) -> Vec<usize>;

    /// The given frames, which must ascend, with `reduction` times fewer pixels each way.
    fn read(&self, frames: Vec<usize>, reduction: usize) -> Frames<'_>;
}

/// A frame's result.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// One per view, at the size of the frame's view.
    pub views: Vec<LabelledView>,
    /// The objects on the stage. None means that it is empty.
    pub objects: Vec<Sighting>,
}

#[derive(Clone, Debug)]
pub struct LabelledView {
    /// 0 for background, else an object's id.
    pub labels: Mask,
    /// How well the mask matches what the other views (or the last frame) predict, from 0 to 1.
    pub agreement: f32,
}

impl LabelledView {
    /// The share of the image that objects cover.
    pub fn coverage(&self) -> f32 {
        self.labels.area_px() as f32 / self.labels.pixels().len() as f32
    }

    /// Makes background of the objects that the options leave out.
    pub fn keep_only(&mut self, options: &TakeOptions) {
        if !(options.keep.is_empty() && options.drop.is_empty()) {
            let kept: [u8; 256] =
                std::array::from_fn(|id| if options.keeps(id as u8) { id as u8 } else { 0 });
            self.labels.pixels_mut().iter_mut().for_each(|id| *id = kept[usize::from(*id)]);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// From 1, and the same in every camera and frame.
    pub id: u8,
    /// `None` where the rig gives no depth.
    pub centre_in_world: Option<DVec3>,
}

pub trait Tracker: Send + Sized {
    /// What planning learned that all chunks need.
    type Shared: Serialize + DeserializeOwned;

    /// All else that one chunk needs, such as the objects' state before its first frame and the ids
    /// of those that appear within it. A rerun reuses a chunk if this, the shared part and the
    /// chunk's own frames are unchanged, so keep it coarse.
    type Start: Serialize + DeserializeOwned;

    /// How many frames before its own a chunk steps through unrecorded, so that no seam shows.
    const LEAD_IN_FRAMES: usize;

    /// Calls `keep` with a start for each of `chunks` in turn. Their ranges include the lead-in, so
    /// they overlap. A take of one chunk need not be read at all.
    fn plan(
        setup: Setup,
        footage: &dyn Footage,
        chunks: &[Range<usize>],
        keep: &mut dyn FnMut(Self::Start) -> Result<(), Failure>,
    ) -> Result<Self::Shared, Failure>;

    fn resume(setup: Setup, shared: Self::Shared, start: Self::Start) -> Result<Self, Failure>;

    /// Segments the next frame, at full size.
    fn step(&mut self, frame: &Frame) -> Result<Labelled, Failure>;
}
