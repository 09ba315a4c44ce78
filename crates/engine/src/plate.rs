//! Evidence from a plate: how much likelier a pixel is as subject than as the empty stage.
//!
//! The stage may show as it is, to within noise, or in shadow: darker, but of the same hue. Colours
//! are compared as luma and chroma because that is how cameras and codecs spread their errors.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec3;
use hullcut_scene::{Photo, Plate, Raster, Rect, Rgb, quantile};

/// No pixel's log-odds goes beyond this either way.
pub const MOST_LOG_ODDS: f32 = 6.0;

/// Exposure and noise are judged from about this many pixels.
const SURVEY_PIXELS: usize = 2_000;
/// In 8-bit levels of luma and of chroma. Quantisation and compression leave this much in any image.
const LEAST_NOISE: [f32; 2] = [1.5, 1.2];
/// Beside an edge of the plate, this share of its contrast counts as noise: edges shake and ring.
const EDGE_NOISE_SHARE: f32 = 0.12;
/// A subject's colours fill about this volume of luma and chroma levels.
pub const SUBJECT_COLOUR_VOLUME: f32 = 150.0 * 60.0 * 60.0;
/// How much of the stage near a subject lies in its shadow.
const SHADOW_SHARE: f32 = 0.1;
/// Light from a subject raises a pixel's level to at most this share.
const BRIGHTEST_SPILL: f32 = 1.15;
/// A shadow is lit by other light, so its chroma strays by this share of the luma that it loses, and
/// by this share of the stage's own chroma.
const SHADOW_TINT: f32 = 0.06;
const SHADOW_FADING: f32 = 0.08;

/// How readily a darkening is put down to shadow.
#[derive(Clone, Copy)]
struct Shadows {
    /// A shadow leaves at least this share of a pixel's level.
    deepest: f32,
    most_odds: f32,
}

/// Grey cloth before a grey floor looks just like a shadow, so that explanation is never decisive.
const WARY: Shadows = Shadows { deepest: 0.45, most_odds: 4.5 };
/// Once the subject's colours are known, they guard such cloth.
const INFORMED: Shadows = Shadows { deepest: 0.3, most_odds: 50.0 };

/// Each pixel's log-odds of being subject. The photo and the plate have the same size.
pub(crate) fn plate_log_odds(photo: &Photo, plate: &Plate) -> Raster<f32> {
    let stage = EmptyStage::new(plate);
    stage.log_odds(photo, stage.lighting(photo), photo.bounds())
}

/// A plate, prepared for comparison with many photos.
#[derive(Clone, Debug)]
pub struct EmptyStage {
    colour: Photo,
    /// Each pixel's own share of the noise, in 8-bit levels.
    unrest: Raster<u8>,
}

/// How one photo differs from the plate where both show the stage.
#[derive(Clone, Copy, Debug)]
pub struct Lighting {
    /// The photo's red, green and blue over the plate's.
    pub gain: Vec3,
    /// Standard deviations in 8-bit levels.
    pub luma_noise: f32,
    pub chroma_noise: f32,
}

/// Luma and two chromas (ITU-R BT.601), with grey at 0.
#[inline(always)]
pub fn luma_and_chroma([red, green, blue]: [f32; 3]) -> [f32; 3] {
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    [luma, 0.564 * (blue - luma), 0.713 * (red - luma)]
}

impl EmptyStage {
    pub fn new(plate: &Plate) -> Self {
        let (width, height) = plate.colour.size();
        let green = plate.colour.map(|colour| colour[1]);
        let mut unrest = Raster::filled(width, height, 0);
        for y in 0..height {
            let [above, here, below] =
                [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| green.row(y));
            let neighbours = here.windows(3).zip(above[1..].iter().zip(&below[1..]));
            for (unrest, (beside, (above, below))) in
                unrest.row_mut(y)[1..].iter_mut().zip(neighbours)
            {
                let contrast = beside[0].abs_diff(beside[2]).max(above.abs_diff(*below));
                *unrest =
                    ((u16::from(contrast) * (EDGE_NOISE_SHARE * 256.0) as u16 + 128) >> 8) as u8;
            }
        }
        if let Some(noise) = &plate.noise {
            unrest = unrest.zip_map(noise, |&unrest, &noise| unrest.max(noise as u8));
        }
        Self { colour: plate.colour.clone(), unrest }
    }

    pub fn colour(&self) -> &Photo {
        &self.colour
    }

