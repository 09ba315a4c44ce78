//! Rectangles of whole pixels.

use std::ops::Range;

/// The pixels with `left <= x < right` and `top <= y < bottom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Rect {
    pub fn of_size(width: usize, height: usize) -> Self {
        Self { left: 0, top: 0, right: width, bottom: height }
    }

    pub fn of_pixel(x: usize, y: usize) -> Self {
        Self { left: x, top: y, right: x + 1, bottom: y + 1 }
    }

    pub fn width(&self) -> usize {
        self.right - self.left
    }

    pub fn height(&self) -> usize {
        self.bottom - self.top
    }

    pub fn area(&self) -> usize {
        self.width() * self.height()
    }

    /// The whole factor of reduction that comes nearest to leaving `area_px`.
    pub fn reduction_to(&self, area_px: usize) -> usize {
        (self.area() as f32 / area_px as f32).sqrt().round().max(1.0) as usize
    }

    pub fn columns(&self) -> Range<usize> {
        self.left..self.right
    }

    pub fn rows(&self) -> Range<usize> {
        self.top..self.bottom
    }

    pub fn contains(&self, x: usize, y: usize) -> bool {
        self.columns().contains(&x) && self.rows().contains(&y)
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Narrowed on every side by a share, below a half, of its width or height.
    pub fn inset(self, share: f32) -> Self {
        let [across, down] =
            [self.width(), self.height()].map(|side| (share * side as f32) as usize);
        Self {
            left: self.left + across,
            top: self.top + down,
            right: self.right - across,
            bottom: self.bottom - down,
        }
    }

    /// Widened by `margin_px` on every side, as far as `bounds` allows.
    pub fn grown(self, margin_px: usize, bounds: Self) -> Self {
        Self {
            left: self.left.saturating_sub(margin_px).max(bounds.left),
            top: self.top.saturating_sub(margin_px).max(bounds.top),
            right: (self.right + margin_px).min(bounds.right),
            bottom: (self.bottom + margin_px).min(bounds.bottom),
        }
    }
}
