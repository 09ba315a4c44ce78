//! The ray of every pixel.

use glam::{DVec2, Vec2};
use hullcut_scene::{Camera, Raster};

/// Undistorting is iterative, and smooth enough to interpolate over this many pixels.
const KNOT_SPACING_PX: usize = 8;

/// Each pixel's x and y at z = 1, in the camera's frame.
pub(crate) fn ray_field(camera: &Camera) -> Raster<Vec2> {
    let knots_along = |length: usize| length / KNOT_SPACING_PX + 2;
    let knots = Raster::from_fn(knots_along(camera.width), knots_along(camera.height), |x, y| {
        let pixel = DVec2::new(x as f64, y as f64) * KNOT_SPACING_PX as f64;
        camera.ray_in_camera(pixel).truncate().as_vec2()
    });
    let split =
        |at: usize| (at / KNOT_SPACING_PX, (at % KNOT_SPACING_PX) as f32 / KNOT_SPACING_PX as f32);
    Raster::from_fn(camera.width, camera.height, |x, y| {
        let ((left, right), (top, down)) = (split(x), split(y));
        let along = |row| knots[(left, row)].lerp(knots[(left + 1, row)], right);
        along(top).lerp(along(top + 1), down)
    })
}
