//! Painting the options' strokes into a view's hints.

use std::ops::Range;

use hullcut_scene::{Hint, Raster, View};
use hullcut_spec::{Failure, FailureKind, Stroke, StrokeLabel};

/// Fails on a stroke for a camera or a frame that the capture does not have.
pub(crate) fn check_strokes(
    strokes: &[Stroke],
    has_camera: impl Fn(&str) -> bool,
    frames: &Range<usize>,
) -> Result<(), Failure> {
    let is_astray =
        |stroke: &&Stroke| !has_camera(&stroke.camera) || !frames.contains(&stroke.frame);
    strokes.iter().find(is_astray).map_or(Ok(()), |stroke| {
        Err(FailureKind::InvalidOptions.because(format!(
            "`strokes` names frame {} of camera {}, which this capture does not have; its frames are {frames:?}",
            stroke.frame, stroke.camera
        )))
    })
}

/// Paints those of `strokes` that are for this full-size view and frame, later ones on top.
pub(crate) fn paint_strokes(view: &mut View, strokes: &[Stroke], frame: usize) {
    let camera = &view.camera;
    for stroke in
        strokes.iter().filter(|stroke| stroke.camera == camera.name && stroke.frame == frame)
    {
        let hints = view
            .hints
            .get_or_insert_with(|| Raster::filled(camera.width, camera.height, Hint::None));
        let hint = match stroke.label {
            StrokeLabel::Subject => Hint::Subject,
            StrokeLabel::Background => Hint::Background,
        };
        let ends = stroke.points.iter().skip(1).chain(stroke.points.last());
        for (&from, &to) in stroke.points.iter().zip(ends) {
            paint_segment(hints, from, to, stroke.radius_px, hint);
        }
    }
}

fn paint_segment(
    hints: &mut Raster<Hint>,
    from: [f32; 2],
    to: [f32; 2],
    radius_px: f32,
    hint: Hint,
) {
    let span = |axis: usize, length: usize| {
        let first = (from[axis].min(to[axis]) - radius_px) as usize;
        first..((from[axis].max(to[axis]) + radius_px + 1.0) as usize).min(length)
    };
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    for y in span(1, hints.height()) {
        for x in span(0, hints.width()) {
            let (px, py) = (x as f32 - from[0], y as f32 - from[1]);
            let along =
                ((px * dx + py * dy) / (dx * dx + dy * dy).max(f32::EPSILON)).clamp(0.0, 1.0);
            if (px - along * dx).powi(2) + (py - along * dy).powi(2) <= radius_px * radius_px {
                hints[(x, y)] = hint;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_paints_a_capsule_clipped_to_the_image() {
        let mut hints = Raster::filled(6, 4, Hint::None);
        paint_segment(&mut hints, [-9.0, 1.0], [3.0, 1.0], 1.0, Hint::Subject);
        let picture: String =
            hints.pixels().iter().map(|&hint| if hint == Hint::None { '.' } else { '#' }).collect();
        assert_eq!(picture, "####..#####.####........");
    }
}