    /// Judges exposure and noise from the pixels that agree best, so the subject may fill most of
    /// the photo.
    pub fn lighting(&self, photo: &Photo) -> Lighting {
        let step = (photo.pixels().len() / SURVEY_PIXELS).isqrt().max(1);
        let columns = || (step / 2..photo.width()).step_by(step);
        let surveyed =
            (step / 2..photo.height()).step_by(step).flat_map(|y| columns().map(move |x| (x, y)));
        let levels = |colour: Rgb| Vec3::from_array(colour.map(f32::from));
        let pairs = surveyed.map(|at| (levels(photo[at]), levels(self.colour[at])));
        // Clipped pixels show neither gain nor noise.
        let pairs: Vec<_> =
            pairs.filter(|(_, plate)| (24.0..245.0).contains(&plate.max_element())).collect();
        if pairs.is_empty() {
            return Lighting {
                gain: Vec3::ONE,
                luma_noise: LEAST_NOISE[0],
                chroma_noise: LEAST_NOISE[1],
            };
        }
        let gain = Vec3::from_array([0, 1, 2].map(|channel| {
            densest_value(
                pairs
                    .iter()
                    .map(|(photo, plate)| (photo[channel] + 1.0) / (plate[channel] + 1.0))
                    .collect(),
            )
        }));
        let residuals: Vec<_> = pairs
            .iter()
            .map(|(photo, plate)| luma_and_chroma((photo - gain * plate).to_array()))
            .collect();
        // A third of normal errors lie within 0.43 standard deviations.
        let deviation = |channel: usize| {
            let sizes = residuals.iter().map(|residual| residual[channel].abs());
            quantile(sizes, 1.0 / 3.0).unwrap_or(0.0) / 0.43
        };
        Lighting {
            gain,
            luma_noise: deviation(0).max(LEAST_NOISE[0]),
            chroma_noise: deviation(1).max(deviation(2)).max(LEAST_NOISE[1]),
        }
    }

    /// The log-odds of subject within `window` of the photo.
    pub fn log_odds(&self, photo: &Photo, lighting: Lighting, window: Rect) -> Raster<f32> {
        let mut values = Raster::filled(window.width(), window.height(), 1.0);
        dispatch!(Level::new(), simd => compare(simd, self, photo, (lighting, WARY), window, &mut values));
        values
    }

    /// The same for a subject whose colours are known. `familiarity` says, for each pixel of the
    /// window, how many times more of its colour this subject has than subjects in general.
    pub fn log_odds_given(
        &self,
        photo: &Photo,
        lighting: Lighting,
        window: Rect,
        mut familiarity: Raster<f32>,
    ) -> Raster<f32> {
        dispatch!(Level::new(), simd => compare(simd, self, photo, (lighting, INFORMED), window, &mut familiarity));
        familiarity
    }

    /// A window of the plate, exposed like a photo.
    pub fn relit(&self, lighting: Lighting, window: Rect) -> Photo {
        let levels = lighting.gain.to_array().map(|gain| -> [u8; 256] {
            std::array::from_fn(|level| (level as f32 * gain + 0.5) as u8)
        });
        let mut relit = self.colour.cropped(window);
        for [red, green, blue] in relit.pixels_mut() {
            (*red, *green, *blue) = (
                levels[0][usize::from(*red)],
                levels[1][usize::from(*green)],
                levels[2][usize::from(*blue)],
            );
        }
        relit
    }
}

/// The middle of the narrowest range that holds a third of the values.
fn densest_value(mut values: Vec<f32>) -> f32 {
    values.sort_unstable_by(f32::total_cmp);
    let span = |range: &&[f32]| range[range.len() - 1] - range[0];
    let narrowest =
        values.windows(values.len().div_ceil(3)).min_by(|a, b| span(a).total_cmp(&span(b)));
    narrowest.map_or(1.0, |range| range[range.len() / 2])
}

/// `log_odds` comes in holding the familiarity.
#[simd]
fn compare<S: Simd>(
    _: S,
    stage: &EmptyStage,
    photo: &Photo,
    (lighting, shadows): (Lighting, Shadows),
    window: Rect,
    log_odds: &mut Raster<f32>,
) {
    let gain = lighting.gain.to_array();
    for y in window.rows() {
        let (seen, empty) =
            (&photo.row(y)[window.columns()], &stage.colour.row(y)[window.columns()]);
        let pixels = seen.iter().zip(empty).zip(&stage.unrest.row(y)[window.columns()]);
        for (log_odds, ((seen, empty), &unrest)) in
            log_odds.row_mut(y - window.top).iter_mut().zip(pixels)
        {
            let relit = |channel: usize| at_most(f32::from(empty[channel]) * gain[channel], 255.0);
            let seen = luma_and_chroma([seen[0].into(), seen[1].into(), seen[2].into()]);
            let empty = luma_and_chroma([relit(0), relit(1), relit(2)]);
            *log_odds =
                -rough_ln(stage_odds(seen, empty, unrest.into(), lighting, shadows, *log_odds));
        }
    }
}

