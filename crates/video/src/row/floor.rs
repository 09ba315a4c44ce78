//! The floor as one view's depth shows it. Feet share its depth, so it must be known to be left out.
//!
//! Depth cannot tell which of a room's planes is underfoot, so walls that recede count as floor too.

use glam::{DAffine3, DVec3, Mat3, Vec2, Vec3};
use hullcut_scene::{Camera, Raster};
use serde::{Deserialize, Serialize};

use super::depth::Depth;
use super::survey_of;

const SURVEY_POINTS: usize = 1_200;
const TRIALS: usize = 96;
/// A corridor's floor, walls and ceiling.
const MOST_PLANES: usize = 4;
/// A point lies on the plane if within this many of the depth's steps.
const ON_PLANE_STEPS: f32 = 0.6;
/// Least squares takes in the points within these many steps, in turn.
const FITTING_STEPS: [f32; 4] = [1.0, 1.0, 0.8, 0.6];
/// A point stands out from the background, or from a plane already found, by this many steps.
const RAISED_STEPS: f32 = 0.75;
/// Nothing shows beneath a floor, so a point well behind a plane counts this much against it.
const BENEATH_PENALTY: f32 = 2.0;
const BENEATH_STEPS: f32 = 1.5;
/// The least share of the points that a plane holds.
const LEAST_SHARE: f32 = 0.06;
/// The sine of 50°. A plane that faces the camera more squarely may be a floor seen from above, but
/// also a subject's chest, so points behind it count this many times sooner and more.
const MOST_FACING: f32 = 0.77;
const FACING_DOUBT: f32 = 2.0;

/// Planes in a camera's frame: the ray through `(x, y, 1)` meets one at nearness `plane · (x, y, 1)`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Floor(Vec<Vec3>);

/// A pixel's ray, and its nearness in the depth's steps.
type Point = (Vec3, f32);

impl Floor {
    /// The plane that the user gave, if any.
    pub(super) fn given(floor: Option<hullcut_spec::Floor>, camera: &Camera) -> Self {
        let in_camera = |floor: hullcut_spec::Floor| {
            let up = DVec3::from(floor.up);
            let drop = floor.height - up.dot(camera.centre_in_world());
            (camera.camera_from_world.matrix3 * up / drop).as_vec3()
        };
        Self(floor.map(in_camera).into_iter().filter(|plane| plane.is_finite()).collect())
    }

    /// Adds the planes that bound the room, largest first. If the objects hide them all, the `last`
    /// frame's stay.
    pub(super) fn extended(self, depth: &Depth, rays: &Raster<Vec2>, last: &Self) -> Self {
        let point = |pixel| Some((rays[pixel].extend(1.0), depth.measured(pixel)? / depth.step));
        let points: Vec<_> = survey_of(rays.bounds(), SURVEY_POINTS).filter_map(point).collect();
        let Self(mut planes) = self;
        while planes.len() < MOST_PLANES {
            // The far wall has more points than a floor, and would draw every fit to itself.
            let stands_out = |(ray, steps): &Point| {
                let known =
                    planes.iter().map(|plane| plane.dot(*ray)).fold(depth.background, f32::max);
                *steps > known / depth.step + RAISED_STEPS
            };
            let (open, explained): (Vec<_>, Vec<_>) = points.iter().copied().partition(stands_out);
            let guesses = last.0.iter().map(|plane| plane / depth.step);
            let Some(plane) = largest_plane(&open, &explained, guesses) else { break };
            planes.push(plane * depth.step);
        }
        if planes.is_empty() { last.clone() } else { Self(planes) }
    }

    pub(super) fn seen_from(&self, other_from_own: DAffine3) -> Self {
        let moved = |plane: &Vec3| {
            let normal = other_from_own.matrix3 * plane.as_dvec3();
            (normal / (1.0 + normal.dot(other_from_own.translation))).as_vec3()
        };
        Self(self.0.iter().map(moved).collect())
    }

    /// Where each ray first meets a plane, or 0 if it meets none.
    pub(super) fn nearness(&self, rays: &Raster<Vec2>) -> Raster<f32> {
        let mut nearness = rays.map(|_| 0.0_f32);
        for plane in &self.0 {
            for (nearest, ray) in nearness.pixels_mut().iter_mut().zip(rays.pixels()) {
                *nearest = nearest.max(plane.dot(ray.extend(1.0)));
            }
        }
        nearness
    }
}

