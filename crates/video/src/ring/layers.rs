//! Sharing a view's mask out among the bodies, from the nearest to the furthest.

use hullcut_engine::cut::{Band, Contrast};
use hullcut_scene::{Mask, Raster, Rect, Rgb, SUBJECT, View, signed_distance_px};

use super::backdrop::Backdrop;
use super::bodies::Body;
use super::colours::SubjectColours;
use super::memory::Prediction;
use super::silhouettes::{BodySet, Silhouettes};
use super::window::Window;

// Lengths are in pixels of a glance.
/// A body's claim is measured this far from its silhouette.
const CONTEST_PX: usize = 5;
/// A hull's silhouette is about this much wider than the body's.
const HULL_EXCESS_PX: f32 = 1.2;
/// Beyond where bodies overlap, the border between them may move by this much.
const OPEN_PX: f32 = 3.0;
/// Colour can just outweigh the deepest claim.
const MOST_COLOUR_LOG_ODDS: f32 = 2.5;
const LOG_ODDS_PER_PX: f32 = 0.25;
/// Who held a pixel in the last frame counts by this share, so that a mistake does not last.
const PREDICTION_SHARE: f32 = 0.25;
/// The price of a pixel's length of border through flat colour.
const SMOOTHNESS: f32 = 4.0;

pub(super) struct Layers<'a> {
    pub(super) view: &'a View,
    pub(super) backdrop: &'a Backdrop,
    pub(super) bodies: &'a [Body],
    /// One for each body, if there are several.
    pub(super) colours: &'a [SubjectColours],
    pub(super) silhouettes: &'a Silhouettes,
    /// For a window of the glance.
    pub(super) predict: &'a dyn Fn(Rect) -> Option<Prediction>,
}

impl Layers<'_> {
    /// Each pixel's id, which is 0 on a bystander.
    pub(super) fn label(&self, mut mask: Mask) -> Mask {
        let Self { view, backdrop, bodies, silhouettes, .. } = *self;
        let nearest = nearest_bodies(silhouettes, &mask.subsampled(backdrop.reduction));
        let mut order: Vec<usize> = (0..bodies.len()).collect();
        order.sort_by(|&a, &b| silhouettes.depths[a].total_cmp(&silhouettes.depths[b]));
        let mut labels = Mask::filled(mask.width(), mask.height(), 0);
        let mut behind: BodySet = order.iter().map(|body| 1 << body).sum();
        for body in order {
            behind &= !(1 << body);
            let Some(small) = nearest.bounds_where(|set| set >> body & 1 == 1) else { continue };
            let window =
                Window::new(small.grown(CONTEST_PX, nearest.bounds()), backdrop, &view.camera);
            let (sets, full) = (nearest.cropped(window.small), window.full);
            let mut won = mask.cropped(full);
            if sets.pixels().iter().any(|set| set & behind != 0) {
                won = self.contest(body, behind, &sets, &window, &won);
            }
            for y in full.rows() {
                let pixels = labels.row_mut(y)[full.columns()]
                    .iter_mut()
                    .zip(&mut mask.row_mut(y)[full.columns()]);
                for ((label, left), &won) in pixels.zip(won.row(y - full.top)) {
                    *label |= won & bodies[body].id;
                    *left &= !won;
                }
            }
        }
        // What is left touches no body, so only a correction can have put it there.
        let first = bodies.iter().map(|body| body.id).find(|&id| id != 0).unwrap_or(0);
        labels
            .pixels_mut()
            .iter_mut()
            .zip(mask.pixels())
            .for_each(|(label, left)| *label |= left & first);
        labels
    }

    /// The pixels of `left` that `body` wins from those behind it: by its claim and, since the part of it
    /// that seems to be in front may be a phantom, by colour and motion where they overlap.
    fn contest(
        &self,
        body: usize,
        behind: BodySet,
        sets: &Raster<BodySet>,
        window: &Window,
        left: &Mask,
    ) -> Mask {
        let front = self.silhouettes.front.cropped(window.small).map(|front| front.body);
        let claim = window.enlarged(claim(body, behind, sets, &front));
        let met = sets.map(|set| if set >> body & 1 == 1 { set & behind } else { 0 });
        let overlap = window.enlarged(met.map(|&set| f32::from(set != 0)));
        let met = met.pixels().iter().fold(0, |all, set| all | set);
        let rivals: Vec<_> = (0..self.bodies.len()).filter(|rival| met >> rival & 1 == 1).collect();

        let mut won = claim.map(|&claim| SUBJECT * u8::from(claim > HULL_EXCESS_PX));
        let is_open = claim.zip_map(&overlap, |claim, &overlap| {
            overlap > 0.5 || (claim - HULL_EXCESS_PX).abs() < OPEN_PX
        });
        let band =
            Band::of(&is_open.zip_map(left, |&is_open, &left| is_open && left != 0), |&is_open| {
                is_open
            });
        let photo = self.view.photo.as_ref().expect("only photos are cut").cropped(window.full);
        let by_colour = |colour: Rgb| {
            let likeliest_rival =
                rivals.iter().map(|&rival| self.colours[rival].at(colour)).reduce(f32::max);
            likeliest_rival.map_or(0.0, |rival| {
                (self.colours[body].at(colour) / rival)
                    .ln()
                    .clamp(-MOST_COLOUR_LOG_ODDS, MOST_COLOUR_LOG_ODDS)
            })
        };
        let by_motion = self.lead_by_motion(body, &rivals, window);
        let log_odds = band.pixels().map(|pixel| {
            LOG_ODDS_PER_PX * (claim[pixel] - HULL_EXCESS_PX)
                + by_colour(photo[pixel])
                + by_motion.as_ref().map_or(0.0, |lead| lead[pixel])
        });
        let contrast = Contrast::new(&photo, &band);
        band.cut(&mut won, &log_odds.collect::<Vec<_>>(), |a, b| {
            if left[b] == 0 { 0.0 } else { SMOOTHNESS * contrast.share(a, b) }
        });
        won.zip_map(left, |won, left| won & left)
    }

    /// The log-odds of `body` against its rivals, by where the last frame's labels have moved.
    fn lead_by_motion(
        &self,
        body: usize,
        rivals: &[usize],
        window: &Window,
    ) -> Option<Raster<f32>> {
        rivals.first()?;
        let prediction = (self.predict)(window.small)?;
        let own = prediction.pull(|id| id == self.bodies[body].id);
        let others = prediction.pull(|id| rivals.iter().any(|&rival| self.bodies[rival].id == id));
        Some(window.enlarged(own.zip_map(&others, |own, others| PREDICTION_SHARE * (own - others))))
    }
}

