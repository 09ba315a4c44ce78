//! The common visibility volume (Djelouah et al. 2015, §3.1), found at any scale.
//!
//! The paper wants every camera to see the whole subject. Real rigs crop it and add close-ups, so a
//! point belongs here if most of the wide cameras see it.

use glam::{Affine3A, DAffine3, DMat3, DVec2, DVec3, Vec3};
use hullcut_scene::{Camera, median, quantile};
use hullcut_spec::{Failure, FailureKind, Volume};
use rayon::prelude::*;

use super::{Bounds, Points, Samples, UNSEEN};

/// The share of the wide cameras that must see a point.
const QUORUM: f32 = 0.7;
/// A camera whose field at the subject is under this share of a wide camera's is a close-up.
const CLOSE_UP_FIELD: f64 = 0.5;
/// More cameras than this add nothing to the shape of the volume.
const MOST_FRAMING_CAMERAS: usize = 32;
/// Axes within about 3° of parallel do not meet anywhere definite.
const LEAST_CONVERGENCE: f64 = 1e-3;
/// Parallel cameras are taken to film something this many rig widths away, unless depth says otherwise.
const PARALLEL_RANGE: f64 = 8.0;
/// No subject reaches further towards the cameras than this share of their distance.
const NEAREST_APPROACH: f64 = 0.85;
/// Two cameras' shared volume can be this many times longer than their fields are wide.
const FIELDS_ACROSS: f64 = 2.0;
const SURVEY_SAMPLES: usize = 8_000;

#[derive(Clone, Debug)]
pub struct CommonVolume {
    /// A similarity. The local origin is where the cameras aim, and one unit is their typical field's
    /// radius there.
    pub world_from_local: DAffine3,
    pub bounds: Bounds,
    framing: Vec<Camera>,
    /// How far from the origin the volume may reach, in local units.
    reach: f32,
    /// The user's box, which maps to the unit cube.
    cube_from_local: Option<Affine3A>,
}

impl CommonVolume {
    /// `typical_depth` is the scene's distance, if a sensor gives it; only parallel cameras need it.
    pub fn find(
        cameras: &[&Camera],
        given: Option<&Volume>,
        typical_depth: Option<f64>,
    ) -> Result<Self, Failure> {
        let world_from_cube = given.map(world_from_cube);
        let aim = match world_from_cube {
            Some(cube) => cube.transform_point3(DVec3::splat(0.5)),
            None => aim_of(cameras, typical_depth).ok_or_else(|| no_volume(false))?,
        };
        let distance = |camera: &Camera| camera.centre_in_world().distance(aim);
        let field = |camera: &Camera| {
            let size = DVec2::new(camera.width as f64, camera.height as f64);
            distance(camera) * (size / camera.intrinsics.focal_px).length() / 2.0
        };
        let wide_field = quantile(cameras.iter().map(|camera| field(camera)), 0.75).unwrap_or(0.0);
        let is_wide = |camera: &&Camera| field(camera) >= CLOSE_UP_FIELD * wide_field;
        let wide: Vec<&Camera> = cameras.iter().copied().filter(is_wide).collect();
        let typical = |measure: &dyn Fn(&Camera) -> f64| {
            let value = median(wide.iter().map(|camera| measure(camera)));
            value.filter(|value| value.is_normal()).ok_or_else(|| no_volume(given.is_some()))
        };
        let unit = typical(&field)?;

        let world_from_local =
            DAffine3::from_mat3_translation(cameras[0].axes_in_world() * unit, aim);
        let clearance = NEAREST_APPROACH * typical(&distance)?;
        let reach = (clearance / unit).min(FIELDS_ACROSS) as f32;
        let local_from_cube =
            world_from_cube.map(|cube| (world_from_local.inverse() * cube).as_affine3a());
        let corner = |bits: u8| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit != 0)));
        let bounds = local_from_cube
            .and_then(|cube| Bounds::of((0..8).map(|bits| cube.transform_point3(corner(bits)))))
            .unwrap_or(Bounds { min: Vec3::splat(-reach), max: Vec3::splat(reach) });
        let framing = spread_out(&wide, aim, MOST_FRAMING_CAMERAS, &[]);
        let mut volume = Self {
            world_from_local,
            bounds,
            framing: framing.into_iter().map(|index| wide[index].clone()).collect(),
            reach,
            cube_from_local: local_from_cube.map(|cube| cube.inverse()),
        };
        volume.bounds =
            volume.draw(SURVEY_SAMPLES, 0).bounds().ok_or_else(|| no_volume(given.is_some()))?;
        Ok(volume)
    }

    pub fn aim_in_world(&self) -> DVec3 {
        self.world_from_local.translation
    }

    /// The length of one local unit in the rig's units.
    pub fn unit(&self) -> f32 {
        self.world_from_local.matrix3.x_axis.length() as f32
    }

    /// Whether the user or the calibration gave a box.
    pub fn is_given(&self) -> bool {
        self.cube_from_local.is_some()
    }

    pub(crate) fn local_from_camera(&self, camera: &Camera) -> Affine3A {
        (camera.camera_from_world * self.world_from_local).inverse().as_affine3a()
    }

    /// The share of the wide cameras that see each point.
    pub fn share_seen(&self, points: &Points) -> Vec<f32> {
        let add = |mut sums: Vec<u8>, seen: Vec<u8>| {
            sums.iter_mut().zip(seen).for_each(|(sum, seen)| *sum += seen);
            sums
        };
        let seen_by = |camera| {
            points.pixels(camera).into_iter().map(|pixel| u8::from(pixel != UNSEEN)).collect()
        };
        let counts = self.framing.par_iter().map(seen_by).reduce_with(add).unwrap_or_default();
        counts.into_iter().map(|count| f32::from(count) / self.framing.len() as f32).collect()
    }

    /// Whether a point is inside the given box or, without one, clear of the cameras.
    pub fn allows(&self, point_in_local: Vec3) -> bool {
        match self.cube_from_local {
            Some(cube) => Bounds::UNIT_CUBE.contains(cube.transform_point3(point_in_local)),
            None => point_in_local.length_squared() < self.reach * self.reach,
        }
    }

    pub fn contains(&self, points: &Points) -> Vec<bool> {
        // A given box says where the subject is, so any two cameras that see a point of it will do.
        let quorum = if self.is_given() { 1.5 / self.framing.len() as f32 } else { QUORUM };
        let seen = self.share_seen(points).into_iter().zip(points.in_local());
        seen.map(|(share, point)| share >= quorum.min(1.0) && self.allows(point)).collect()
    }

    pub fn draw(&self, count: usize, seed: u32) -> Samples {
        Samples::draw(self.world_from_local, self.bounds, count, seed, |points| {
            self.contains(points)
        })
    }
}

