//! Signs that a view, or a whole result, is wrong.

use hullcut_scene::{Camera, Mask, View, quantile};
use rayon::prelude::*;

use crate::consensus::Assembly;
use crate::space::Samples;

/// The reprojection is good to about this many sample spacings.
const RIM_SPACINGS: f32 = 0.6;
/// A view cut from the hull and its colours needs no outline from the model if it agrees this well.
pub(crate) const SURE_AGREEMENT: f32 = 0.998;
/// A view strays if its agreement is this far below the typical view's.
const STRAY_SHORTFALL: f32 = 0.05;
/// This far below, it is not showing the same scene from the same place.
const CONTRADICTION_SHORTFALL: f32 = 0.15;
/// Views that typically agree less than this have not found one solid thing.
const LEAST_AGREEMENT: f32 = 0.7;
/// A hull of fewer samples is noise.
const FEWEST_SAMPLES: usize = 20;
/// An outline through flat colour scores 1 here and a crisp one about 0.15. If a quarter of
/// the views are beyond this, they have no outline in common.
const MOST_OUTLINE_COST: f32 = 0.4;
/// An image whose levels span less than this, but for a thousandth at each end, is blank.
const LEAST_RANGE: u8 = 10;
const LEVELS_SURVEYED: usize = 10_000;

/// The overlap of a mask and the hull's reprojection, leaving out the rim that samples cannot resolve.
pub(crate) fn agreement(mask: &Mask, camera: &Camera, hull: &Samples) -> f32 {
    let rim_px = (RIM_SPACINGS * hull.spacing_px(camera)).max(1.0);
    let (mut shared, mut disputed) = (0_u32, 0_u32);
    for (&inside_px, &label) in
        hull.outline_in(camera, rim_px as usize + 1).pixels().iter().zip(mask.pixels())
    {
        shared += u32::from((label != 0) & (inside_px >= -rim_px));
        disputed += u32::from(if label != 0 { inside_px < -rim_px } else { inside_px > rim_px });
    }
    if disputed == 0 { 1.0 } else { shared as f32 / (shared + disputed) as f32 }
}

pub(crate) fn is_stray(agreement: f32, typical_agreement: f32) -> bool {
    agreement < (typical_agreement - STRAY_SHORTFALL).max(LEAST_AGREEMENT)
}

pub(crate) fn contradicts(agreement: f32, typical_agreement: f32) -> bool {
    agreement < typical_agreement - CONTRADICTION_SHORTFALL
}

/// Whether the view has neither a depth reading nor a photo with anything in it.
pub(crate) fn is_blank(view: &View) -> bool {
    let has_picture = view.photo.as_ref().is_some_and(|photo| {
        let some = photo.pixels().iter().step_by((photo.pixels().len() / LEVELS_SURVEYED) | 1);
        (0..3).any(|channel| {
            let mut levels: Vec<u8> = some.clone().map(|rgb| rgb[channel]).collect();
            levels.sort_unstable();
            let tail = levels.len() / 1000;
            levels[levels.len() - 1 - tail] - levels[tail] >= LEAST_RANGE
        })
    });
    !has_picture && view.depth.as_ref().is_none_or(|depth| depth.pixels().iter().all(|&z| z == 0.0))
}

pub(crate) fn shows_a_subject(hull: &Samples, close: &Assembly, typical_agreement: f32) -> bool {
    // Depth carves an empty stage away by itself, and its holes make outlines look worse than they are.
    let has_depth = close.canvases.iter().any(|canvas| canvas.view.depth.is_some());
    hull.points.len() >= FEWEST_SAMPLES
        && typical_agreement >= LEAST_AGREEMENT
        && (has_depth || share_an_outline(close))
}

fn share_an_outline(close: &Assembly) -> bool {
    let views = close.canvases.par_iter().zip(&close.masks).with_max_len(1);
    let costs: Vec<f32> = views.map(|(canvas, mask)| canvas.outline_cost(mask)).collect();
    quantile(costs, 0.75).is_some_and(|cost| cost <= MOST_OUTLINE_COST)
}
