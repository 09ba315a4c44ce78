//! 3D points stored by columns, and their projection.
//!
//! Points live in the common volume's own frame, which follows the cameras. Single precision is then
//! enough for any rig, and moving, turning or scaling the world changes nothing.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{DAffine3, DVec3, Vec2, Vec3};
use hullcut_scene::{Camera, Lens};

/// The pixel index of a point that a camera does not see.
pub const UNSEEN: u32 = u32::MAX;
/// Points are projected in batches that stay in the first-level cache.
const BATCH: usize = 1024;

#[derive(Clone, Debug)]
pub struct Points {
    world_from_local: DAffine3,
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
}

/// Where points land in one camera. `x` is NaN behind the camera and beyond its lens.
#[derive(Clone, Debug, Default)]
pub struct Projected {
    pub x: Vec<f32>,
    pub y: Vec<f32>,
    /// Along the camera's z axis, in the rig's units.
    pub depth: Vec<f32>,
}

impl Points {
    pub fn new(world_from_local: DAffine3, in_local: impl IntoIterator<Item = Vec3>) -> Self {
        let (x, y, z) = in_local.into_iter().map(|point| (point.x, point.y, point.z)).collect();
        Self { world_from_local, x, y, z }
    }

    pub(crate) fn joined(world_from_local: DAffine3, parts: &[Self]) -> Self {
        let column = |of: fn(&Self) -> &[f32]| parts.iter().map(of).collect::<Vec<_>>().concat();
        let (x, y, z) = (column(|part| &part.x), column(|part| &part.y), column(|part| &part.z));
        Self { world_from_local, x, y, z }
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
    }

    pub fn world_from_local(&self) -> DAffine3 {
        self.world_from_local
    }

    pub fn in_local(&self) -> impl Iterator<Item = Vec3> + Clone {
        self.x.iter().zip(&self.y).zip(&self.z).map(|((&x, &y), &z)| Vec3::new(x, y, z))
    }

    pub fn in_world(&self) -> impl Iterator<Item = DVec3> {
        self.in_local().map(|point| self.world_from_local.transform_point3(point.as_dvec3()))
    }

    /// The mean of a few hundred of the points.
    pub(crate) fn rough_middle(&self) -> Vec3 {
        let some = (0..self.len()).step_by(self.len() / 256 + 1);
        let count = some.len().max(1) as f32;
        some.map(|index| Vec3::new(self.x[index], self.y[index], self.z[index])).sum::<Vec3>()
            / count
    }

    /// The points whose index passes `keep`.
    pub(crate) fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        let mut kept = vec![0; self.len()];
        let mut count = 0;
        // Without a branch, which would be mispredicted all along a surface.
        for index in 0..self.len() {
            kept[count] = index as u32;
            count += usize::from(keep(index));
        }
        let column =
            |values: &[f32]| kept[..count].iter().map(|&index| values[index as usize]).collect();
        Self {
            world_from_local: self.world_from_local,
            x: column(&self.x),
            y: column(&self.y),
            z: column(&self.z),
        }
    }

    pub fn project(&self, camera: &Camera) -> Projected {
        let mut projected = Projected::default();
        dispatch!(Level::new(), simd => project(simd, self, 0..self.len(), camera, &mut projected));
        projected
    }

    /// The index of the pixel that shows each point, or [`UNSEEN`].
    pub fn pixels(&self, camera: &Camera) -> Vec<u32> {
        self.pixels_at(Level::new(), camera)
    }

    fn pixels_at(&self, level: Level, camera: &Camera) -> Vec<u32> {
        let mut pixels = vec![0; self.len()];
        let mut projected = Projected::default();
        for (start, pixels) in (0..).step_by(BATCH).zip(pixels.chunks_mut(BATCH)) {
            dispatch!(level, simd => {
                project(simd, self, start..start + pixels.len(), camera, &mut projected);
                index_pixels(simd, &projected, camera.size(), pixels);
            });
        }
        pixels
    }
}

