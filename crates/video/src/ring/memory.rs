//! What a view's last frame says of this one: by pixels that have not changed, and by motion.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use hullcut_matching::grey_of;
use hullcut_scene::{Mask, Photo, Raster, Rect, box_blur};

use crate::Motion;
use crate::band::pull_of_prediction;

/// A pixel that has changed by this many times the noise since the last frame has moved.
const MOVED_NOISES: f32 = 4.5;

pub(super) struct Memory {
    photo: Photo,
    labels: Mask,
    /// The photo and the labels at a glance's size, unless motion is left out.
    glance: Option<(Photo, Mask)>,
}

/// A window of the last glance's labels, carried into this one.
pub(super) struct Prediction {
    labels: Mask,
    motion: Motion,
}

impl Memory {
    pub(super) fn new(photo: Photo, labels: Mask, glance: Option<(Photo, Mask)>) -> Self {
        Self { photo, labels, glance }
    }

    /// Log-odds of 1 for a pixel's last label if it looks as it did, fading to 0 as it changes. Masks
    /// then follow motion and not noise.
    pub(super) fn steadiness(&self, seen: &Photo, window: Rect, noise: f32) -> Raster<f32> {
        dispatch!(Level::new(), simd => steadiness(simd, self, seen, window, noise))
    }

    /// Motion is dear, so it is found only in the windows that have a use for it.
    pub(super) fn predict(&self, glance: &Photo, window: Rect) -> Option<Prediction> {
        let (before, labels) = self.glance.as_ref()?;
        let [now, before] = [glance, before].map(|photo| grey_of(&photo.cropped(window)));
        let motion = Motion::between(&now, &before, None);
        Some(Prediction { labels: motion.flow.carry(&labels.cropped(window)), motion })
    }
}

impl Prediction {
    /// The log-odds that each pixel belongs to one of the objects whose ids pass `test`.
    pub(super) fn pull(&self, test: impl Fn(u8) -> bool) -> Raster<f32> {
        let chosen = self.labels.map(|&id| u8::from(id != 0 && test(id)));
        pull_of_prediction(&chosen, 1, chosen.bounds(), Some(&self.motion))
    }
}

#[simd]
fn steadiness<S: Simd>(
    _: S,
    memory: &Memory,
    seen: &Photo,
    window: Rect,
    noise: f32,
) -> Raster<f32> {
    let mut changes = Raster::filled(window.width(), window.height(), 0.0);
    for (row, y) in window.rows().enumerate() {
        let pairs = seen.row(row).iter().zip(&memory.photo.row(y)[window.columns()]);
        for (change, (now, before)) in changes.row_mut(row).iter_mut().zip(pairs) {
            *change = f32::from(now[1].abs_diff(before[1]));
        }
    }
    let (mut values, scale) = (box_blur(&changes, 1), 1.0 / (MOVED_NOISES * noise));
    for (row, y) in window.rows().enumerate() {
        for (value, &label) in
            values.row_mut(row).iter_mut().zip(&memory.labels.row(y)[window.columns()])
        {
            let sameness = (1.5 * (1.0 - *value * scale)).clamp(0.0, 1.0);
            *value = if label == 0 { -sameness } else { sameness };
        }
    }
    values
}
