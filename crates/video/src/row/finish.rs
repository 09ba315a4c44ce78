//! From tracked labels to the full photo: the outline is cut again among its own pixels.

use glam::{Vec3, Vec4};
use hullcut_engine::cut::{Band, Contrast};
use hullcut_scene::{Hint, Mask, Photo, Raster, Rect, Rgb, View};
use hullcut_spec::Options;

use super::marks::leaning;
use super::pixels_of;
use super::steady::Hold;

/// Each side's colour is a mean of the tracked pixels nearby, with these weights along each axis.
const FALL_OFF: [f32; 3] = [1.0, 0.7, 0.35];
/// Tracked pixels on the outline are blends, and count this much beside a pure one.
const BLENDED_WEIGHT: f32 = 0.1;
/// Squared 8-bit levels, over the three channels.
const NOISE: f32 = 60.0;
const MOST_COLOUR_LOG_ODDS: f32 = 4.0;
/// What the tracked outline counts, one tracked pixel away from it.
const TRACKED_LOG_ODDS: f32 = 2.0;
const SMOOTHNESS: f32 = 2.0;
/// Outweighs all else at a pixel.
const GIVEN_LOG_ODDS: f32 = 50.0;

/// One view's result at the tracking size.
pub(super) struct Tracked<'a> {
    pub(super) labels: &'a Mask,
    /// How well the labels match those that were predicted.
    pub(super) agreement: f32,
    pub(super) hold: Hold,
}

/// `tracked` and `reduced` have `factor` times fewer pixels each way than `view`. `last` is what this
/// returned for the last frame.
pub(super) fn full_size(
    tracked: &Tracked,
    reduced: &View,
    factor: usize,
    (view, last): (&View, Option<&Mask>),
    options: &Options,
) -> Mask {
    let (tracked, hold) = (tracked.labels, &tracked.hold.0);
    let (width, height) = view.camera.size();
    let mut labels = Mask::filled(width, height, 0);
    let bounds = tracked.bounds_where(|&label| label != 0);
    let (Some(bounds), Some(photo), Some(reduced_photo)) = (bounds, &view.photo, &reduced.photo)
    else {
        return labels;
    };

    let bounds = bounds.grown(1, tracked.bounds());
    let columns_of = |x: usize| x * factor..((x + 1) * factor).min(width);
    let rows_of = |y: usize| y * factor..((y + 1) * factor).min(height);
    let on_outline = outline(tracked);

    let (mut band, mut log_odds, mut ids) = (Band::default(), Vec::new(), Vec::new());
    for cell_y in bounds.rows() {
        let cells: Vec<_> = (bounds.columns().filter(|&x| on_outline[(x, cell_y)]))
            .map(|x| (x, Sides::round((x, cell_y), tracked, &on_outline, reduced_photo)))
            .collect();
        for y in rows_of(cell_y) {
            for x in bounds.columns() {
                labels.row_mut(y)[columns_of(x)].fill(tracked[(x, cell_y)]);
            }
            for run in cells.chunk_by(|a, b| a.0 + 1 == b.0) {
                band.push(y, columns_of(run[0].0).start..columns_of(run[run.len() - 1].0).end);
            }
            for (cell_x, sides) in &cells {
                for x in columns_of(*cell_x) {
                    let (id, coverage) = blend(tracked, (x, y), factor);
                    let seen =
                        sides.log_odds(photo[(x, y)]) + TRACKED_LOG_ODDS * (2.0 * coverage - 1.0);
                    let held = last.map_or(0.0, |last| {
                        hold[(*cell_x, cell_y)] * if last[(x, y)] == 0 { -1.0 } else { 1.0 }
                    });
                    log_odds.push(seen + held + GIVEN_LOG_ODDS * given(view, (x, y), options));
                    ids.push(if id == 0 { sides.id } else { id });
                }
            }
        }
    }
    let contrast = Contrast::new(photo, &band);
    band.cut(&mut labels, &log_odds, |a, b| SMOOTHNESS * contrast.share(a, b));
    for (pixel, id) in band.pixels().zip(ids) {
        labels[pixel] = if labels[pixel] == 0 { 0 } else { id };
    }
    labels
}

/// What the user says of a pixel, from -1 to 1 for a prior and twice that for a stroke.
fn given(view: &View, pixel: (usize, usize), options: &Options) -> f32 {
    match (view.hints.as_ref().map(|hints| hints[pixel]), &view.prior) {
        (Some(Hint::Subject), _) => 2.0,
        (Some(Hint::Background), _) => -2.0,
        (_, Some(prior)) => leaning(prior[pixel], options),
        _ => 0.0,
    }
}