fn no_volume(box_is_given: bool) -> Failure {
    FailureKind::NoCommonVolume.because(match box_is_given {
        true => "the cameras do not see the given volume; check that it is in the rig's coordinates",
        false => {
            "the cameras have no common volume: no place is in view of most of them. Check that R and t \
             map world to camera with z forward; `hullcut inspect` draws the rig"
        }
    })
}

/// Takes the unit cube to the box.
pub fn world_from_cube(volume: &Volume) -> DAffine3 {
    let axes = volume.axes.as_ref().map_or(DMat3::IDENTITY, DMat3::from_cols_array_2d);
    let (min, max) = (DVec3::from(volume.min), DVec3::from(volume.max));
    DAffine3::from_mat3_translation(axes * DMat3::from_diagonal(max - min), axes * min)
}

/// The point nearest to the rays through the images' centres, or one ahead of parallel cameras.
fn aim_of(cameras: &[&Camera], typical_depth: Option<f64>) -> Option<DVec3> {
    let count = cameras.len() as f64;
    let middle = cameras.iter().map(|camera| camera.centre_in_world()).sum::<DVec3>() / count;
    let rays = cameras.iter().map(|camera| {
        let centre_px = DVec2::new(camera.width as f64 - 1.0, camera.height as f64 - 1.0) / 2.0;
        let direction = camera.axes_in_world() * camera.ray_in_camera(centre_px).normalize();
        (camera.centre_in_world() - middle, direction)
    });
    let (mut normal, mut target, mut heading, mut rig_radius) =
        (DMat3::ZERO, DVec3::ZERO, DVec3::ZERO, 0.0);
    for (origin, direction) in rays {
        let along = DMat3::from_cols(
            direction * direction.x,
            direction * direction.y,
            direction * direction.z,
        );
        let across = (DMat3::IDENTITY - along) * (1.0 / count);
        (normal, target) = (normal + across, target + across * origin);
        heading += direction / count;
        rig_radius = origin.length().max(rig_radius);
    }
    let crossing =
        (normal.determinant() > LEAST_CONVERGENCE).then(|| middle + normal.inverse() * target);
    let range = typical_depth.unwrap_or(PARALLEL_RANGE * 2.0 * rig_radius);
    let ahead = (heading.length() > 0.95).then(|| middle + heading * range);
    let is_ahead_of_most = |aim: &DVec3| {
        let faces = |camera: &&&Camera| camera.camera_from_world.transform_point3(*aim).z > 0.0;
        2 * cameras.iter().filter(faces).count() > cameras.len()
    };
    crossing.into_iter().chain(ahead).find(is_ahead_of_most)
}

/// The indices of up to `count` cameras whose outlines of a subject at `aim` differ most, starting
/// from those already `chosen`. Opposite cameras show nearly the same outline.
pub fn spread_out(cameras: &[&Camera], aim: DVec3, count: usize, chosen: &[usize]) -> Vec<usize> {
    /// Facing cameras are a little less alike than neighbours, since their backgrounds differ.
    const OPPOSITE_LIKENESS: f64 = 0.9;
    let direction = |index: usize| (aim - cameras[index].centre_in_world()).normalize_or_zero();
    let directions: Vec<DVec3> = (0..cameras.len()).map(direction).collect();
    let mut likeness = vec![f64::MIN; cameras.len()];
    let mut order = Vec::new();
    while order.len() < count.max(chosen.len()).min(cameras.len()) {
        // Rounding keeps the ties of a symmetric rig from being settled by the last bit.
        let least_alike =
            || (0..cameras.len()).min_by_key(|&index| (likeness[index] * 1e4).round() as i64);
        let Some(next) = chosen.get(order.len()).copied().or_else(least_alike) else { break };
        for (likeness, direction) in likeness.iter_mut().zip(&directions) {
            let cosine = direction.dot(directions[next]);
            *likeness = likeness.max(cosine.max(-cosine * OPPOSITE_LIKENESS));
        }
        likeness[next] = f64::MAX;
        order.push(next);
    }
    order
}
