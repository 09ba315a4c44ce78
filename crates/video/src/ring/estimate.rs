//! The EM of Djelouah et al. 2015 on a take: each frame starts from the last one's samples and colour
//! models, so one iteration is enough.
//!
//! The plates' vote is the EM's prior. Colour then decides the narrow cases: it wins back small patches of
//! cloth that match the stage in one view, and drops cells that show the stage's colours.

use hullcut_engine::em::{Em, Observations, Parameters};
use hullcut_engine::space::{Points, UNSEEN};
use hullcut_scene::Camera;
use rayon::prelude::*;

use super::backdrop::{Change, Glance};
use super::colours::{COARSE_BINS, coarse_bin_of};
use super::lattice::{Candidate, Cell, Lattice};

/// The prior log-odds for each view by which a cell won the vote, and for having been filled.
const LOG_ODDS_PER_VIEW: f32 = 6.0;
const FILLED_LOG_ODDS: f32 = 1.0;
/// Colour models that start from the vote alone need these.
const FIRST_ITERATIONS: usize = 3;
/// A pixel with lower log-odds plainly shows the stage.
const STAGE_LOG_ODDS: f32 = -2.0;
/// The stage's colours are counted at every this-many-th pixel.
const STAGE_STEP: usize = 7;

#[derive(Default)]
pub(super) struct Estimate {
    /// `None` at the start, and after an empty stage.
    parameters: Option<Parameters>,
    /// The numbers of the last hull's cells, ascending.
    filled: Vec<u32>,
}

impl Estimate {
    pub(super) fn next_hull(&mut self, lattice: &Lattice, glances: &[Glance]) -> Vec<Cell> {
        let candidates = lattice.candidates(glances);
        if candidates.is_empty() {
            *self = Self::default();
            return Vec::new();
        }
        let cells: Vec<Cell> = candidates.iter().map(|candidate| candidate.cell).collect();
        let points = lattice.points(&cells);
        let observe =
            |glance: &Glance| Some(observe(glance.colour.as_ref()?, &glance.camera, &points));
        let views: Vec<_> = lattice.voters(glances).into_par_iter().filter_map(observe).collect();
        let priors = self.prior_log_odds(&candidates);
        let (mut em, iterations) = match self.parameters.take() {
            Some(parameters) => {
                let mut em = Em::resume(&views, &priors, parameters);
                em.learn_from(cells.iter().map(|cell| cell.is_firm));
                (em, 1)
            }
            None => {
                let won: Vec<_> = priors.iter().map(|&prior| f32::from(prior > 0.0)).collect();
                (Em::new(&views, &priors, &won), FIRST_ITERATIONS)
            }
        };
        em.converge(iterations);
        let kept =
            candidates.iter().zip(em.foreground_chances()).filter(|&(_, chance)| chance > 0.5);
        let (hull, filled) = kept.map(|(candidate, _)| (candidate.cell, candidate.number)).unzip();
        *self = Self { parameters: Some(em.into_parameters()), filled };
        hull
    }

    fn prior_log_odds(&self, candidates: &[Candidate]) -> Vec<f32> {
        let mut filled = self.filled.iter().peekable();
        let prior = |candidate: &Candidate| {
            while filled.next_if(|&&number| number < candidate.number).is_some() {}
            let was_filled = filled.peek() == Some(&&candidate.number);
            LOG_ODDS_PER_VIEW * candidate.majority + FILLED_LOG_ODDS * f32::from(was_filled)
        };
        candidates.iter().map(prior).collect()
    }
}

/// The region of interest is where the points land, and the known background is where nothing changed.
fn observe(change: &Change, camera: &Camera, points: &Points) -> Observations {
    let colours = change.photo.pixels();
    let slot = |pixel: u32| match pixel {
        UNSEEN => COARSE_BINS as u16,
        pixel => coarse_bin_of(colours[pixel as usize]) as u16,
    };
    let slots: Vec<u16> = points.pixels(camera).into_iter().map(slot).collect();
    let pixels = colours.iter().zip(change.log_odds.pixels()).step_by(STAGE_STEP);
    let stage = pixels.filter(|&(_, &log_odds)| log_odds < STAGE_LOG_ODDS);
    Observations {
        interior: histogram(slots.iter().map(|&slot| slot.into()), 1.0),
        known_background: histogram(
            stage.map(|(&colour, _)| coarse_bin_of(colour)),
            slots.len() as f64,
        ),
        slots,
    }
}

/// It sums to `total`, and no bin is empty.
fn histogram(bins: impl Iterator<Item = usize>, total: f64) -> Vec<f64> {
    let mut counts = vec![1_u32; COARSE_BINS + 1];
    bins.for_each(|bin| counts[bin] += 1);
    counts.truncate(COARSE_BINS);
    let scale = total / f64::from(counts.iter().sum::<u32>());
    counts.into_iter().map(|count| f64::from(count) * scale).collect()
}

#[cfg(test)]
mod tests {
    use hullcut_sample::Scene;
    use hullcut_scene::{Rect, View};
    use hullcut_spec::MethodOptions;

    use super::*;
    use crate::ring::backdrop::Backdrop;

    #[test]
    fn colour_wins_back_what_matches_one_plate_and_the_next_frame_starts_from_it() {
        let scene = Scene { views: 4, width: 240, height: 160, ..Scene::default() };
        let shots = scene.render(0);
        let glances_of = |views: &[View]| -> Vec<Glance> {
            views.iter().map(|view| Backdrop::new(view, None).glance(view)).collect()
        };
        let mut views: Vec<View> = shots.iter().map(|shot| shot.view.clone()).collect();
        let plain = glances_of(&views);
        let cameras: Vec<_> = plain.iter().map(|glance| &glance.camera).collect();
        let lattice = Lattice::new(&cameras, &MethodOptions::default()).unwrap();

        let person = shots[0].mask.bounds_where(|&label| label != 0).unwrap();
        let top = person.top + person.height() / 4;
        let chest = Rect { top, bottom: top + person.height() / 10, ..person };
        let cloth = views[0].photo.as_ref().unwrap().cropped(chest);
        views[0].plate.as_mut().unwrap().colour.paste(&cloth, chest.left, chest.top);
        let camouflaged = glances_of(&views);
        let in_chest = |hull: &[Cell]| {
            let pixels = lattice.points(hull).pixels(cameras[0]).into_iter();
            pixels
                .filter(|&pixel| chest.contains(pixel as usize % 240, pixel as usize / 240))
                .count()
        };
        let voted = in_chest(&lattice.carve(&camouflaged));
        assert!(voted < in_chest(&lattice.carve(&plain)) / 4);
        let cold = in_chest(&Estimate::default().next_hull(&lattice, &camouflaged));

        let mut estimate = Estimate::default();
        estimate.next_hull(&lattice, &plain);
        let warm = in_chest(&estimate.next_hull(&lattice, &camouflaged));
        assert!(cold > voted * 3 / 2 && warm > cold, "{voted}, {cold}, {warm}");
    }
}
