//! The EM's part in a run: a first hull, from thumbnails.

use hullcut_spec::MethodOptions;
use rayon::prelude::*;

use super::tuples::observe;
use super::{BLOCK, Em};
use crate::colour::Palette;
use crate::consensus::Assembly;
use crate::space::Samples;

/// One palette serves all views, since they share the foreground's histogram.
const PALETTE_BINS: usize = 128;
/// The cues' pixel evidence counts at a sample's projection, up to this much a view either way.
const MOST_PIXEL_EVIDENCE: f32 = 6.0;
/// Cameras aim at their subject. Each view gives these log-odds per squared local unit from the aim,
/// counted from this radius.
const OFF_CENTRE_LOG_ODDS: f32 = -1.5;
const CENTRE_RADIUS: f32 = 0.4;

/// The samples that are more likely foreground than not.
pub(crate) fn propose(assembly: &Assembly, options: &MethodOptions) -> Samples {
    let Assembly { canvases, samples, evidence, pixels, .. } = assembly;
    let mut priors = evidence.log_odds.clone();
    for (prior, point) in priors.iter_mut().zip(samples.points.in_local()) {
        *prior += OFF_CENTRE_LOG_ODDS
            * canvases.len() as f32
            * (point.length_squared() - CENTRE_RADIUS * CENTRE_RADIUS);
    }
    priors.par_chunks_mut(BLOCK).enumerate().for_each(|(block, priors)| {
        for (canvas, pixels) in canvases.iter().zip(pixels) {
            for (prior, &pixel) in priors.iter_mut().zip(&pixels[block * BLOCK..]) {
                let log_odds = canvas.evidence.pixels().get(pixel as usize).unwrap_or(&0.0);
                *prior += log_odds.clamp(-MOST_PIXEL_EVIDENCE, MOST_PIXEL_EVIDENCE);
            }
        }
    });
    let mut chances: Vec<f32> = priors.iter().map(|prior| 1.0 / (1.0 + (-prior).exp())).collect();

    let coloured: Vec<_> =
        canvases.iter().zip(pixels).filter(|(canvas, _)| canvas.view.photo.is_some()).collect();
    if !coloured.is_empty() {
        let photos: Vec<_> = coloured.iter().map(|(canvas, _)| canvas.photo.pixels()).collect();
        let palette = Palette::fit(&photos.concat(), PALETTE_BINS);
        let observations = coloured.par_iter().map(|(canvas, pixels)| {
            let bins = palette.bins_of_photo(&canvas.photo);
            observe(&bins, palette.len(), &canvas.evidence, pixels, options.histograms)
        });
        let observations: Vec<_> = observations.collect();
        let mut em = Em::new(&observations, &priors, &chances);
        em.converge(options.iterations);
        chances = em.foreground_chances();
    }
    samples.filtered(|index| chances[index] > 0.5)
}
