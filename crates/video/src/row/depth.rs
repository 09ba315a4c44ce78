//! Each view's depth: from its own sensor, from a range camera, or else from its neighbours.

use glam::Vec2;
use hullcut_engine::space::{Bounds, world_from_cube};
use hullcut_matching::{Grey, Sight, StereoDepth};
use hullcut_scene::{Camera, DepthMap, Raster, View, median, quantile};
use hullcut_spec::Volume;
use rayon::prelude::*;

use super::pixels_of;
use super::rig::{Link, Rig};

/// The background's distance is read at this quantile of nearness, so subjects may fill the rest.
const BACKGROUND_QUANTILE: f32 = 0.2;
/// Depth is good to about this many of its steps.
pub(super) const NOISE_STEPS: f32 = 0.5;
/// A sensor's readings are taken to be good to this share of their distance.
const SENSOR_ERROR_SHARE: f32 = 0.02;
/// Two neighbours agree on a pixel if their disparities are this close.
const MERGE_PX: f32 = 1.0;

#[derive(Clone, Debug)]
pub(super) struct Depth {
    /// One over z.
    pub(super) nearness: Raster<f32>,
    pub(super) sight: Raster<Sight>,
    /// The nearness that one pixel of disparity stands for, or a sensor's like of it.
    pub(super) step: f32,
    /// The nearness of the far wall, or whatever stands for one.
    pub(super) background: f32,
    /// The nearness at which each ray meets the floor; 0 if it does not.
    pub(super) floor: Raster<f32>,
    /// Which pixels lie in the user's volume, if there is one. Only the key view is asked.
    pub(super) in_volume: Option<Raster<bool>>,
}

impl Depth {
    pub(super) fn new(StereoDepth { nearness, sight }: StereoDepth, step: f32) -> Self {
        let surveyed = nearness.pixels().iter().zip(sight.pixels()).step_by(37);
        let measured =
            surveyed.filter(|(_, sight)| **sight == Sight::Matched).map(|(value, _)| *value);
        let background = quantile(measured, BACKGROUND_QUANTILE).unwrap_or(0.0);
        Self { floor: nearness.map(|_| 0.0), nearness, sight, step, background, in_volume: None }
    }

    /// `rays` are the camera's points at z = 1.
    pub(super) fn confine(&mut self, volume: &Volume, camera: &Camera, rays: &Raster<Vec2>) {
        let cube_from_camera =
            (camera.camera_from_world * world_from_cube(volume)).inverse().as_affine3a();
        self.in_volume = Some(rays.zip_map(&self.nearness, |ray, nearness| {
            Bounds::UNIT_CUBE
                .contains(cube_from_camera.transform_point3(ray.extend(1.0) / nearness))
        }));
    }

    fn of_sensor(nearness: Raster<f32>) -> Option<Self> {
        let readings = nearness.pixels().iter().step_by(17).copied().filter(|&value| value > 0.0);
        let step = SENSOR_ERROR_SHARE * median(readings)?;
        let sight =
            nearness.map(|&value| if value > 0.0 { Sight::Matched } else { Sight::Unknown });
        Some(Self::new(StereoDepth { nearness, sight }, step))
    }

    /// Whether a pixel's depth is the floor's, as a foot's is too.
    #[inline]
    pub(super) fn is_on_floor(&self, pixel: (usize, usize)) -> bool {
        self.floor[pixel] > 0.0
            && self.nearness[pixel] < self.floor[pixel] + NOISE_STEPS * self.step
    }

    /// Whether the floor is what a pixel would show if the stage were empty.
    #[inline]
    pub(super) fn looks_at_floor(&self, pixel: (usize, usize)) -> bool {
        self.floor[pixel] > self.background + NOISE_STEPS * self.step
    }

    /// A pixel's nearness, if it was measured.
    #[inline]
    pub(super) fn measured(&self, pixel: (usize, usize)) -> Option<f32> {
        (self.sight[pixel] == Sight::Matched).then(|| self.nearness[pixel])
    }
}

/// Depth for the views that have a grey image, which must include both ends of each of `links`.
pub(super) fn measure(
    rig: &Rig,
    links: &[&Link],
    views: &[View],
    greys: &[Option<Grey>],
) -> Vec<Option<Depth>> {
    let sensed = |(index, grey): (usize, &Option<Grey>)| {
        grey.as_ref().and_then(|_| Depth::of_sensor(sensed_nearness(rig, views, index)?))
    };
    let mut depths: Vec<_> = greys.par_iter().enumerate().map(sensed).collect();
    let is_sensed: Vec<_> = depths.iter().map(Option::is_some).collect();
    let matched = |link: &&Link| {
        let (ends, pair) = ([link.inner, link.outer], link.pair.as_ref()?);
        let greys = [greys[link.inner].as_ref()?, greys[link.outer].as_ref()?];
        let is_needed = ends.iter().any(|&end| !is_sensed[end]);
        is_needed.then(|| (ends, pair.measure(greys), pair.nearness_per_px()))
    };
    let mut stereo: Vec<Option<(StereoDepth, f32)>> = vec![None; views.len()];
    for (ends, found, step) in links.par_iter().filter_map(matched).collect::<Vec<_>>() {
        for (end, found) in ends.into_iter().zip(found) {
            match &mut stereo[end] {
                Some((merged, coarsest)) => {
                    *coarsest = coarsest.max(step);
                    merged.merge(&found, MERGE_PX * *coarsest);
                }
                empty => *empty = Some((found, step)),
            }
        }
    }
    for (depth, stereo) in depths.iter_mut().zip(stereo).filter(|(depth, _)| depth.is_none()) {
        *depth = stereo.map(|(found, step)| Depth::new(found, step));
    }
    depths
}

/// A view's own readings, or else those of the range cameras as it would see them.
fn sensed_nearness(rig: &Rig, views: &[View], index: usize) -> Option<Raster<f32>> {
    let invert = |depth: &DepthMap| depth.map(|&z| if z > 0.0 { z.recip() } else { 0.0 });
    if let Some(depth) = &views[index].depth {
        return Some(invert(depth));
    }
    let (camera, mut seen) = (&rig.cameras[index], None);
    for (source, view) in views.iter().enumerate().filter(|(_, view)| view.photo.is_none()) {
        let Some(readings) = view.depth.as_ref().map(invert) else { continue };
        let seen = seen.get_or_insert_with(|| Raster::filled(camera.width, camera.height, 0.0_f32));
        let transfer = rig.transfer(source, index);
        // A range pixel covers several of a finer camera's.
        let scale = camera.intrinsics.focal_px.x / rig.cameras[source].intrinsics.focal_px.x;
        let side = scale as usize + 1;
        let span = |at: usize, length: usize| {
            at.saturating_sub(side / 2)..length.min(at + side.div_ceil(2))
        };
        for pixel in pixels_of(readings.bounds()).filter(|&pixel| readings[pixel] > 0.0) {
            let Some(((x, y), nearness)) = transfer.land(pixel, readings[pixel]) else { continue };
            for y in span(y, camera.height) {
                for nearest in &mut seen.row_mut(y)[span(x, camera.width)] {
                    *nearest = nearest.max(nearness);
                }
            }
        }
    }
    seen
}