/// The pixels with a neighbour of another label.
fn outline(labels: &Mask) -> Raster<bool> {
    let (width, height) = labels.size();
    let mut on_outline = labels.map(|_| false);
    for y in 0..height {
        for other in [y.saturating_sub(1), y, (y + 1).min(height - 1)] {
            for (own_start, other_start) in
                [(0, 0), (0, 1), (1, 0)].into_iter().filter(|_| width > 1)
            {
                let pairs =
                    labels.row(y)[own_start..].iter().zip(&labels.row(other)[other_start..]);
                for (differs, (a, b)) in on_outline.row_mut(y)[own_start..].iter_mut().zip(pairs) {
                    *differs |= a != b;
                }
            }
        }
    }
    on_outline
}

/// The object with the most weight among the four tracked pixels round a full-size one, and the
/// weight of all objects.
fn blend(tracked: &Mask, (x, y): (usize, usize), factor: usize) -> (u8, f32) {
    let split = |at: usize, length: usize| {
        let place = ((at as f32 + 0.5) / factor as f32 - 0.5).max(0.0);
        let first = place as u32 as usize;
        [(first, 1.0 + first as f32 - place), ((first + 1).min(length - 1), place - first as f32)]
    };
    let ([left, right], [top, bottom]) = (split(x, tracked.width()), split(y, tracked.height()));
    let corners = [(left, top), (right, top), (left, bottom), (right, bottom)].map(
        |((x, along), (y, down))| {
            (tracked[(x, y)], if tracked[(x, y)] == 0 { 0.0 } else { along * down })
        },
    );
    let weight_of = |id: u8| {
        corners.iter().map(|&(other, weight)| if other == id { weight } else { 0.0 }).sum::<f32>()
    };
    let heaviest = corners
        .iter()
        .map(|&(id, _)| id)
        .reduce(|a, b| if a == b || weight_of(a) >= weight_of(b) { a } else { b });
    (heaviest.unwrap_or(0), corners.iter().map(|(_, weight)| weight).sum())
}

/// The colours on either side of one stretch of outline.
struct Sides {
    /// An object that is there.
    id: u8,
    midway: Vec3,
    /// Towards the object's colour, scaled to give log-odds.
    axis: Vec3,
}

impl Sides {
    fn round(
        (x, y): (usize, usize),
        tracked: &Mask,
        on_outline: &Raster<bool>,
        reduced: &Photo,
    ) -> Self {
        let (mut sums, mut squares) = ([Vec4::ZERO; 2], [Vec4::ZERO; 2]);
        let around = Rect::of_pixel(x, y).grown(FALL_OFF.len() - 1, tracked.bounds());
        for row in around.rows() {
            let (labels, colours) =
                (&tracked.row(row)[around.columns()], &reduced.row(row)[around.columns()]);
            let pixels = labels.iter().zip(colours).zip(&on_outline.row(row)[around.columns()]);
            for (column, ((&label, &colour), &is_blended)) in around.columns().zip(pixels) {
                let nearness = FALL_OFF[row.abs_diff(y)] * FALL_OFF[column.abs_diff(x)];
                let weight = nearness * [1.0, BLENDED_WEIGHT][usize::from(is_blended)];
                let (colour, on_object) =
                    (levels(colour).extend(1.0), f32::from(label.min(1)) * weight);
                for (side, weight) in [weight - on_object, on_object].into_iter().enumerate() {
                    sums[side] += colour * weight;
                    squares[side] += colour * colour * weight;
                }
            }
        }
        let squares = squares.map(|squares| squares.truncate().element_sum());
        let beside = pixels_of(Rect::of_pixel(x, y).grown(1, tracked.bounds()));
        let id = beside.fold(0, |id, pixel| tracked[pixel].max(id));
        if sums[0].w == 0.0 || sums[1].w == 0.0 {
            return Self { id, midway: Vec3::ZERO, axis: Vec3::ZERO };
        }
        let [background, object] = sums.map(|sum| sum.truncate() / sum.w);
        let spread = squares[0] / sums[0].w - background.length_squared() + squares[1] / sums[1].w
            - object.length_squared();
        Self {
            id,
            midway: 0.5 * (background + object),
            axis: (object - background) / (0.5 * spread + NOISE),
        }
    }

    fn log_odds(&self, colour: Rgb) -> f32 {
        self.axis
            .dot(levels(colour) - self.midway)
            .clamp(-MOST_COLOUR_LOG_ODDS, MOST_COLOUR_LOG_ODDS)
    }
}

fn levels(colour: Rgb) -> Vec3 {
    Vec3::from(colour.map(f32::from))
}
