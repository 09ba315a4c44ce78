//! One view's cut at full size, in windows round the hull.

use hullcut_engine::cut::Pixel;
use hullcut_engine::plate::EmptyStage;
use hullcut_scene::{Hint, Mask, Photo, Raster, Rect, View, signed_distance_px};

use super::backdrop::{Backdrop, Change, Glance};
use super::colours::SubjectColours;
use super::marks::prior_log_odds;
use super::memory::Memory;
use super::rim;
use super::silhouettes::Silhouettes;
use super::survey::Hidden;
use super::window::Window;
use crate::band::cut_uncertain;

/// The hull's log-odds grow by 1 for each pixel of a glance from its outline, within these bounds.
/// Inside, it cannot outweigh a plain gap that it fails to carve; outside, a plain change still wins,
/// for the hull misses what is thin.
const HULL_LOG_ODDS: [f32; 2] = [-4.0, 1.5];
/// A window reaches this many pixels of a glance beyond what it holds.
const WINDOW_MARGIN_PX: usize = 3;
/// The price of a pixel's length of outline through flat colour, and the share of it across an edge.
const SMOOTHNESS: f32 = 4.0;
const EDGE_SHARE: f32 = 0.1;
/// The squared colour difference that halves that price.
const EDGE_CONTRAST: f32 = 80.0;

/// Surer pixels stay out of the graph.
const DECISIVE_LOG_ODDS: f32 = 4.0;
const STROKE_LOG_ODDS: f32 = 100.0;

/// A colour view of one frame.
pub(super) struct Sitter<'a> {
    view: &'a View,
    photo: &'a Photo,
    backdrop: &'a Backdrop,
    stage: &'a EmptyStage,
    change: &'a Change,
    priors_hold_ids: bool,
}

impl<'a> Sitter<'a> {
    /// `None` for a range camera.
    pub(super) fn of(
        view: &'a View,
        backdrop: &'a Backdrop,
        glance: &'a Glance,
        priors_hold_ids: bool,
    ) -> Option<Self> {
        let (photo, stage, change) =
            (view.photo.as_ref()?, backdrop.stage()?, glance.colour.as_ref()?);
        Some(Self { view, photo, backdrop, stage, change, priors_hold_ids })
    }

    /// The subjects' pixels, and those of any bystander who adjoins them.
    pub(super) fn cut(
        &self,
        silhouettes: &Silhouettes,
        colours: &SubjectColours,
        memory: Option<&Memory>,
    ) -> Mask {
        let mut hull =
            silhouettes.covering.map(|covering| u8::from(covering & silhouettes.subjects != 0));
        if let Some(marks) = &self.change.marks {
            hull = hull.zip_map(marks, |&hull, mark| hull | u8::from(mark.log_odds() > 0.0));
        }
        let mut mask = Mask::filled(self.photo.width(), self.photo.height(), 0);
        for small in windows(&hull, &self.change.log_odds) {
            let window = Window::new(small, self.backdrop, &self.view.camera);
            mask.paste(
                &self.cut_window(&window, &hull, colours, memory),
                window.full.left,
                window.full.top,
            );
        }
        mask
    }

