//! Cut each view, vote in 3D, reproject, and cut again, until the views agree.

mod guide;
mod leash;
mod recut;
mod vote;

use hullcut_scene::{Camera, Mask};
use rayon::prelude::*;

pub(crate) use self::guide::Guide;
pub(crate) use self::leash::{Leash, REFINING, ROAMING, SETTLING};
pub(crate) use self::recut::recut;
use self::vote::{Ballot, vote};
use crate::canvas::Canvas;
use crate::cues::{Cues, SampleEvidence};
use crate::review::agreement;
use crate::space::Samples;

/// Parts of the hull smaller than this share of the largest are phantoms or noise.
const LEAST_PART_SHARE: f32 = 0.03;

/// A camera tells a part from the rest if this share of it lies outside their outline.
const CLEAR_SHARE: f32 = 0.15;
/// With fewer cameras, a real subject may well be hidden in all but one.
const CAMERAS_TO_TELL_PHANTOMS: usize = 5;

/// With this many photos, range cameras need not vote.
const ENOUGH_PHOTOS: usize = 4;

/// Views and samples at matching sizes, and the views' latest masks.
pub(crate) struct Assembly {
    pub(crate) canvases: Vec<Canvas>,
    pub(crate) samples: Samples,
    pub(crate) evidence: SampleEvidence,
    /// For each canvas, the pixel of each sample.
    pub(crate) pixels: Vec<Vec<u32>>,
    /// Empty before the first cut.
    pub(crate) masks: Vec<Mask>,
}

impl Assembly {
    pub(crate) fn new(canvases: Vec<Canvas>, samples: &Samples, cues: &Cues) -> Self {
        let (samples, evidence) = cues.sift(samples);
        let pixels =
            canvases.par_iter().map(|canvas| samples.points.pixels(canvas.camera())).collect();
        Self { canvases, samples, evidence, pixels, masks: Vec::new() }
    }

    /// Cuts every view, guided by `hull`, and returns the hull that the new masks agree on.
    pub(crate) fn round(&mut self, hull: &Samples, leash: Leash) -> Samples {
        let cut = |(index, canvas): (usize, &Canvas)| {
            let guide = Guide::of_hull(hull, canvas.camera(), leash.reach);
            recut(canvas, &guide, self.masks.get(index), leash).0
        };
        self.masks = self.canvases.par_iter().enumerate().with_max_len(1).map(cut).collect();
        // A range camera's readings already object to free space, and its holes must not count as well.
        let photos = self.canvases.iter().filter(|canvas| canvas.view.photo.is_some()).count();
        let all = self.masks.iter().zip(&self.canvases).zip(&self.pixels);
        let voters =
            all.filter(|((_, canvas), _)| photos < ENOUGH_PHOTOS || canvas.view.photo.is_some());
        elect(
            voters.map(|((mask, canvas), pixels)| ((mask, canvas.camera()), pixels)),
            &self.samples,
            &self.evidence.objections,
        )
    }

    pub(crate) fn agreements(&self, hull: &Samples) -> Vec<f32> {
        self.canvases
            .par_iter()
            .zip(&self.masks)
            .with_max_len(1)
            .map(|(canvas, mask)| agreement(mask, canvas.camera(), hull))
            .collect()
    }
}

/// The hull that some cameras' masks agree on.
pub(crate) fn hull_of<'a>(
    masks: impl IntoIterator<Item = (&'a Mask, &'a Camera)>,
    samples: &Samples,
    objections: &[u8],
) -> Samples {
    let masks: Vec<_> = masks.into_iter().collect();
    let pixels: Vec<Vec<u32>> =
        masks.par_iter().map(|(_, camera)| samples.points.pixels(camera)).collect();
    elect(masks.into_iter().zip(&pixels), samples, objections)
}

fn elect<'a, 'b>(
    voters: impl Iterator<Item = ((&'a Mask, &'a Camera), &'b Vec<u32>)>,
    samples: &Samples,
    objections: &[u8],
) -> Samples {
    let voters: Vec<_> = voters.collect();
    let ballots = voters.iter().map(|&((mask, camera), pixels)| Ballot {
        mask,
        pixels,
        spacing_px: samples.spacing_px(camera),
    });
    let kept = vote(&ballots.collect::<Vec<_>>(), objections);
    let parts = samples.filtered(|index| kept[index]).parts(LEAST_PART_SHARE);
    let cameras: Vec<&Camera> = voters.iter().map(|&((_, camera), _)| camera).collect();
    without_phantoms(samples.with_points([]), &parts, &cameras)
}

/// Joins `parts`, largest first, to `hull`, but for those that only one camera can tell from the larger
/// ones. A stray patch in one mask makes such a part, hidden behind the subject in all other views.
fn without_phantoms(mut hull: Samples, parts: &[Samples], cameras: &[&Camera]) -> Samples {
    for part in parts {
        let stands_clear = |camera: &&&Camera| {
            let covered = hull.mask_in(camera);
            let pixels = part.points.pixels(camera);
            let clear =
                pixels.iter().filter(|&&pixel| covered.pixels().get(pixel as usize) == Some(&0));
            clear.count() as f32 > CLEAR_SHARE * pixels.len() as f32
        };
        let needs_proof = !hull.points.is_empty() && cameras.len() >= CAMERAS_TO_TELL_PHANTOMS;
        if !needs_proof || cameras.iter().filter(stands_clear).nth(1).is_some() {
            hull = hull.with_points(hull.points.in_local().chain(part.points.in_local()));
        }
    }
    hull
}

pub(crate) fn without_specks(hull: &Samples) -> Samples {
    hull.with_points(hull.parts(LEAST_PART_SHARE).iter().flat_map(|part| part.points.in_local()))
}
