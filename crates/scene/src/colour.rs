//! Comparing 8-bit colours.

use crate::Rgb;

#[inline]
pub fn squared_distance(a: Rgb, b: Rgb) -> u32 {
    (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum()
}