    fn cut_window(
        &self,
        window: &Window,
        hull: &Mask,
        colours: &SubjectColours,
        memory: Option<&Memory>,
    ) -> Mask {
        let (seen, lighting) = (self.photo.cropped(window.full), self.change.lighting);
        let mut log_odds =
            self.stage.log_odds_given(self.photo, lighting, window.full, colours.look_up(&seen));
        let mut empty = self.stage.relit(lighting, window.full);
        if let Some(hidden) = &self.backdrop.hidden {
            let depth_px = window.enlarged(hidden.depth_px.cropped(window.small));
            hidden.overrule(&mut log_odds, &seen, &depth_px);
            empty =
                empty.zip_map(
                    &depth_px,
                    |&colour, &depth_px| if depth_px > Hidden::EDGE_PX { UNKNOWN } else { colour },
                );
        }
        let [least, most] = HULL_LOG_ODDS;
        let inside_px = signed_distance_px(&hull.cropped(window.small), -least as usize + 1);
        let by_hull = window.enlarged(inside_px.map(|inside_px| inside_px.clamp(least, most)));
        add(&mut log_odds, &by_hull);

        let mut leaning = match memory {
            Some(memory) => memory.steadiness(&seen, window.full, lighting.luma_noise),
            None => Raster::filled(seen.width(), seen.height(), 0.0),
        };
        self.add_corrections(&mut leaning, window);
        add(&mut log_odds, &leaning);

        let edge_cost = |a, b| {
            SMOOTHNESS
                * (EDGE_SHARE
                    + (1.0 - EDGE_SHARE)
                        / (1.0 + new_contrast(&seen, &empty, a, b) / EDGE_CONTRAST))
        };
        let mut patch = cut_uncertain(&log_odds, DECISIVE_LOG_ODDS, edge_cost);
        for region in patch.components(|&value| value != 0) {
            if !region.pixels().any(|pixel| by_hull[pixel] > 0.0) {
                region.paint(&mut patch, 0);
            }
        }
        rim::settle(&mut patch, &seen, &empty, &leaning);
        patch
    }

    fn add_corrections(&self, log_odds: &mut Raster<f32>, window: &Window) {
        if let Some(marks) = &self.change.marks {
            add(
                log_odds,
                &window.enlarged(marks.cropped(window.small).map(|mark| mark.log_odds())),
            );
        }
        if let Some(prior) = &self.view.prior {
            add(
                log_odds,
                &prior_log_odds(prior, self.priors_hold_ids, window.full, self.backdrop.reduction),
            );
        }
        if let Some(hints) = &self.view.hints {
            let of_hint = |hint: &Hint| match hint {
                Hint::None => 0.0,
                Hint::Background => -STROKE_LOG_ODDS,
                Hint::Subject => STROKE_LOG_ODDS,
            };
            add(log_odds, &hints.cropped(window.full).map(of_hint));
        }
    }
}

/// Stands for the stage's colour where that was never seen. Being flat, it cancels no edge.
pub(super) const UNKNOWN: [u8; 3] = [255, 0, 254];

fn add(sums: &mut Raster<f32>, terms: &Raster<f32>) {
    sums.pixels_mut().iter_mut().zip(terms.pixels()).for_each(|(sum, term)| *sum += term);
}

/// The squared colour difference between neighbours, unless the empty stage has it too (Sun et al.
/// 2006): the stage's own edges are no place for an outline.
#[inline(always)]
fn new_contrast(seen: &Photo, empty: &Photo, a: Pixel, b: Pixel) -> f32 {
    let (seen, empty) = ((seen[a], seen[b]), (empty[a], empty[b]));
    let (mut plain, mut new) = (0, 0);
    for channel in 0..3 {
        let step = |(a, b): ([u8; 3], [u8; 3])| i32::from(a[channel]) - i32::from(b[channel]);
        plain += step(seen).pow(2);
        new += (step(seen) - step(empty)).pow(2);
    }
    plain.min(new) as f32
}

/// Separate rectangles round the hull and every change that touches it.
fn windows(hull: &Mask, log_odds: &Raster<f32>) -> Vec<Rect> {
    let either = hull.zip_map(log_odds, |&hull, &log_odds| hull != 0 || log_odds > 0.0);
    let regions = either
        .components(|&either| either)
        .into_iter()
        .filter(|region| region.pixels().any(|pixel| hull[pixel] != 0));
    let mut windows: Vec<Rect> = Vec::new();
    for mut window in regions.map(|region| region.bounds.grown(WINDOW_MARGIN_PX, hull.bounds())) {
        let overlaps = |a: &Rect, b: &Rect| {
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
        };
        while let Some(index) = windows.iter().position(|other| overlaps(other, &window)) {
            window = window.union(windows.swap_remove(index));
        }
        windows.push(window);
    }
    windows
}
