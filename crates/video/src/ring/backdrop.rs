//! One camera's empty stage, and a frame's first, small comparison with it.

use hullcut_engine::plate::{EmptyStage, Lighting};
use hullcut_scene::{Camera, DepthMap, Photo, Plate, Raster, View, box_blur};

use super::marks::Mark;
use super::survey::{Hidden, LearnedStage};

/// A person who fills half of such an image's height is 100 px tall, and an arm is 5 px wide.
const GLANCE_AREA_PX: usize = 60_000;

pub(super) struct Backdrop {
    /// From the camera's size to a glance's.
    pub(super) reduction: usize,
    pub(super) glance_camera: Camera,
    /// At the camera's size and at a glance's. A range camera has none.
    stages: Option<(EmptyStage, EmptyStage)>,
    /// The part of a learned stage that the take never showed.
    pub(super) hidden: Option<Hidden>,
}

/// A view of one frame, reduced.
pub(super) struct Glance {
    pub(super) camera: Camera,
    pub(super) depth: Option<DepthMap>,
    pub(super) colour: Option<Change>,
}

/// A reduced photo against its empty stage.
pub(super) struct Change {
    pub(super) photo: Photo,
    /// Of subject, smoothed a little.
    pub(super) log_odds: Raster<f32>,
    /// At the camera's own size.
    pub(super) lighting: Lighting,
    /// The corrections that apply, if there are any.
    pub(super) marks: Option<Raster<Mark>>,
}

pub(super) fn glance_reduction(camera: &Camera) -> usize {
    camera.bounds().reduction_to(GLANCE_AREA_PX)
}

impl Backdrop {
    pub(super) fn new(view: &View, learned: Option<LearnedStage>) -> Self {
        let reduction = glance_reduction(&view.camera);
        let (learned, hidden) = learned.map(|learned| learned.into_parts(reduction)).unzip();
        let prepare = |plate: &Plate| {
            let noise = plate.noise.as_ref().map(|noise| noise.subsampled(reduction));
            (
                EmptyStage::new(plate),
                EmptyStage::new(&Plate { colour: plate.colour.reduced(reduction), noise }),
            )
        };
        Self {
            reduction,
            glance_camera: view.camera.reduced(reduction),
            stages: view.plate.as_ref().or(learned.as_ref()).map(prepare),
            hidden: hidden.flatten(),
        }
    }

    pub(super) fn stage(&self) -> Option<&EmptyStage> {
        self.stages.as_ref().map(|(full, _)| full)
    }

    pub(super) fn glance(&self, view: &View) -> Glance {
        let compare = |(full_photo, (full, reduced)): (&Photo, &(EmptyStage, EmptyStage))| {
            let (photo, lighting) = (full_photo.reduced(self.reduction), full.lighting(full_photo));
            let mut log_odds = reduced.log_odds(&photo, lighting, photo.bounds());
            if let Some(hidden) = &self.hidden {
                hidden.overrule(&mut log_odds, &photo, &hidden.depth_px);
            }
            Change { photo, log_odds: box_blur(&log_odds, 1), lighting, marks: None }
        };
        Glance {
            camera: self.glance_camera.clone(),
            depth: view.depth.as_ref().map(|depth| depth.subsampled(self.reduction)),
            colour: view.photo.as_ref().zip(self.stages.as_ref()).map(compare),
        }
    }
}