/// The odds of stage against subject, within the bounds of [`MOST_LOG_ODDS`]. The densities have
/// polynomial tails, which suit codecs better than a Gaussian's and need no exponential.
#[inline(always)]
fn stage_odds(
    seen: [f32; 3],
    empty: [f32; 3],
    unrest: f32,
    lighting: Lighting,
    shadows: Shadows,
    familiarity: f32,
) -> f32 {
    const MOST_ODDS: f32 = 403.0;
    let luma_variance = lighting.luma_noise.powi(2) + unrest * unrest;
    let chroma_variance = lighting.chroma_noise.powi(2) + 0.25 * unrest * unrest;
    let chroma_gap =
        |level: f32| (seen[1] - level * empty[1]).powi(2) + (seen[2] - level * empty[2]).powi(2);
    let darkening = empty[0] - seen[0];

    let tail =
        1.0 + (darkening * darkening / luma_variance + chroma_gap(1.0) / chroma_variance) / 12.0;
    let volume = SUBJECT_COLOUR_VOLUME / familiarity;
    let lit = volume / 20.0 / (luma_variance.sqrt() * chroma_variance * tail.powi(6));

    let level = (seen[0] + 1.0) / (empty[0] + 1.0);
    let edge = at_most(level - shadows.deepest, BRIGHTEST_SPILL - level);
    let plausibility = at_most(at_least(edge / 0.15, 0.0), 1.0).powi(2);
    let tint_variance = chroma_variance
        + (SHADOW_TINT * darkening).powi(2)
        + (SHADOW_FADING * level).powi(2) * (empty[1].powi(2) + empty[2].powi(2));
    let tail = 1.0 + chroma_gap(level) / tint_variance / 8.0;
    let shaded = volume * SHADOW_SHARE / 4.0 / ((empty[0] + 16.0) * tint_variance * tail.powi(4));

    at_most(lit + plausibility * at_most(shaded, shadows.most_odds) + 1.0 / MOST_ODDS, MOST_ODDS)
}

/// Unlike `f32::min` and `max`, these are one vector instruction, as they need not mind NaN.
#[inline(always)]
fn at_most(value: f32, limit: f32) -> f32 {
    if value < limit { value } else { limit }
}

#[inline(always)]
fn at_least(value: f32, limit: f32) -> f32 {
    if value > limit { value } else { limit }
}

/// Within 0.03 of the natural logarithm: a float's bits are nearly linear in it.
#[inline(always)]
fn rough_ln(value: f32) -> f32 {
    let octaves = (value.to_bits() as i32 - 1.0_f32.to_bits() as i32) as f32 / (1 << 23) as f32;
    at_least(at_most(octaves * std::f32::consts::LN_2 + 0.03, MOST_LOG_ODDS), -MOST_LOG_ODDS)
}

#[cfg(test)]
mod tests {
    use hullcut_sample::Scene;

    use super::*;

    fn iou_after(change: impl Fn(&Rgb) -> Rgb, noise: f32) -> f32 {
        let scene = Scene { width: 320, height: 240, noise, ..Scene::default() };
        let shot = scene.shot(1, 0);
        let photo = shot.view.photo.unwrap().map(change);
        let log_odds = plate_log_odds(&photo, &scene.plate(1).unwrap());
        assert!(log_odds.pixels().iter().all(|log_odds| log_odds.abs() <= MOST_LOG_ODDS));
        // Pixels that the outline crosses are the cut's business.
        let found = log_odds.zip_map(&shot.coverage, |&log_odds, &coverage| {
            u8::from(log_odds > 0.0 && matches!(coverage, 0 | 255))
        });
        found.iou(&shot.coverage.map(|&coverage| u8::from(coverage == 255)))
    }

    #[test]
    fn the_subject_stands_out_and_its_shadows_do_not() {
        assert!(iou_after(|&colour| colour, 1.5) > 0.95);
    }

    #[test]
    fn exposure_white_balance_and_noise_are_allowed_for() {
        let drifted =
            |colour: &Rgb| [0, 1, 2].map(|c| (f32::from(colour[c]) * [0.7, 0.8, 0.9][c]) as u8);
        assert!(iou_after(drifted, 1.5) > 0.93);
        assert!(iou_after(|&colour| colour, 6.0) > 0.8);
    }

    #[test]
    fn a_subject_that_fills_most_of_the_photo_does_not_skew_the_lighting() {
        let colour = Photo::from_fn(100, 100, |x, y| [60 + x as u8, 80 + y as u8, 120]);
        let photo = Photo::from_fn(100, 100, |x, y| match x < 60 {
            true => [(x * 37 + y * 11) as u8, (x * y) as u8, (x * 5 + y * 53) as u8],
            false => colour[(x, y)],
        });
        let lighting = EmptyStage::new(&Plate { colour, noise: None }).lighting(&photo);
        assert!(lighting.gain.abs_diff_eq(Vec3::ONE, 0.01) && lighting.luma_noise < 2.0);
    }
}