/// The plane that holds most of the `open` points and has few of any behind it, by random sampling
/// and then least squares.
fn largest_plane(
    open: &[Point],
    explained: &[Point],
    guesses: impl Iterator<Item = Vec3>,
) -> Option<Vec3> {
    let support = |plane: Vec3| {
        let doubt = if plane.z.abs() < MOST_FACING * plane.length() { 1.0 } else { FACING_DOUBT };

        let miss = |(ray, steps): &Point| steps - plane.dot(*ray);
        let held = open.iter().map(|point| (1.0 - (miss(point) / ON_PLANE_STEPS).powi(2)).max(0.0));
        let beneath =
            open.iter().chain(explained).filter(|point| doubt * miss(point) < -BENEATH_STEPS);
        held.sum::<f32>() - doubt * BENEATH_PENALTY * beneath.count() as f32
    };
    let trial = |index: usize| {
        // Steps of irrational shares spread the trials evenly. The second point follows the first
        // closely in reading order, so it often lies on the same surface.
        let share = |ratio: f64| (index as f64 * ratio).fract();
        let first = share(0.618_034);
        let places = [first, first + 0.03 * share(0.754_878), first + 0.6 * share(0.569_840)];
        let [a, b, c] = places.map(|place| open.get((place.fract() * open.len() as f64) as usize));
        fitted([a?, b?, c?].into_iter())
    };
    let scored = (0..TRIALS).filter_map(trial).chain(guesses).map(|plane| (support(plane), plane));
    let (_, mut plane) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    for tolerance in FITTING_STEPS {
        let is_on = |(ray, steps): &&Point| (steps - plane.dot(*ray)).abs() < tolerance;
        plane = fitted(open.iter().filter(is_on))?;
    }
    (support(plane) > LEAST_SHARE * (open.len() + explained.len()) as f32).then_some(plane)
}

fn fitted<'a>(points: impl Iterator<Item = &'a Point>) -> Option<Vec3> {
    let (mut normal, mut sum) = (Mat3::ZERO, Vec3::ZERO);
    for &(ray, steps) in points {
        normal += Mat3::from_cols(ray * ray.x, ray * ray.y, ray);
        sum += ray * steps;
    }
    Some((normal.as_dmat3().inverse() * sum.as_dvec3()).as_vec3()).filter(|plane| plane.is_finite())
}

#[cfg(test)]
mod tests {
    use hullcut_matching::{Sight, StereoDepth};
    use hullcut_sample::{Layout, Scene};

    use super::*;

    fn floor_of(nearness: impl Fn(Vec2) -> f32) -> Floor {
        let rays =
            Raster::from_fn(160, 120, |x, y| Vec2::new(x as f32 - 80., y as f32 - 60.) / 150.);
        let sight = rays.map(|_| Sight::Matched);
        let depth =
            Depth::new(StereoDepth { nearness: rays.map(|&ray| nearness(ray)), sight }, 0.02);
        Floor::default().extended(&depth, &rays, &Floor::default())
    }

    #[test]
    fn the_floor_is_found_beside_a_larger_wall_and_a_subject() {
        let subject = |ray: Vec2| if ray.x.abs() < 0.15 { 0.3 } else { 0.0 };
        let floor = floor_of(|ray| (ray.y / 1.2).max(0.125).max(subject(ray)));
        assert!(floor.0.len() == 1 && floor.0[0].abs_diff_eq(Vec3::Y / 1.2, 0.02), "{floor:?}");
        let lowered = floor.seen_from(DAffine3::from_translation(DVec3::Y * -0.7));
        assert!(lowered.0[0].abs_diff_eq(Vec3::Y / 0.5, 0.1), "{lowered:?}");
    }

    #[test]
    fn a_flat_subject_is_no_floor_however_large_or_near_the_wall() {
        for (half_width, nearness) in [(0.15, 0.3), (0.38, 0.3), (0.3, 0.15)] {
            let floor = floor_of(|ray| if ray.x.abs() < half_width { nearness } else { 0.125 });
            assert!(floor.0.is_empty(), "{floor:?}");
        }
    }

    #[test]
    fn a_given_floor_is_met_where_its_points_are() {
        let camera = &Scene { layout: Layout::Row, ..Scene::default() }.cameras()[0];
        let given = hullcut_spec::Floor { up: [0.0, 0.0, 2.0], height: 0.5 };
        let point = camera.camera_from_world.transform_point3(DVec3::new(0.4, 1.0, 0.25));
        let product = Floor::given(Some(given), camera).0[0].dot(point.as_vec3());
        assert!((product - 1.0).abs() < 1e-5, "{product}");
    }
}
