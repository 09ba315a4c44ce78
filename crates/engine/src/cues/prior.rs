//! Another program's masks. They vote among themselves first, and those that lose are set aside.

use hullcut_scene::{Camera, Mask, Raster, SUBJECT, View, box_blur, median};

use super::{Cue, SampleEvidence, Survey, add};
use crate::consensus::hull_of;
use crate::review::agreement;
use crate::space::Samples;

/// Stronger than any first guess, and weaker than the other views far from their outline.
const PRIOR_LOG_ODDS: f32 = 3.0;
/// A prior fades over this share of its size at the outline, which the cut places better.
const FADE_SHARE: f32 = 0.01;
/// A prior is set aside if it overlaps the priors' hull less than this share of what the typical one does.
const LEAST_RELATIVE_OVERLAP: f32 = 0.6;
/// Fewer priors than this cannot outvote one another.
const FEWEST_VOTERS: usize = 3;
/// The trusted priors together count for this much in the EM, however few they are.
const JOINT_LOG_ODDS: f32 = 12.0;

struct Priors {
    /// As thumbnails.
    trusted: Vec<(Camera, Mask)>,
    set_aside: Vec<String>,
    /// What the trusted priors agree on, if they are enough to outvote one another.
    hull: Option<Samples>,
}

pub(super) fn find(survey: &Survey) -> Option<Box<dyn Cue>> {
    let hard = |prior: &Mask| prior.map(|&value| SUBJECT * u8::from(value > SUBJECT / 2));
    let with_prior = survey
        .overviews
        .iter()
        .filter_map(|view| Some((view.camera.clone(), hard(view.prior.as_ref()?))));
    let priors: Vec<_> = with_prior.collect();
    if priors.is_empty() {
        return None;
    }
    let samples = survey.samples;
    let hull_of = |priors: &[(Camera, Mask)]| {
        hull_of(
            priors.iter().map(|(camera, mask)| (mask, camera)),
            samples,
            &vec![0; samples.points.len()],
        )
    };
    let hull = hull_of(&priors);
    let overlaps: Vec<f32> =
        priors.iter().map(|(camera, mask)| agreement(mask, camera, &hull)).collect();
    let typical = median(overlaps.iter().copied())?;

    let (mut trusted, mut set_aside) = (Vec::new(), Vec::new());
    for ((camera, mask), overlap) in priors.into_iter().zip(&overlaps) {
        let is_outvoted =
            overlaps.len() >= FEWEST_VOTERS && *overlap < LEAST_RELATIVE_OVERLAP * typical;
        if is_outvoted || mask.area_px() == 0 {
            set_aside.push(camera.name);
        } else {
            trusted.push((camera, mask));
        }
    }
    let hull = (trusted.len() >= FEWEST_VOTERS).then(|| hull_of(&trusted));
    Some(Box::new(Priors { trusted, set_aside, hull }))
}

impl Cue for Priors {
    fn name(&self) -> &'static str {
        "priors"
    }

    fn warnings(&self) -> Vec<String> {
        let warning = |camera| {
            format!(
                "the prior of camera {camera} is empty or contradicts the other priors, and was not used"
            )
        };
        self.set_aside.iter().map(warning).collect()
    }

    fn weigh_pixels(&self, view: &View, log_odds: &mut Raster<f32>) {
        if let Some(prior) =
            view.prior.as_ref().filter(|_| !self.set_aside.contains(&view.camera.name))
        {
            let fade_px = (FADE_SHARE * (prior.area_px() as f32).sqrt()).round() as usize;
            let mut signed = prior.map(|&value| 2.0 * f32::from(value) / f32::from(SUBJECT) - 1.0);
            if let Some(hull) = &self.hull {
                // A limb that this prior lacks and the others need is in the hull: the prior is silent there.
                let is_outvoted =
                    hull.mask_in(&view.camera).map(|&label| label != 0).least_of_neighbours();
                signed =
                    signed.zip_map(
                        &is_outvoted,
                        |&value, &is_outvoted| if is_outvoted { value.max(0.0) } else { value },
                    );
            }
            add(log_odds, &box_blur(&signed, fade_px), |value| PRIOR_LOG_ODDS * value);
        }
    }

    fn weigh_samples(&self, samples: &Samples, evidence: &mut SampleEvidence) {
        for (camera, mask) in &self.trusted {
            for (log_odds, pixel) in evidence.log_odds.iter_mut().zip(samples.points.pixels(camera))
            {
                if mask.pixels().get(pixel as usize) == Some(&0) {
                    *log_odds -= JOINT_LOG_ODDS / self.trusted.len() as f32;
                }
            }
        }
    }
}
