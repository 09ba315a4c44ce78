//! Reducing rasters by whole factors, and reading them between pixels.
//!
//! A pixel of a raster reduced by `factor` covers a `factor` × `factor` block, cut short at the right
//! and bottom edges. [`Camera::reduced`](crate::Camera::reduced) gives the matching camera.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use crate::{Photo, Raster};

impl Photo {
    /// Each block's mean colour.
    pub fn reduced(&self, factor: usize) -> Self {
        if factor == 1 {
            return self.clone();
        }
        dispatch!(Level::new(), simd => mean_of_blocks(simd, self, factor))
    }
}

#[simd]
fn mean_of_blocks<S: Simd>(_: S, photo: &Photo, factor: usize) -> Photo {
    let (width, height) = (photo.width().div_ceil(factor), photo.height().div_ceil(factor));
    let mut reduced = Photo::filled(width, height, [0; 3]);
    let mut column_sums = vec![[0_u32; 3]; photo.width()];
    for y in 0..height {
        let rows = y * factor..((y + 1) * factor).min(photo.height());
        column_sums.fill([0; 3]);
        for row in rows.clone() {
            let sums = column_sums.as_flattened_mut();
            for (sum, &value) in sums.iter_mut().zip(photo.row(row).as_flattened()) {
                *sum += u32::from(value);
            }
        }
        let (means, sums) = (reduced.row_mut(y), &column_sums[..]);
        // The usual factors are spelt out, so that each gets a loop of fixed steps.
        match factor {
            2 => mean_along_row(means, sums, 2, rows.len()),
            3 => mean_along_row(means, sums, 3, rows.len()),
            4 => mean_along_row(means, sums, 4, rows.len()),
            _ => mean_along_row(means, sums, factor, rows.len()),
        }
    }
    reduced
}

#[inline(always)]
fn mean_along_row(means: &mut [[u8; 3]], column_sums: &[[u32; 3]], factor: usize, rows: usize) {
    // Adding 2²³ leaves the rounded value in the low bits; `as` would saturate and not vectorise.
    const ROUNDER: f32 = 8_388_608.0;
    let mean_of = |block: &[[u32; 3]]| {
        let share = 1.0 / (block.len() * rows) as f32;
        let sum = block.iter().fold([0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
        sum.map(|channel| ((channel as f32 * share + 0.5).floor() + ROUNDER).to_bits() as u8)
    };
    let blocks = column_sums.chunks_exact(factor);
    if let (rest @ [_, ..], Some(last)) = (blocks.remainder(), means.last_mut()) {
        *last = mean_of(rest);
    }
    for (mean, block) in means.iter_mut().zip(blocks) {
        *mean = mean_of(block);
    }
}

impl<T: Copy> Raster<T> {
    /// Each block's middle pixel: for depth and labels, where a mean would invent values.
    pub fn subsampled(&self, factor: usize) -> Self {
        let middle = |index: usize, length: usize| (index * factor + factor / 2).min(length - 1);
        Self::from_fn(self.width().div_ceil(factor), self.height().div_ceil(factor), |x, y| {
            self[(middle(x, self.width()), middle(y, self.height()))]
        })
    }

    /// The pixel nearest to (`x`, `y`), if that lies in the raster.
    #[inline]
    pub fn nearest(&self, x: f32, y: f32) -> Option<T> {
        let (x, y) = (x + 0.5, y + 0.5);
        let inside = x >= 0.0 && y >= 0.0 && x < self.width() as f32 && y < self.height() as f32;
        inside.then(|| self[(x as usize, y as usize)])
    }
}

impl Raster<f32> {
    /// Bilinear interpolation; the edge pixels continue outwards.
    #[inline]
    pub fn interpolated(&self, x: f32, y: f32) -> f32 {
        let (last_x, last_y) = (self.width() - 1, self.height() - 1);
        let (x, y) = (x.clamp(0.0, last_x as f32), y.clamp(0.0, last_y as f32));
        let (left, top) = (x as usize, y as usize);
        let (right, bottom) = ((left + 1).min(last_x), (top + 1).min(last_y));
        let blend = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let along = |row| blend(self[(left, row)], self[(right, row)], x - left as f32);
        blend(along(top), along(bottom), y - top as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_cut_short_by_the_edge_keep_their_brightness() {
        let photo = Photo::from_fn(5, 3, |x, _| [x as u8 * 10, 100, 255]);
        let row = [[5, 100, 255], [25, 100, 255], [40, 100, 255]];
        assert_eq!(photo.reduced(2).pixels(), [row, row].concat());
    }

    #[test]
    fn interpolation_is_linear_inside_and_flat_outside() {
        let ramp = Raster::from_fn(4, 3, |x, y| (x + 10 * y) as f32);
        assert_eq!(ramp.interpolated(1.5, 0.25), 4.0);
        assert_eq!(ramp.interpolated(-3.0, 9.0), 20.0);
    }
}
