//! The n-tuple EM of Djelouah et al. 2015, §3.2.
//!
//! Each 3D sample is either foreground, or background because of one view i. Every hypothesis is
//! divided by `Π_j H_j^Int`, which leaves `π_f · D · Π_j H^F/H_j^Int` for the foreground and
//! `π_i · H_i/H_i^Int` for view i, so a sample costs one table look-up per view. `D` is what the other
//! cues say: Eq. 32's depth terms, and any more.
//!
//! Departures from the paper:
//! - Eq. 20 adds the known background once per bin, as Eq. 14 implies, not once per sample.
//! - A view that does not see a sample contributes a factor of 1.
//! - A foreground colour comes from `H^Int` with a fixed small chance, so no view has a veto.

mod propose;
#[cfg(test)]
mod tests;
mod tuples;

use glam::Vec2;
use rayon::prelude::*;

pub(crate) use self::propose::propose;

/// The chance that a foreground sample's colour in one view is not the subject's.
const STRAY_CHANCE: f64 = 0.1;
/// A Dirichlet prior's count in every bin, which keeps all logarithms finite.
const PSEUDO_COUNT: f64 = 0.01;
/// The EM stops once an iteration gains less than this in log-posterior per sample.
const LEAST_GAIN: f64 = 2e-3;
/// Samples are taken in blocks whose sums stay in the first-level cache.
const BLOCK: usize = 2048;

/// What one colour camera shows of the samples.
pub struct Observations {
    /// For each sample, `region * bins + bin`; one past the last of those where the view does not see it.
    pub slots: Vec<u16>,
    /// `H^Int`: each bin's share of the region of interest. None is zero.
    pub interior: Vec<f64>,
    /// `λ · H^Ext`, by slot: the known background, in samples' worth.
    pub known_background: Vec<f64>,
}

/// `Φ`: the colour models, and how the samples divide among them.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// `H^F`, by bin.
    foreground: Vec<f64>,
    /// `H_i`, by view and slot.
    backgrounds: Vec<Vec<f64>>,
    /// `π_f`
    foreground_share: f64,
    /// `π_i`, by view.
    background_shares: Vec<f64>,
}

pub struct Em<'a> {
    views: &'a [Observations],
    /// `ln D` for each sample.
    prior_log_odds: &'a [f32],
    parameters: Parameters,
    /// What the parameters come to for each view: see `Parameters::table`.
    tables: Vec<Vec<Vec2>>,
    /// For each sample: `p^f`, and the factor that turns view i's hypothesis into `p^{b_i}`.
    posteriors: Vec<Vec2>,
}

impl<'a> Em<'a> {
    /// Starts, as the paper does, from labels alone: `start` gives each sample's chance of being
    /// foreground, and the views share the rest equally. There must be at least one view.
    pub fn new(views: &'a [Observations], prior_log_odds: &'a [f32], start: &[f32]) -> Self {
        let by_slot = |view: &Observations| {
            view.interior.iter().copied().cycle().take(view.known_background.len()).collect()
        };
        let bins = views[0].interior.len();
        let parameters = Parameters {
            foreground: vec![1.0 / bins as f64; bins],
            backgrounds: views.iter().map(by_slot).collect(),
            foreground_share: 0.5,
            background_shares: vec![1.0 / views.len() as f64; views.len()],
        };
        let posteriors = start.iter().map(|&chance| Vec2::new(chance, 1.0 - chance)).collect();
        let tables = parameters.tables(views);
        Self { views, prior_log_odds, parameters, tables, posteriors }
    }

    /// Starts from the models of the frame before, which had the same views and slots.
    pub fn resume(
        views: &'a [Observations],
        prior_log_odds: &'a [f32],
        parameters: Parameters,
    ) -> Self {
        let (tables, posteriors) =
            (parameters.tables(views), vec![Vec2::ZERO; prior_log_odds.len()]);
        let mut em = Self { views, prior_log_odds, parameters, tables, posteriors };
        em.expect();
        em
    }

    /// Counts some samples as foreground in the next M-step. Models that have never met a colour reject
    /// it, and so would never learn a newcomer's.
    pub fn learn_from(&mut self, is_foreground: impl IntoIterator<Item = bool>) {
        let chosen = self.posteriors.iter_mut().zip(is_foreground).filter(|&(_, is)| is);
        chosen.for_each(|(posterior, _)| *posterior = Vec2::X);
    }

    pub fn into_parameters(self) -> Parameters {
        self.parameters
    }

    /// Iterates until the objective stops rising, at most `iterations` times.
    pub fn converge(&mut self, iterations: usize) {
        let mut previous = f64::MIN;
        for _ in 0..iterations {
            let objective = self.iterate();
            if objective - previous < LEAST_GAIN * self.posteriors.len() as f64 {
                break;
            }
            previous = objective;
        }
    }

    /// One M-step and one E-step. Returns the log-posterior, up to a constant.
    pub fn iterate(&mut self) -> f64 {
        self.maximise();
        self.expect() + self.log_prior()
    }

    /// `p^f` for each sample.
    pub fn foreground_chances(&self) -> Vec<f32> {
        self.posteriors.iter().map(|posterior| posterior.x).collect()
    }

