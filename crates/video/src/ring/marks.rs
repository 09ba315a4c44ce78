//! Hints and priors, carried forward from the frame that they were made on.
//!
//! A stroke spreads over the colour that it was painted on, and a prior leaves marks where it overrules
//! the plate. Marks then travel with the image's motion for as long as their pixels keep their colour.
//! An object that is mostly marked as background is struck out until a later correction says otherwise.

use std::collections::{BTreeMap, BTreeSet};

use hullcut_matching::{grey_of, motion};
use hullcut_scene::{
    Hint, Mask, Photo, Raster, Rect, Rgb, SUBJECT, View, box_blur, signed_distance_px,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::backdrop::{Backdrop, Change, Glance};
use super::bodies::Body;
use super::colours::is_same_colour;
use super::lattice::Lattice;
use super::silhouettes::MOST_BODIES;
use crate::stored;

/// In pixels of a glance: about a quarter of a person's height.
const SPREAD_PX: usize = 24;
/// Marks outweigh any plate. A prior weighs less, so that a plain plate can mend its outline.
const MARK_LOG_ODDS: f32 = 10.0;
const PRIOR_LOG_ODDS: f32 = 4.0;
/// A prior leaves marks only this many pixels of a glance clear of its own outline.
const PRIOR_CLEARANCE_PX: usize = 3;
/// The share of a body's cells that strikes it out: under strokes, or outside the average prior.
const STRIKING_STROKE_SHARE: f32 = 0.25;
const STRIKING_PRIOR_SHARE: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Mark {
    #[default]
    None,
    Subject,
    /// A stroke, which holds for everything along the pixel's ray.
    Background,
    /// A prior's word, which holds for this view alone.
    Omitted,
}

impl Mark {
    pub(super) fn log_odds(self) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Subject => MARK_LOG_ODDS,
            Self::Background | Self::Omitted => -MARK_LOG_ODDS,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Corrections {
    /// By view.
    sheets: BTreeMap<usize, Sheet>,
    /// By strokes.
    struck_ids: BTreeSet<u8>,
    /// By the latest frame that had priors.
    omitted_ids: BTreeSet<u8>,
    /// How many views of this frame have a prior.
    priors: usize,
}

/// One view's marks, at a glance's size.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sheet {
    /// Each with the colour that it was made on.
    #[serde(with = "stored")]
    marks: Raster<(Mark, Rgb)>,
    /// The frame that they are placed in.
    #[serde(with = "stored")]
    photo: Photo,
}

impl Corrections {
    /// Brings the marks into this frame, adds the frame's own, and puts them in the glances.
    pub(super) fn follow(
        &mut self,
        views: &[View],
        backdrops: &[Backdrop],
        glances: &mut [Glance],
        priors_hold_ids: bool,
    ) {
        self.priors = views.iter().filter(|view| view.prior.is_some()).count();
        if self.priors > 0 {
            // New priors speak for the whole frame, also in the views that have none.
            let marks = self.sheets.values_mut().flat_map(|sheet| sheet.marks.pixels_mut());
            marks
                .filter(|(mark, _)| *mark == Mark::Omitted)
                .for_each(|mark| *mark = Default::default());
        }
        let follow = |(index, glance): (usize, &mut Glance)| {
            let (view, change) = (&views[index], glance.colour.as_mut()?);
            let carried = self.sheets.get(&index).map(|sheet| sheet.carried_to(&change.photo));
            if carried.is_none() && view.hints.is_none() && view.prior.is_none() {
                return None;
            }
            let mut marks = carried.unwrap_or_else(|| change.photo.map(|_| Default::default()));
            let marked = View {
                hints: view.hints.clone(),
                prior: view.prior.clone(),
                ..View::of(view.camera.clone())
            };
            let marked = marked.reduced(backdrops[index].reduction);
            if let Some(prior) = &marked.prior {
                mark_prior(&mut marks, &hardened(prior, priors_hold_ids), change);
            }
            if let Some(hints) = &marked.hints {
                mark_strokes(&mut marks, hints, &change.photo);
            }
            // What is marked as background stays in the hull, so that the other views know it by its cells.
            let raised = |log_odds: &f32, (mark, _): &(Mark, Rgb)| {
                if *mark == Mark::Subject { MARK_LOG_ODDS } else { *log_odds }
            };
            change.log_odds = change.log_odds.zip_map(&marks, raised);
            marks.bounds_where(|(mark, _)| *mark != Mark::None)?;
            change.marks = Some(marks.map(|&(mark, _)| mark));
            Some((index, Sheet { marks, photo: change.photo.clone() }))
        };
        let sheets: Vec<_> = glances.par_iter_mut().enumerate().filter_map(follow).collect();
        self.sheets = sheets.into_iter().collect();
    }

    /// Takes the ids from struck bodies, and gives the cells under background strokes to a body without one.
    pub(super) fn apply(&mut self, bodies: &mut Vec<Body>, lattice: &Lattice, glances: &[Glance]) {
        let marked = glances
            .iter()
            .filter_map(|glance| Some((&glance.camera, glance.colour.as_ref()?.marks.as_ref()?)));
        let marked: Vec<_> = marked.collect();
        let mut rejected = Body::default();
        for body in bodies.iter_mut().filter(|body| body.id != 0) {
            let points = lattice.points(&body.cells);
            let under = marked.iter().map(|(camera, marks)| -> Vec<Mark> {
                points
                    .pixels(camera)
                    .into_iter()
                    .map(|pixel| marks.pixels().get(pixel as usize).copied().unwrap_or_default())
                    .collect()
            });
            let under: Vec<_> = under.collect();
            let is_under = |cell: usize, mark: Mark| under.iter().any(|marks| marks[cell] == mark);
            let share = |mark| {
                (0..points.len()).filter(|&cell| is_under(cell, mark)).count() as f32
                    / points.len() as f32
            };
            let (against, wanted) = (share(Mark::Background), share(Mark::Subject));
            if wanted > against {
                self.struck_ids.remove(&body.id);
                self.omitted_ids.remove(&body.id);
            } else if wanted == 0.0 && against > STRIKING_STROKE_SHARE {
                self.struck_ids.insert(body.id);
            }
            if self.priors > 0 {
                let omissions =
                    under.iter().flatten().filter(|&&mark| mark == Mark::Omitted).count();
                if omissions as f32 > STRIKING_PRIOR_SHARE * (self.priors * points.len()) as f32 {
                    self.omitted_ids.insert(body.id);
                } else {
                    self.omitted_ids.remove(&body.id);
                }
            }
            if self.struck_ids.contains(&body.id)
                || self.omitted_ids.contains(&body.id)
                || against == 1.0
            {
                body.id = 0;
            } else if against > 0.0 {
                for (index, cell) in std::mem::take(&mut body.cells).into_iter().enumerate() {
                    if is_under(index, Mark::Background) { &mut rejected } else { &mut *body }
                        .cells
                        .push(cell);
                }
            }
        }
        if !rejected.cells.is_empty() && bodies.len() < MOST_BODIES {
            bodies.push(rejected);
        }
    }
}

impl Sheet {
    fn carried_to(&self, photo: &Photo) -> Raster<(Mark, Rgb)> {
        let carried = motion(&grey_of(photo), &grey_of(&self.photo), None).carry(&self.marks);
        let if_unchanged = |&(mark, colour): &(Mark, Rgb), now: &Rgb| {
            if is_same_colour(colour, *now) { (mark, colour) } else { Default::default() }
        };
        carried.zip_map(photo, if_unchanged)
    }
}

/// A prior's log-odds within `window`, fading over `fade_px` at its outline.
pub(super) fn prior_log_odds(
    prior: &Mask,
    holds_ids: bool,
    window: Rect,
    fade_px: usize,
) -> Raster<f32> {
    let share = |value: u8| {
        if holds_ids { f32::from(value != 0) } else { f32::from(value) / f32::from(SUBJECT) }
    };
    box_blur(
        &prior.cropped(window).map(|&value| PRIOR_LOG_ODDS * (2.0 * share(value) - 1.0)),
        fade_px,
    )
}

pub(super) fn hardened(prior: &Mask, holds_ids: bool) -> Mask {
    prior_log_odds(prior, holds_ids, prior.bounds(), 0)
        .map(|&log_odds| SUBJECT * u8::from(log_odds > 0.0))
}

/// A prior replaces all earlier marks but the background strokes.
fn mark_prior(marks: &mut Raster<(Mark, Rgb)>, prior: &Mask, change: &Change) {
    let inside_px = signed_distance_px(prior, PRIOR_CLEARANCE_PX + 1);
    let pixels = inside_px.pixels().iter().zip(change.log_odds.pixels()).zip(change.photo.pixels());
    for (mark, ((&inside_px, &log_odds), &colour)) in marks.pixels_mut().iter_mut().zip(pixels) {
        let overrules = inside_px.abs() > PRIOR_CLEARANCE_PX as f32 && inside_px * log_odds < 0.0;
        *mark = match (mark.0, overrules) {
            (Mark::Background, _) => *mark,
            (_, true) if inside_px > 0.0 => (Mark::Subject, colour),
            (_, true) => (Mark::Omitted, colour),
            (_, false) => Default::default(),
        };
    }
}

/// Floods out from all strokes at once, so that strokes of both kinds meet halfway.
fn mark_strokes(marks: &mut Raster<(Mark, Rgb)>, hints: &Raster<Hint>, photo: &Photo) {
    let mut reached = hints.map(|&hint| hint != Hint::None);
    let strokes = reached.components(|&is_stroke| is_stroke);
    let mark_of =
        |pixel| if hints[pixel] == Hint::Subject { Mark::Subject } else { Mark::Background };
    let mut frontier: Vec<_> = strokes
        .iter()
        .flat_map(|stroke| stroke.pixels())
        .map(|pixel| (pixel, mark_of(pixel), photo[pixel]))
        .collect();
    for _ in 0..SPREAD_PX {
        for ((x, y), mark, painted_on) in std::mem::take(&mut frontier) {
            marks[(x, y)] = (mark, photo[(x, y)]);
            let near = Rect::of_pixel(x, y).grown(1, photo.bounds());
            for pixel in [(near.left, y), (near.right - 1, y), (x, near.top), (x, near.bottom - 1)]
            {
                if is_same_colour(painted_on, photo[pixel])
                    && !std::mem::replace(&mut reached[pixel], true)
                {
                    frontier.push((pixel, mark, painted_on));
                }
            }
        }
    }
}
