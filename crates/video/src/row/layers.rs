//! What depth says of an object: its histogram against the background's (Zhang and Ngan 2010, Eq. 2),
//! and the penalty on occluded pixels (Eq. 4).

use hullcut_matching::Sight;
use hullcut_scene::{Mask, Raster, Rect, median};

use super::depth::{Depth, NOISE_STEPS};
use super::{pixels_of, survey_of};

const SURVEY_POINTS: usize = 3_000;
const BINS: usize = 128;
/// The histogram spans nearness from 0 to this many times the object's.
const SPAN: f32 = 2.0;
const REMEMBERED_COUNT: f32 = 5.0;
/// A limb may be this share of the object's distance away from any part seen so far.
const REACH_SHARE: f32 = 0.04;
/// An object lies within this share of its distance from its middle, and moves less in a frame.
pub(super) const THICKNESS_SHARE: f32 = 0.2;
const LEAST_EXPECTED_SHARE: f32 = 0.3;
/// Below this share of its peak, a histogram must keep falling by this factor from bin to bin.
const VALLEY_SHARE: f32 = 0.15;
const VALLEY_FALL: f32 = 0.75;
/// Being at the wrong depth rules a pixel out more surely than the right depth rules it in.
const MOST_FOR: f32 = 2.5;
const MOST_AGAINST: f32 = 5.0;
/// Matching spills a near surface over its edge, so depth counts this much beside a jump.
const EDGE_SHARE: f32 = 0.25;
/// ln 3.5, the paper's factor. It multiplies the background's likelihood, not its cost as printed.
const OCCLUSION_PENALTY: f32 = 1.25;
/// The floor explains its own pixels, but a foot has the same depth.
const FLOOR_LOG_ODDS: f32 = -1.0;

/// An object's front is where this share of its histogram lies nearer.
const FRONT_SHARE: f32 = 0.1;

/// The median nearness of object `id` within `window`. Where it is `expected` to be, if enough of it
/// is there: the rest of a prediction may lie on whatever has just hidden the object.
pub(super) fn nearness_of(
    depth: &Depth,
    labels: &Mask,
    id: u8,
    window: Rect,
    expected: Option<f32>,
) -> Option<f32> {
    let own = survey_of(window, SURVEY_POINTS).filter(|&pixel| labels[pixel] == id);
    let all: Vec<_> = own.filter_map(|pixel| depth.measured(pixel)).collect();
    let is_expected = |value: &f32| {
        expected.is_some_and(|near| {
            (value - near).abs() < THICKNESS_SHARE * near + NOISE_STEPS * depth.step
        })
    };
    let near: Vec<_> = all.iter().copied().filter(is_expected).collect();
    let is_enough = near.len() as f32 > LEAST_EXPECTED_SHARE * all.len() as f32;
    median(if is_enough { near } else { all }).filter(|&near| near > 0.0)
}

