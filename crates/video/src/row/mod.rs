//! Following objects through a take from a row of cameras, a stereo pair or a single camera, after
//! Zhang and Ngan 2010.
//!
//! Objects are found and followed in one key view at a reduced size. Their masks travel outwards
//! from camera to camera by depth, and each outline is cut once more at full size. The key view
//! draws on nothing but its own past and its depth, so planning need follow no other.

mod assist;
mod backdrop;
mod cast;
mod claim;
mod contrast;
mod cut;
mod depth;
mod equalise;
mod finish;
mod floor;
mod key;
mod layers;
mod marks;
mod mixture;
mod object;
mod opening;
mod parallax;
mod picture;
mod project;
mod rig;
mod saliency;
mod side;
mod steady;
mod still;
mod tracker;

use hullcut_scene::Rect;
pub use rig::is_row;
pub use still::add_stereo_cues;
pub use tracker::RowTracker;

use crate::stored;

/// In reading order. Nested ranges would do, but their `flat_map` is several times slower in loops.
#[inline]
fn pixels_of(window: Rect) -> impl Iterator<Item = (usize, usize)> {
    let (mut x, mut y) = (window.left, window.top);
    (0..window.area()).map(move |_| {
        let pixel = (x, y);
        (x, y) = if x + 1 < window.right { (x + 1, y) } else { (window.left, y + 1) };
        pixel
    })
}

/// About `count` pixels of a window, on an even grid.
fn survey_of(window: Rect, count: usize) -> impl Iterator<Item = (usize, usize)> {
    let step = (window.area() / count).isqrt().max(1);
    let columns = move || window.columns().skip(step / 2).step_by(step);
    window.rows().skip(step / 2).step_by(step).flat_map(move |y| columns().map(move |x| (x, y)))
}
