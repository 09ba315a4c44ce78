//! Moving values between windows and sizes of one camera's image.

use glam::Vec2;
use hullcut_scene::{Camera, Mask, Raster, Rect, SUBJECT, signed_distance_px};

/// From the pixels of one window or size of a camera's image to those of another.
#[derive(Clone, Copy, Debug)]
pub struct PixelMap {
    pub scale: Vec2,
    offset: Vec2,
}

impl PixelMap {
    pub fn between(from: &Camera, to: &Camera) -> Self {
        let scale = to.intrinsics.focal_px / from.intrinsics.focal_px;
        let offset = to.intrinsics.principal_px - from.intrinsics.principal_px * scale;
        Self { scale: scale.as_vec2(), offset: offset.as_vec2() }
    }

    #[inline]
    pub fn apply(&self, x: f32, y: f32) -> Vec2 {
        Vec2::new(x, y) * self.scale + self.offset
    }
}

/// A value for each pixel of some window and size of a camera's image.
#[derive(Clone, Debug)]
pub struct Layer {
    pub camera: Camera,
    pub values: Raster<f32>,
}

impl Layer {
    /// A mask as distances to its outline, which interpolate to a smooth outline at any size.
    pub fn of_mask(camera: &Camera, mask: &Mask) -> Self {
        Self { camera: camera.clone(), values: signed_distance_px(mask, 2) }
    }

    /// Where the values are positive, in another window or size of the same camera.
    pub fn mask_in(&self, camera: &Camera) -> Mask {
        self.seen_by(camera, -1.0).map(|&value| SUBJECT * u8::from(value > 0.0))
    }

    /// The box round the positive values, in another window or size of the same camera.
    pub(crate) fn bounds_in(&self, camera: &Camera) -> Option<Rect> {
        let bounds = self.values.bounds_where(|&value| value > 0.0)?;
        let map = PixelMap::between(&self.camera, camera);
        let size = Vec2::new(camera.width as f32, camera.height as f32);
        let corner =
            |x: usize, y: usize| (map.apply(x as f32 - 0.5, y as f32 - 0.5) + 0.5).min(size);
        let (left, top) = corner(bounds.left, bounds.top).as_usizevec2().into();
        let (right, bottom) = corner(bounds.right, bounds.bottom).ceil().as_usizevec2().into();
        (left < right && top < bottom).then_some(Rect { left, top, right, bottom })
    }

    /// The values at the pixels of another window or size of the same camera; `outside` beyond this one.
    pub fn seen_by(&self, camera: &Camera, outside: f32) -> Raster<f32> {
        let map = PixelMap::between(camera, &self.camera);
        // For each new row or column: the old one before it, and how far past that it lies.
        let taps = |count: usize,
                    length: usize,
                    at: &dyn Fn(f32) -> f32|
         -> Vec<Option<(usize, usize, f32)>> {
            let tap = |position: f32| {
                let clamped = position.clamp(0.0, (length - 1) as f32);
                let first = clamped as usize;
                ((position - clamped).abs() <= 0.5)
                    .then(|| (first, (first + 1).min(length - 1), clamped.fract()))
            };
            (0..count).map(|index| tap(at(index as f32))).collect()
        };
        let columns = taps(camera.width, self.values.width(), &|x| map.apply(x, 0.0).x);
        let rows = taps(camera.height, self.values.height(), &|y| map.apply(0.0, y).y);
        let mut seen = Raster::filled(camera.width, camera.height, outside);
        let mut blended = vec![0.0; self.values.width()];
        for (y, row) in rows.into_iter().enumerate() {
            let Some((top, bottom, down)) = row else { continue };
            for (value, (a, b)) in
                blended.iter_mut().zip(self.values.row(top).iter().zip(self.values.row(bottom)))
            {
                *value = a + (b - a) * down;
            }
            for (value, column) in seen.row_mut(y).iter_mut().zip(&columns) {
                if let Some((left, right, across)) = *column {
                    *value = blended[left] + (blended[right] - blended[left]) * across;
                }
            }
        }
        seen
    }
}
