//! A grid of pixels in memory, stored row by row.

use std::ops::{Index, IndexMut};

use crate::Rect;

/// An sRGB colour.
pub type Rgb = [u8; 3];
pub type Photo = Raster<Rgb>;
/// [`SUBJECT`] on the subject and 0 elsewhere. Label images share the type and hold object ids.
pub type Mask = Raster<u8>;
/// Depth along the camera's z axis in the rig's units; 0 means no reading.
pub type DepthMap = Raster<f32>;

/// A mask's value on the subject.
pub const SUBJECT: u8 = 255;

#[derive(Clone, Debug, PartialEq)]
pub struct Raster<T> {
    width: usize,
    height: usize,
    pixels: Vec<T>,
}

impl<T> Raster<T> {
    /// # Panics
    /// If there are not exactly `width * height` pixels.
    pub fn from_pixels(width: usize, height: usize, pixels: Vec<T>) -> Self {
        assert_eq!(pixels.len(), width * height, "pixel count for {width}x{height}");
        Self { width, height, pixels }
    }

    pub fn from_fn(width: usize, height: usize, mut at: impl FnMut(usize, usize) -> T) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            pixels.extend((0..width).map(|x| at(x, y)));
        }
        Self { width, height, pixels }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    #[inline]
    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size(self.width, self.height)
    }

    #[inline]
    pub fn pixels(&self) -> &[T] {
        &self.pixels
    }

    #[inline]
    pub fn pixels_mut(&mut self) -> &mut [T] {
        &mut self.pixels
    }

    pub fn into_pixels(self) -> Vec<T> {
        self.pixels
    }

    #[inline]
    pub fn row(&self, y: usize) -> &[T] {
        &self.pixels[y * self.width..][..self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.pixels[y * self.width..][..self.width]
    }

    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Raster<U> {
        Raster::from_pixels(self.width, self.height, self.pixels.iter().map(convert).collect())
    }

    /// # Panics
    /// If the sizes differ.
    pub fn zip_map<U, V>(&self, other: &Raster<U>, mut join: impl FnMut(&T, &U) -> V) -> Raster<V> {
        assert_eq!(self.size(), other.size());
        let pixels = self.pixels.iter().zip(&other.pixels).map(|(a, b)| join(a, b));
        Raster::from_pixels(self.width, self.height, pixels.collect())
    }

    /// The smallest rectangle round the pixels that pass `test`.
    pub fn bounds_where(&self, test: impl Fn(&T) -> bool) -> Option<Rect> {
        let row_bounds = |y| {
            let left = self.row(y).iter().position(&test)?;
            let right = self.row(y).iter().rposition(&test)? + 1;
            Some(Rect { left, top: y, right, bottom: y + 1 })
        };
        (0..self.height).filter_map(row_bounds).reduce(Rect::union)
    }
}

impl<T: Clone> Raster<T> {
    pub fn filled(width: usize, height: usize, value: T) -> Self {
        Self { width, height, pixels: vec![value; width * height] }
    }

    pub fn cropped(&self, window: Rect) -> Self {
        let mut pixels = Vec::with_capacity(window.area());
        for y in window.rows() {
            pixels.extend_from_slice(&self.row(y)[window.columns()]);
        }
        Self::from_pixels(window.width(), window.height(), pixels)
    }

    /// Copies `patch` in, with its first pixel at (`left`, `top`).
    pub fn paste(&mut self, patch: &Self, left: usize, top: usize) {
        for y in 0..patch.height {
            self.row_mut(top + y)[left..][..patch.width].clone_from_slice(patch.row(y));
        }
    }
}

impl Mask {
    /// The number of pixels that are not background.
    pub fn area_px(&self) -> usize {
        // Counting in bytes, a chunk at a time, vectorises.
        let count = |chunk: &[u8]| chunk.iter().map(|&value| u8::from(value != 0)).sum::<u8>();
        self.pixels.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
    }

    /// [`SUBJECT`] wherever there is any object's id.
    pub fn without_ids(&self) -> Self {
        self.map(|&id| if id == 0 { 0 } else { SUBJECT })
    }

    /// Intersection over union of the pixels that are not background; 1 if both are empty.
    pub fn iou(&self, other: &Self) -> f32 {
        let either = self.zip_map(other, |a, b| a | b).area_px();
        let both = self.area_px() + other.area_px() - either;
        if either == 0 { 1.0 } else { both as f32 / either as f32 }
    }
}

/// Indexed by `(x, y)`.
impl<T> Index<(usize, usize)> for Raster<T> {
    type Output = T;

    #[inline]
    fn index(&self, (x, y): (usize, usize)) -> &T {
        &self.pixels[y * self.width + x]
    }
}

impl<T> IndexMut<(usize, usize)> for Raster<T> {
    #[inline]
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        &mut self.pixels[y * self.width + x]
    }
}
