//! Holding an outline where the picture has not changed, so that noise cannot make it flicker.

use hullcut_matching::Grey;
use hullcut_scene::{Mask, Raster, box_blur, quantile};

use super::survey_of;

/// What the last frame's label counts where nothing has changed.
const HOLD_LOG_ODDS: f32 = 2.0;
/// The hold is halved by a change of this many times the noise, plus this many 8-bit levels.
const NOISE_FACTOR: f32 = 2.0;
const LEAST_CHANGE: f32 = 0.7;
/// The noise is the typical change, unless that is so large that the camera must be moving.
const MOST_NOISE: f32 = 3.0;
const LOWER_MEDIAN: f32 = 0.5_f32.next_down();
const SURVEY_POINTS: usize = 1_000;

/// For each pixel, the log-odds that keep its last label.
pub(super) struct Hold(pub(super) Raster<f32>);

impl Hold {
    pub(super) fn between(now: &Grey, before: Option<&Grey>) -> Self {
        let Some(before) = before else { return Self(now.map(|_| 0.0)) };
        let change = box_blur(&now.zip_map(before, |a, b| (a - b).abs()), 2);
        let surveyed = survey_of(change.bounds(), SURVEY_POINTS).map(|pixel| change[pixel]);
        let noise = quantile(surveyed, LOWER_MEDIAN).unwrap_or(0.0).min(MOST_NOISE);
        let halving = NOISE_FACTOR * noise + LEAST_CHANGE;
        Self(change.map(|change| HOLD_LOG_ODDS / (1.0 + (change / halving).powi(4))))
    }

    pub(super) fn towards(&self, last: &Mask) -> Raster<f32> {
        self.0.zip_map(last, |&hold, &label| if label == 0 { -hold } else { hold })
    }
}