#[simd]
fn project<S: Simd>(
    _: S,
    points: &Points,
    range: std::ops::Range<usize>,
    camera: &Camera,
    projected: &mut Projected,
) {
    let camera_from_local = camera.camera_from_world * points.world_from_local;
    let m = camera_from_local.to_cols_array().map(|value| value as f32);
    let fold_squared = camera.fold_radius().powi(2) as f32;
    let Projected { x: us, y: vs, depth: depths } = projected;
    for column in [&mut *us, &mut *vs, &mut *depths] {
        column.resize(range.len(), 0.0);
    }
    let sources =
        points.x[range.clone()].iter().zip(&points.y[range.clone()]).zip(&points.z[range]);
    let targets = us.iter_mut().zip(vs.iter_mut()).zip(depths.iter_mut());
    for (((u, v), depth), ((x, y), z)) in targets.zip(sources) {
        let row = |r: usize| m[r] * x + m[3 + r] * y + m[6 + r] * z + m[9 + r];
        *depth = row(2);
        let nearness = 1.0 / *depth;
        let ideal = (row(0) * nearness, row(1) * nearness);
        let in_view = (*depth > 0.0) & (ideal.0 * ideal.0 + ideal.1 * ideal.1 < fold_squared);
        (*u, *v) = (if in_view { ideal.0 } else { f32::NAN }, ideal.1);
    }
    let lens = *camera.lens();
    if lens != Lens::Pinhole {
        for (u, v) in us.iter_mut().zip(vs.iter_mut()) {
            (*u, *v) = lens.distort(Vec2::new(*u, *v).as_dvec2()).as_vec2().into();
        }
    }
    let k = camera.intrinsics;
    let (focal, principal, skew) =
        (k.focal_px.as_vec2(), k.principal_px.as_vec2(), k.skew_px as f32);
    for (u, v) in us.iter_mut().zip(vs.iter_mut()) {
        (*u, *v) = (*u * focal.x + *v * skew + principal.x, *v * focal.y + principal.y);
    }
}

#[simd]
fn index_pixels<S: Simd>(_: S, projected: &Projected, size: (usize, usize), pixels: &mut [u32]) {
    // Adding 1.5·2²³ leaves the rounded value in the low bits; `as` would saturate and not vectorise.
    const ROUNDER: f32 = 12_582_912.0;
    let round = |value: f32| (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    let (width, height) = (size.0 as u32, size.1 as u32);
    for (pixel, (&x, &y)) in pixels.iter_mut().zip(projected.x.iter().zip(&projected.y)) {
        let (x, y) = (round(x), round(y));
        *pixel =
            if (x < width) & (y < height) { y.wrapping_mul(width).wrapping_add(x) } else { UNSEEN };
    }
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, DVec2};
    use hullcut_scene::Intrinsics;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn vector_and_scalar_projections_agree() {
        let k = Intrinsics {
            focal_px: DVec2::new(90.0, 95.0),
            principal_px: DVec2::new(70.0, 40.0),
            skew_px: 4.0,
        };
        let lens = Lens::from_opencv([-0.2, 0.0, 1e-3, 2e-3, 0.0, 0.0, 0.0, 0.0]);
        let turn = DQuat::from_rotation_y(0.4);
        let camera_from_world = DAffine3::from_rotation_translation(turn, DVec3::Z * 2.0);
        let camera = Camera::new("a", (128, 96), k, lens, camera_from_world).unwrap();
        let mut random = rand_pcg::Pcg32::seed_from_u64(3);
        let cloud = (0..3001).map(|_| Vec3::from(random.random::<[f32; 3]>()) - 0.5);
        let points = Points::new(DAffine3::from_scale(DVec3::splat(6.0)), cloud);

        let scalar = points.in_world().map(|point| match camera.project(point) {
            Some(pixel) if pixel.min_element() >= -0.5 && pixel.x < 127.5 && pixel.y < 95.5 => {
                pixel.y.round() as u32 * 128 + pixel.x.round() as u32
            }
            _ => UNSEEN,
        });
        let scalar: Vec<u32> = scalar.collect();
        assert!(scalar.contains(&UNSEEN) && scalar.iter().filter(|&&p| p != UNSEEN).count() > 300);
        for level in [Level::new(), Level::baseline()] {
            assert_eq!(points.pixels_at(level, &camera), scalar);
        }
    }
}
