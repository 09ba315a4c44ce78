//! Checking matched depth pixel by pixel.
//!
//! Stereo bridges narrow gaps, such as between legs, because it gains by being smooth. What shows
//! through such a gap differs from camera to camera, while a true surface keeps its colour.

use glam::Vec3;
use hullcut_engine::cut::Pixel;
use hullcut_scene::{Raster, Rect, box_blur, quantile};

use super::depth::Depth;
use super::picture::Picture;
use super::rig::Transfer;
use super::{pixels_of, survey_of};

/// A neighbour that sees something this share nearer cannot see the pixel.
const HIDDEN_SHARE: f32 = 0.12;
/// One glint must not outweigh the pixels round it. In Lab units.
const MOST_MISMATCH: f32 = 6.0;
const SURVEY_POINTS: usize = 1_000;
const TYPICAL_QUANTILE: f32 = 0.6;
/// A mismatch counts from this many times the object's typical one, plus this many Lab units.
const TYPICAL_FACTOR: f32 = 2.0;
const LEAST_MISMATCH: f32 = 0.3;
/// The log-odds lost for each further such amount, and at most.
const PENALTY: f32 = 3.0;
const MOST_PENALTY: f32 = 5.0;

pub(super) struct Neighbour<'a> {
    pub(super) picture: &'a Picture,
    pub(super) transfer: Transfer<'a>,
}

/// Lowers the depth's `log_odds`, where they favour the object and `is_doubtful` holds, by how badly
/// the neighbours' colours agree at that depth.
pub(super) fn penalise_mismatch(
    log_odds: &mut Raster<f32>,
    window: Rect,
    (picture, depth): (&Picture, &Depth),
    neighbours: &[Neighbour],
    is_doubtful: impl Fn(Pixel) -> bool,
) {
    let mismatch = |(x, y): Pixel| {
        let pixel = (x + window.left, y + window.top);
        let seen =
            neighbours.iter().map(|other| other.mismatch(pixel, depth.nearness[pixel], picture));
        seen.map(|mismatch| mismatch.unwrap_or(0.0).min(MOST_MISMATCH)).sum::<f32>()
            / neighbours.len() as f32
    };
    let surveyed = survey_of(log_odds.bounds(), SURVEY_POINTS).filter(|&at| log_odds[at] > 0.0);
    let typical = quantile(surveyed.map(mismatch), TYPICAL_QUANTILE).unwrap_or(0.0);
    let tolerated = TYPICAL_FACTOR * typical + LEAST_MISMATCH;
    let checked: Vec<_> =
        pixels_of(log_odds.bounds()).filter(|&at| log_odds[at] > 0.0 && is_doubtful(at)).collect();
    let mut mismatches = log_odds.map(|_| 0.0);
    checked.iter().for_each(|&at| mismatches[at] = mismatch(at));
    let mismatches = box_blur(&mismatches, 1);
    for at in checked {
        log_odds[at] -= (PENALTY * (mismatches[at] / tolerated - 1.0)).clamp(0.0, MOST_PENALTY);
    }
}

impl Neighbour<'_> {
    /// How far a pixel's colour lies outside the range of the four round its match, which allows for
    /// where the pixel grids fall (after Birchfield and Tomasi 1998).
    #[inline]
    fn mismatch(&self, pixel: (usize, usize), nearness: f32, own: &Picture) -> Option<f32> {
        let (at, nearness) = self.transfer.place(pixel, nearness)?;
        let (x, y) = (at.x as u32 as usize, at.y as u32 as usize);
        let is_inside =
            at.min_element() >= 0.0 && self.picture.grey.bounds().contains(x + 1, y + 1);
        let is_hidden =
            |depth: &Depth| depth.nearness[(x, y)] > (1.0 + HIDDEN_SHARE) * nearness + depth.step;
        if !is_inside || self.picture.depth.as_ref().is_some_and(is_hidden) {
            return None;
        }
        let [a, b, c, d] =
            [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(|at| self.picture.lab.at(at));
        let (low, high, colour) =
            (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)), own.lab.at(pixel));
        Some((low - colour).max(colour - high).max(Vec3::ZERO).length())
    }
}