/// The log-odds that each pixel of `window` is the object that is predicted to lie at `nearness`.
pub(super) fn depth_log_odds(
    depth: &Depth,
    predicted: &Mask,
    (id, nearness): (u8, f32),
    window: Rect,
) -> Raster<f32> {
    let bins_per_nearness = BINS as f32 / (SPAN * nearness);
    let bin = |nearness: f32| ((nearness * bins_per_nearness) as u32 as usize).min(BINS - 1);
    let (mut object, mut background) = ([0.0; BINS], [0.0; BINS]);
    for pixel in survey_of(window, SURVEY_POINTS).filter(|&pixel| !depth.is_on_floor(pixel)) {
        match (depth.measured(pixel), predicted[pixel]) {
            (Some(nearness), 0) => background[bin(nearness)] += 1.0,
            (Some(nearness), label) if label == id => object[bin(nearness)] += 1.0,
            _ => {}
        }
    }
    // Of a hidden object, only the nearness is known.
    object[bin(nearness)] += REMEMBERED_COUNT;
    let blur = (NOISE_STEPS * depth.step).max(REACH_SHARE * nearness) * bins_per_nearness;
    let (object, background) = (one_layer(shares(&object, blur)), shares(&background, blur));
    let by_bin: [f32; BINS] = std::array::from_fn(|bin| {
        let stray = 1.0 / BINS as f32;
        let odds = (object[bin] + 0.001 * stray) / (background[bin] + 0.3 * stray);
        odds.ln().clamp(-MOST_AGAINST, MOST_FOR)
    });
    // A ray that meets the floor nearer than the object's front cannot reach the object.
    let mut beyond = 0.0;
    let front = (0..BINS).rfind(|&bin| {
        beyond += object[bin];
        beyond > FRONT_SHARE
    });
    let front = (front.unwrap_or(BINS) + 1) as f32 / bins_per_nearness;
    let jump = (2.0 * NOISE_STEPS * depth.step).max(2.0 * REACH_SHARE * nearness);
    let (last_x, last_y) = (predicted.width() - 1, predicted.height() - 1);
    Raster::from_fn(window.width(), window.height(), |x, y| {
        let (x, y) = (x + window.left, y + window.top);
        let here = depth.nearness[(x, y)];
        if depth.floor[(x, y)] > front {
            return -MOST_AGAINST;
        }
        let mut log_odds = by_bin[bin(here)];
        if depth.is_on_floor((x, y)) {
            log_odds = log_odds.min(FLOOR_LOG_ODDS);
        }
        let beside = [
            (x.saturating_sub(2), y),
            ((x + 2).min(last_x), y),
            (x, y.saturating_sub(2)),
            (x, (y + 2).min(last_y)),
        ];
        let is_edge =
            beside.iter().fold(false, |any, &at| any | ((depth.nearness[at] - here).abs() > jump));
        match depth.sight[(x, y)] {
            Sight::Matched if !is_edge => log_odds,
            Sight::Matched | Sight::Occluded => EDGE_SHARE * log_odds,
            Sight::Unknown => 0.0,
        }
    })
}

/// Lowers the odds of pixels that a neighbouring camera cannot see, which lie beside an object and
/// not on it. The paper assumes one layer of objects; here one that is hidden by another is spared,
/// since `log_odds` already holds that the depth beside the gap is its own.
pub(super) fn penalise_occlusion(log_odds: &mut Raster<f32>, depth: &Depth, window: Rect) {
    for (log_odds, pixel) in log_odds.pixels_mut().iter_mut().zip(pixels_of(window)) {
        if depth.sight[pixel] == Sight::Occluded && *log_odds <= 0.0 {
            *log_odds -= OCCLUSION_PENALTY;
        }
    }
}

/// Empties the bins beyond the first deep valley on either side of the middle. An object is one
/// layer; a second is something else that the prediction took in.
fn one_layer(mut shares: [f32; BINS]) -> [f32; BINS] {
    let middle = (BINS as f32 / SPAN) as usize;
    let (below, above) = shares.split_at_mut(middle);
    for outwards in [below.iter_mut().rev().collect::<Vec<_>>(), above.iter_mut().collect()] {
        let (mut highest, mut last) = (0.0_f32, 0.0);
        for share in outwards {
            *share =
                if last < VALLEY_SHARE * highest { share.min(VALLEY_FALL * last) } else { *share };
            (highest, last) = (highest.max(*share), *share);
        }
    }
    shares
}

/// The counts smoothed by a Gaussian of `blur` bins, and normalised.
fn shares(counts: &[f32; BINS], blur: f32) -> [f32; BINS] {
    let kernel: [f32; BINS] = std::array::from_fn(|gap| (-0.5 * (gap as f32 / blur).powi(2)).exp());
    let reach = (4.0 * blur) as usize;
    let smooth: [f32; BINS] = std::array::from_fn(|bin| {
        let near = bin.saturating_sub(reach)..BINS.min(bin.saturating_add(reach).saturating_add(1));
        near.map(|other| counts[other] * kernel[bin.abs_diff(other)]).sum()
    });
    let total = smooth.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    smooth.map(|count| count / total)
}
