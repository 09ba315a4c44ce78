//! One camera's stage, gathered frame by frame from what the subjects leave in view.

use hullcut_scene::{
    Camera, Mask, Photo, Plate, Raster, Rgb, box_blur, distance_to_px, quantile,
    signed_distance_px, squared_distance,
};
use serde::{Deserialize, Serialize};

use crate::ring::backdrop::glance_reduction;
use crate::ring::colours::{ColourTable, is_same_colour};
use crate::stored;

/// A mask's value where a pixel may be subject. It then shows neither the stage nor a subject.
pub(super) const DOUBTFUL: u8 = 1;

/// In pixels of a glance. A subject that is baked into the stage leaves a hole in every mask, so
/// outlines are widened by this much.
const MARGIN_PX: f32 = 1.5;
/// A motionless thing keeps its colour to within this many 8-bit levels.
const ALIKE_LEVELS: u8 = 10;
/// A pixel's noise is this share of how far it strays in all but the wildest frames, which may show
/// a limb that the outline missed.
const NOISE_PER_UNREST: f32 = 0.5;
const UNREST_QUANTILE: f32 = 0.75;
/// Darkening counts by this share, since the comparison with a plate allows for shadows already.
const DARKENING_SHARE: f32 = 0.25;
/// A doubtful pixel is stage after all if its colour has lower log-odds of subject than these.
const CLEARING_LOG_ODDS: f32 = -1.0;
/// The stage this near the subjects shows which colours may lie behind them.
const SURROUNDINGS_PX: usize = 12;
/// Where the stage was never seen, the subject is likelier the further in, up to this depth.
const DEEPEST_PX: usize = 6;
const LOG_ODDS_PER_PX: f32 = 1.0;
/// Colour counts for at most this much there.
const MOST_COLOUR_LOG_ODDS: f32 = 5.0;
/// Log-odds are stored in steps of one over this.
const STEPS_PER_LOG_ODDS: f32 = 16.0;

pub(super) struct Tally {
    reduction: usize,
    /// Each pixel's leading colour, and by how many frames it leads (Boyer and Moore's majority vote).
    leaders: Raster<(Rgb, u8)>,
    /// Each surveyed frame's glance, and each pixel's distance from the subjects.
    glances: Vec<(Photo, Raster<f32>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::ring) struct LearnedStage {
    #[serde(with = "stored")]
    colour: Photo,
    #[serde(with = "stored")]
    seen: Mask,
    /// How far each pixel of a glance strayed from the stage while clear of the subjects, in 8-bit levels.
    #[serde(with = "stored")]
    unrest: Raster<u8>,
    /// Of subject against surroundings, for each bin of a [`ColourTable`].
    colour_log_odds: Vec<i8>,
}

/// The part of a learned stage that no surveyed frame showed.
pub(in crate::ring) struct Hidden {
    /// How far inside it each pixel of a glance lies; below zero outside.
    pub(in crate::ring) depth_px: Raster<f32>,
    colour_log_odds: ColourTable,
}

impl Tally {
    pub(super) fn new(camera: &Camera) -> Self {
        let leaders = Raster::filled(camera.width, camera.height, ([0; 3], 0));
        Self { reduction: glance_reduction(camera), leaders, glances: Vec::new() }
    }

    /// `subjects` has a glance's size.
    pub(super) fn add(&mut self, photo: &Photo, subjects: &Mask) {
        let mut glance = (photo.reduced(self.reduction), gaps_px(subjects));
        if subjects.pixels().contains(&DOUBTFUL) {
            let outlined = (glance.0.clone(), gaps_px(&subjects.map(|&value| value & !DOUBTFUL)));
            let log_odds = colour_log_odds(&[outlined]).look_up(&glance.0);
            let cleared = |&value: &u8, &log_odds: &f32| {
                if value == DOUBTFUL && log_odds < CLEARING_LOG_ODDS { 0 } else { value }
            };
            glance.1 = gaps_px(&subjects.zip_map(&box_blur(&log_odds, 1), cleared));
        }
        let is_clear = glance.1.map(|&gap_px| gap_px > MARGIN_PX);
        self.glances.push(glance);
        for y in 0..photo.height() {
            let blocks = self
                .leaders
                .row_mut(y)
                .chunks_mut(self.reduction)
                .zip(photo.row(y).chunks(self.reduction));
            for ((leaders, colours), _) in
                blocks.zip(is_clear.row(y / self.reduction)).filter(|&(_, &is_clear)| is_clear)
            {
                leaders.iter_mut().zip(colours).for_each(|(leader, &colour)| vote(leader, colour));
            }
        }
    }

    pub(super) fn finish(self) -> LearnedStage {
        let log_odds = colour_log_odds(&self.glances);
        let stored = |log_odds: &f32| {
            (log_odds.clamp(-MOST_COLOUR_LOG_ODDS, MOST_COLOUR_LOG_ODDS) * STEPS_PER_LOG_ODDS) as i8
        };
        let colour = self.leaders.map(|&(colour, _)| colour);
        let small = colour.reduced(self.reduction);
        LearnedStage {
            seen: self.seen(&small),
            unrest: self.unrest(&small),
            colour,
            colour_log_odds: log_odds.values().iter().map(stored).collect(),
        }
    }