    /// Eq. 16 and 32. Returns the log-likelihood.
    fn expect(&mut self) -> f64 {
        let log_share = self.parameters.foreground_share.ln() as f32;
        let blocks =
            self.posteriors.par_chunks_mut(BLOCK).zip(self.prior_log_odds.par_chunks(BLOCK));
        let by_block = blocks.enumerate().map(|(block, (sums, priors))| {
            sums.fill(Vec2::ZERO);
            for (view, table) in self.views.iter().zip(&self.tables) {
                for (sum, &slot) in sums.iter_mut().zip(&view.slots[block * BLOCK..]) {
                    *sum += table[usize::from(slot)];
                }
            }
            let normalise = |(sum, prior): (&mut Vec2, &f32)| {
                // Only the foreground's product can overflow, so it is met in the log domain.
                let (log_foreground, background) = (sum.x + prior + log_share, sum.y);
                let shrink = (-log_foreground.abs()).exp();
                let (foreground, scale) =
                    if log_foreground > 0.0 { (1.0, shrink) } else { (shrink, 1.0) };
                let total = foreground + background * scale;
                *sum = Vec2::new(foreground, scale) / total;
                f64::from(total.ln() + log_foreground.max(0.0))
            };
            sums.iter_mut().zip(priors).map(normalise).sum::<f64>()
        });
        // Summed in order, so that the number of threads cannot change the result.
        by_block.collect::<Vec<f64>>().iter().sum()
    }

    /// Eq. 17, 20 and 21.
    fn maximise(&mut self) {
        let tallies: Vec<_> =
            (0..self.views.len()).into_par_iter().map(|view| self.tally(view)).collect();
        let bins = self.parameters.foreground.len();
        let mut foreground = vec![PSEUDO_COUNT; bins];
        let mut shares = Vec::new();
        for (view, tally) in tallies.iter().enumerate() {
            let known = &self.views[view].known_background;
            let background = &mut self.parameters.backgrounds[view];
            for (slot, (&known, &[as_foreground, as_background])) in
                known.iter().zip(tally).enumerate()
            {
                foreground[slot % bins] += as_foreground;
                background[slot] = as_background + known + PSEUDO_COUNT;
            }
            background.chunks_mut(bins).for_each(normalise);
            shares.push(tally.iter().map(|counts| counts[1]).sum::<f64>() + PSEUDO_COUNT);
        }
        shares.push(self.posteriors.iter().map(|p| f64::from(p.x)).sum::<f64>() + PSEUDO_COUNT);
        normalise(&mut shares);
        normalise(&mut foreground);
        self.parameters.foreground = foreground;
        self.parameters.foreground_share = shares[self.views.len()];
        self.parameters.background_shares.copy_from_slice(&shares[..self.views.len()]);
        self.tables = self.parameters.tables(self.views);
    }

    /// By slot: how many samples drew their colour in this view from `H^F`, and how many from `H_i`.
    fn tally(&self, view: usize) -> Vec<[f64; 2]> {
        let table = &self.tables[view];
        let mut sums = vec![glam::DVec2::ZERO; table.len()];
        for (&slot, posterior) in self.views[view].slots.iter().zip(&self.posteriors) {
            sums[usize::from(slot)] += posterior.as_dvec2();
        }
        let counts = sums.iter().zip(table).map(|(sum, entry)| {
            let not_stray = 1.0 - STRAY_CHANCE * f64::from((-entry.x).exp());
            [sum.x * not_stray.max(0.0), sum.y * f64::from(entry.y)]
        });
        counts.collect()
    }

    /// Eq. 9, and the pseudo-counts.
    fn log_prior(&self) -> f64 {
        let Parameters { foreground, backgrounds, foreground_share, background_shares } =
            &self.parameters;
        let others = foreground.iter().chain(background_shares).chain([foreground_share]);
        let known = self.views.iter().flat_map(|view| &view.known_background);
        let backgrounds = backgrounds.iter().flatten().zip(known);
        backgrounds.map(|(share, known)| (known + PSEUDO_COUNT) * share.ln()).sum::<f64>()
            + others.map(|share| PSEUDO_COUNT * share.ln()).sum::<f64>()
    }
}

impl Parameters {
    fn tables(&self, views: &[Observations]) -> Vec<Vec<Vec2>> {
        views.iter().enumerate().map(|(view, seen)| self.table(view, &seen.interior)).collect()
    }

    /// By slot: the logarithm of the foreground's factor, and the view's background hypothesis.
    fn table(&self, view: usize, interior: &[f64]) -> Vec<Vec2> {
        let share = self.background_shares[view];
        let by_bin = interior.iter().zip(&self.foreground).map(|(interior, foreground)| {
            let ratio = (1.0 - STRAY_CHANCE) * foreground / interior + STRAY_CHANCE;
            (ratio.ln() as f32, share / interior)
        });
        let by_bin: Vec<_> = by_bin.collect();
        let seen = self.backgrounds[view].iter().zip(by_bin.iter().cycle());
        seen.map(|(background, &(log_ratio, scale))| {
            Vec2::new(log_ratio, (background * scale) as f32)
        })
        .chain([Vec2::new(0.0, share as f32)])
        .collect()
    }
}

fn normalise(counts: &mut [f64]) {
    let total: f64 = counts.iter().sum();
    counts.iter_mut().for_each(|count| *count /= total);
}