/// The bodies that cover each pixel, spread through the mask to the parts that the hull missed.
fn nearest_bodies(silhouettes: &Silhouettes, mask: &Mask) -> Raster<BodySet> {
    let mut sets = silhouettes.covering.clone();
    let (width, height) = sets.size();
    let beside = |(x, y): (usize, usize)| {
        let near = Rect::of_pixel(x, y).grown(1, Rect::of_size(width, height));
        near.rows().flat_map(move |y| near.columns().map(move |x| (x, y)))
    };
    let unclaimed =
        Band::of(&mask.zip_map(&sets, |&mask, &set| mask != 0 && set == 0), |&is_unclaimed| {
            is_unclaimed
        });
    let mut frontier: Vec<_> = unclaimed.pixels().collect();
    while !frontier.is_empty() {
        let reached: Vec<_> = frontier
            .iter()
            .map(|&pixel| (pixel, beside(pixel).fold(0, |set, other| set | sets[other])))
            .collect();
        reached.iter().for_each(|&(pixel, set)| sets[pixel] = set);
        let newly_reached =
            reached.into_iter().filter(|&(_, set)| set != 0).flat_map(|(pixel, _)| beside(pixel));
        frontier = newly_reached.filter(|&pixel| mask[pixel] != 0 && sets[pixel] == 0).collect();
        frontier.sort_unstable();
        frontier.dedup();
    }
    sets
}

/// How far inside the body's own territory each pixel lies, in pixels of a glance. Where bodies
/// overlap, the nearer surface holds it.
fn claim(body: usize, behind: BodySet, sets: &Raster<BodySet>, front: &Raster<u8>) -> Raster<f32> {
    let own = sets.zip_map(front, |set, &front| {
        u8::from(set >> body & 1 == 1 && (set & behind) >> front & 1 == 0)
    });
    let to_own = signed_distance_px(&own, CONTEST_PX);
    let to_others = signed_distance_px(&sets.map(|set| u8::from(set & behind != 0)), CONTEST_PX);
    // Outside the other bodies there is no contest, however near the body's own outline.
    to_own.zip_map(&to_others, |&own, &others| if others < 0.0 { own - 2.0 * others } else { own })
}