    /// The stage itself may stir: a mat gives under a foot, and a shadow stays beside somebody who lingers.
    fn unrest(&self, stage: &Photo) -> Raster<u8> {
        Raster::from_fn(stage.width(), stage.height(), |x, y| {
            let clear = self.glances.iter().filter(|(_, gaps_px)| gaps_px[(x, y)] > MARGIN_PX);
            let stray = |colour: Rgb| {
                let is_darker = colour[1] < stage[(x, y)][1];
                let share = if is_darker { DARKENING_SHARE } else { 1.0 };
                share * (squared_distance(colour, stage[(x, y)]) as f32 / 3.0).sqrt()
            };
            let strays = clear.map(|(photo, _)| stray(photo[(x, y)]));
            quantile(strays, UNREST_QUANTILE).unwrap_or(0.0) as u8
        })
    }

    /// Where `stage` can be believed. A frame whose outline missed somebody would bake them in, so a colour
    /// must have been seen clear of the subjects more often than on them.
    fn seen(&self, stage: &Photo) -> Mask {
        Mask::from_fn(stage.width(), stage.height(), |x, y| {
            let looks =
                self.glances.iter().map(|(photo, gaps_px)| (photo[(x, y)], gaps_px[(x, y)]));
            let is_alike = |colour: Rgb| {
                (0..3)
                    .all(|channel| colour[channel].abs_diff(stage[(x, y)][channel]) <= ALIKE_LEVELS)
            };
            let alike = looks.filter(|&(colour, _)| is_alike(colour)).map(|(_, gap_px)| gap_px);
            u8::from(
                alike.clone().filter(|&gap_px| gap_px > MARGIN_PX).count()
                    > alike.filter(|&gap_px| gap_px == 0.0).count(),
            )
        })
    }
}

/// Each pixel's distance from the subjects. A doubtful one counts as neither on them nor clear.
fn gaps_px(subjects: &Mask) -> Raster<f32> {
    let gaps_px = distance_to_px(subjects, |&subject| subject != 0, SURROUNDINGS_PX);
    gaps_px.zip_map(subjects, |&gap_px, &value| if value == DOUBTFUL { MARGIN_PX } else { gap_px })
}

/// Of the subjects against their surroundings.
fn colour_log_odds(glances: &[(Photo, Raster<f32>)]) -> ColourTable {
    let colours_where = |test: fn(f32) -> bool| {
        let pixels =
            glances.iter().flat_map(|(photo, gaps_px)| photo.pixels().iter().zip(gaps_px.pixels()));
        ColourTable::familiarity_of(
            pixels.filter_map(|(&colour, &gap_px)| test(gap_px).then_some(colour)),
        )
    };
    let subject = colours_where(|gap_px| gap_px == 0.0);
    let surroundings =
        colours_where(|gap_px| gap_px > MARGIN_PX && gap_px < SURROUNDINGS_PX as f32);
    let pairs = subject.values().iter().zip(surroundings.values());
    ColourTable::of_values(pairs.map(|(subject, surroundings)| (subject / surroundings).ln()))
}

#[inline]
fn vote((leader, lead): &mut (Rgb, u8), colour: Rgb) {
    if *lead == 0 {
        (*leader, *lead) = (colour, 1);
    } else if is_same_colour(*leader, colour) {
        let weight = u16::from(*lead);
        let mean = |channel: usize| {
            (u16::from(leader[channel]) * weight + u16::from(colour[channel]) + weight.div_ceil(2))
                / (weight + 1)
        };
        (*leader, *lead) = ([mean(0) as u8, mean(1) as u8, mean(2) as u8], *lead + 1);
    } else {
        *lead -= 1;
    }
}

impl LearnedStage {
    pub(in crate::ring) fn into_parts(self, reduction: usize) -> (Plate, Option<Hidden>) {
        let unseen = self.seen.map(|&seen| u8::from(seen == 0));
        let hidden = (unseen.area_px() > 0).then(|| Hidden {
            depth_px: signed_distance_px(&unseen, DEEPEST_PX),
            colour_log_odds: ColourTable::of_values(
                self.colour_log_odds.iter().map(|&steps| f32::from(steps) / STEPS_PER_LOG_ODDS),
            ),
        });
        let noise = Raster::from_fn(self.colour.width(), self.colour.height(), |x, y| {
            NOISE_PER_UNREST * f32::from(self.unrest[(x / reduction, y / reduction)])
        });
        (Plate { colour: self.colour, noise: Some(noise) }, hidden)
    }
}

impl Hidden {
    /// Replaces the plate's log-odds wherever `depth_px`, which has the photo's size, is hidden.
    pub(in crate::ring) fn overrule(
        &self,
        log_odds: &mut Raster<f32>,
        photo: &Photo,
        depth_px: &Raster<f32>,
    ) {
        let by_colour = self.colour_log_odds.look_up(photo);
        for (log_odds, (by_colour, &depth_px)) in
            log_odds.pixels_mut().iter_mut().zip(by_colour.pixels().iter().zip(depth_px.pixels()))
        {
            if depth_px > Self::EDGE_PX {
                *log_odds = by_colour + LOG_ODDS_PER_PX * (depth_px - MARGIN_PX);
            }
        }
    }

    /// Interpolation rounds the corners of hidden blocks, so they are taken to begin a little outside.
    pub(in crate::ring) const EDGE_PX: f32 = -0.3;
}
