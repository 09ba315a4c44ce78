//! Finding objects in the key view: things that are near and that move (Zhang and Ngan 2010, §3.1).

use glam::{Affine2, Vec2};
use hullcut_matching::{Grey, Sight};
use hullcut_scene::{Component, Raster, box_blur, quantile};

use super::depth::{Depth, NOISE_STEPS};
use super::picture::Picture;
use crate::Motion;

/// The smallest object, as a share of the image.
const LEAST_AREA_SHARE: f32 = 0.002;
/// A thing whose near and far parts differ by this share of its distance is a floor or a side wall.
const DEEPEST_SHARE: f32 = 0.45;
/// Its top stands this many of the depth's steps before the floor, which noise seldom does.
const LEAST_HEIGHT_STEPS: f32 = 1.0;
/// An object is nearer than the background by at least this factor.
const LEAST_RELIEF: f32 = 1.15;
/// Neighbours whose distances differ by this share belong to different things.
const JUMP_SHARE: f32 = 0.06;
/// A mover is salient if it has come this share of the way from the background to the nearest
/// object, on a logarithmic scale. Someone walking along the back wall has not (§5.1).
const LEAST_DEPTH_SALIENCY: f32 = 0.35;
/// Outdoors the background is taken to be no further than this many times the nearest object.
const FURTHEST_BACKGROUND: f32 = 5.0;
/// An arm is enough: this share of a thing must stir.
const LEAST_STIRRED_SHARE: f32 = 0.03;
/// A pixel stirs if it moves this fast against the background and changes by this many 8-bit levels.
/// Flow alone spills from a mover onto what stands beside it.
const STIRRING_PX: f32 = 0.3;
const STIRRING_LEVELS: f32 = 8.0;

/// A surface that stands apart from the floor and the background.
pub(super) struct Thing {
    pub(super) region: Component,
    /// `None` without depth.
    pub(super) nearness: Option<f32>,
}

impl Thing {
    pub(super) fn stirs(&self, is_stirred: impl Fn((usize, usize)) -> bool) -> bool {
        self.share(is_stirred) >= LEAST_STIRRED_SHARE
    }

    pub(super) fn is_mostly(&self, test: impl Fn((usize, usize)) -> bool) -> bool {
        self.share(test) > 0.5
    }

    fn share(&self, test: impl Fn((usize, usize)) -> bool) -> f32 {
        self.region.pixels().filter(|&pixel| test(pixel)).count() as f32
            / self.region.area_px as f32
    }
}

/// The things among the pixels that are `free`, by depth.
pub(super) fn near_things(depth: &Depth, free: &Raster<bool>) -> Vec<Thing> {
    let noise = NOISE_STEPS * depth.step;
    let least = LEAST_RELIEF * depth.background + noise;
    let (width, height) = free.size();
    let is_near = Raster::from_fn(width, height, |x, y| {
        let here = depth.nearness[(x, y)];
        let is_level =
            |beside| (depth.nearness[beside] - here).abs() < (JUMP_SHARE * here).max(noise);
        free[(x, y)]
            && here > least
            && depth.sight[(x, y)] == Sight::Matched
            && !depth.is_on_floor((x, y))
            && is_level(((x + 1).min(width - 1), y))
            && is_level((x, (y + 1).min(height - 1)))
    });
    let thing = |region: Component| {
        let values = || region.pixels().map(|pixel| depth.nearness[pixel]);
        let [far, middle, near] = [0.15, 0.5, 0.85].map(|share| quantile(values(), share));
        let heights = region.pixels().map(|pixel| depth.nearness[pixel] - depth.floor[pixel]);
        let is_tall = quantile(heights, 0.75)? > LEAST_HEIGHT_STEPS * depth.step;
        (is_tall && near? - far? < DEEPEST_SHARE * middle? + noise)
            .then_some(Thing { region, nearness: middle })
    };
    let is_in_volume = |thing: &Thing| {
        depth.in_volume.as_ref().is_none_or(|in_volume| thing.is_mostly(|pixel| in_volume[pixel]))
    };
    solid_regions(&is_near).filter_map(thing).filter(is_in_volume).collect()
}

/// The things among the pixels that are `free`, by how unlike the empty stage they are.
pub(super) fn new_things(unlike_stage: &Raster<f32>, free: &Raster<bool>) -> Vec<Thing> {
    let is_new = box_blur(unlike_stage, 1).zip_map(free, |&log_odds, &free| free && log_odds > 1.0);
    solid_regions(&is_new).map(|region| Thing { region, nearness: None }).collect()
}

/// Large regions, after an erosion that breaks the threads by which noise joins them.
fn solid_regions(is_set: &Raster<bool>) -> impl Iterator<Item = Component> + use<> {
    let (mut eroded, width) = (is_set.clone(), is_set.width());
    for offset in [1, width, width + 1] {
        let beside = is_set.pixels().iter().skip(offset);
        eroded.pixels_mut().iter_mut().zip(beside).for_each(|(kept, beside)| *kept &= beside);
    }
    let least_px = LEAST_AREA_SHARE * is_set.pixels().len() as f32;
    eroded
        .components(|&kept| kept)
        .into_iter()
        .filter(move |region| region.area_px as f32 >= least_px)
}

/// Drops the movers that are too far behind the nearest of them and of the `known` objects.
pub(super) fn keep_near(movers: &mut Vec<Thing>, known: impl Iterator<Item = f32>, depth: &Depth) {
    let nearest = movers.iter().filter_map(|thing| thing.nearness).chain(known).fold(0.0, f32::max);
    let background = depth.background.max(nearest / FURTHEST_BACKGROUND);
    let least = background * (nearest / background).powf(LEAST_DEPTH_SALIENCY);
    movers.retain(|thing| thing.nearness.is_none_or(|nearness| nearness >= least));
}

/// Whether a pixel moved against the background since the last frame.
pub(super) fn has_moved(
    (x, y): (usize, usize),
    [now, before]: [&Grey; 2],
    motion: &Motion,
    before_from_now: Option<Affine2>,
) -> bool {
    let at = Vec2::new(x as f32, y as f32);
    let if_still = before_from_now.unwrap_or_default().transform_point2(at);
    (at + motion.flow.at(x, y)).distance(if_still) > STIRRING_PX
        && (now[(x, y)] - before.interpolated(if_still.x, if_still.y)).abs() > STIRRING_LEVELS
}

/// Whether a later picture sees past what a pixel shows now. A shadow or a passer-by does not.
pub(super) fn is_vacated(pixel: (usize, usize), now: &Picture, later: &Picture) -> bool {
    let (Some(depth), Some(later_depth)) = (&now.depth, &later.depth) else { return false };
    let drop = (JUMP_SHARE * depth.nearness[pixel]).max(2.0 * NOISE_STEPS * depth.step);
    later_depth.sight[pixel] != Sight::Unknown
        && later_depth.nearness[pixel] < depth.nearness[pixel] - drop
        && (now.grey[pixel] - later.grey[pixel]).abs() > STIRRING_LEVELS
}
