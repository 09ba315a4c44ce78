//! Which of the things that the model can outline is the subject.
//!
//! Each kind of prompt, given in every key view, starts a hypothesis. Its masks vote, the hull is
//! reprojected, and each view answers again to that. The subject is the hypothesis that ends up large,
//! confident, consistent in 3D, crisply outlined and clear of the known background.

use glam::Vec3;
use hullcut_scene::{Camera, Mask, Outliner, Prompt, Proposal, Raster, View};
use hullcut_spec::MethodOptions;
use rayon::prelude::*;

use super::sitting::{Sitting, mask_of, most_like};
use super::trace::revote;
use crate::canvas::Canvas;
use crate::consensus::hull_of;
use crate::cues::KNOWN_BACKGROUND;
use crate::layer::Layer;
use crate::locate::Located;
use crate::space::{Points, Samples};

/// Telling one thing from another takes fewer input pixels than tracing it.
const SEARCH_SIDE_PX: usize = 448;
const SEARCH_SAMPLES: usize = 40_000;
const ROUNDS: usize = 2;
/// Hypotheses whose masks overlap this much are the same, and only one is followed.
const SAME_OVERLAP: f32 = 0.9;
/// Only this many of the best are prompted for again.
const FOLLOWED: usize = 3;
/// The box for the whole common volume is shrunk by this share on each side.
const VOLUME_INSET: f32 = 0.08;
/// Size counts by this power, so that the whole subject beats a part of it that is as consistent.
const AREA_POWER: f32 = 0.25;
/// The share of the score that is lost by lying wholly on known background.
const BACKGROUND_PENALTY: f32 = 0.8;
/// The share of the score that is lost by covering the image's whole border. The model fades at the
/// very edge, so that is measured a little way in.
const BORDER_PENALTY: f32 = 3.0;
const BORDER_INSET_PX: usize = 1;

struct KeyView<'a> {
    index: usize,
    sitting: Sitting<'a>,

    overview: &'a Canvas,
    evidence: Raster<f32>,
}

#[derive(Clone)]
struct Hypothesis {
    /// One for each key view.
    proposals: Vec<Proposal>,
    masks: Vec<Mask>,
    hull: Samples,
    reprojections: Vec<Mask>,
    score: f32,
}

struct Search<'a> {
    keys: Vec<KeyView<'a>>,
    samples: Samples,
    objections: Vec<u8>,
}

/// The subject's hull by the key views.
/// `proposed` is the EM's hull, and may be empty.
pub(crate) fn search(
    outliner: &dyn Outliner,
    views: &[&View],
    key_views: &[usize],
    located: &Located,
    proposed: &Samples,
    options: &MethodOptions,
) -> Option<Samples> {
    let (samples, evidence) = located.cues.sift(&located.volume.draw(SEARCH_SAMPLES, options.seed));
    let key_view = |&index: &usize| {
        let view = views[index];
        let sitting =
            Sitting::new(outliner, view, samples.window_in(&view.camera)?, SEARCH_SIDE_PX)?;
        let overview = &located.overview.canvases[index];
        let evidence =
            Layer { camera: overview.camera().clone(), values: overview.evidence.clone() };
        Some(KeyView { index, evidence: evidence.seen_by(&sitting.camera, 0.0), overview, sitting })
    };
    let keys: Vec<KeyView> = key_views.par_iter().filter_map(key_view).collect();
    let search = Search { keys, samples, objections: evidence.objections };

    // In a room, the EM's hull trails off along skirting boards and furniture.
    let bulk = proposed.bulk();
    let answers: Vec<Vec<Proposal>> =
        search.keys.par_iter().map(|key| first_answers(key, proposed, &bulk)).collect();
    let kinds = (0..answers.first()?.len()).into_par_iter();
    let mut hypotheses: Vec<Hypothesis> = kinds
        .map(|kind| search.judge(answers.iter().map(|of_view| of_view[kind].clone()).collect()))
        .collect();
    for _ in 0..ROUNDS {
        hypotheses = best_distinct(hypotheses);
        let refined: Vec<Hypothesis> =
            hypotheses.par_iter().map(|hypothesis| search.refine(hypothesis, &answers)).collect();
        hypotheses.extend(refined);
    }
    let best = best_distinct(hypotheses).into_iter().next().filter(|best| best.score > 0.0)?;
    let outline = |(key, proposal): (&KeyView, Proposal)| {
        (
            &views[key.index].camera,
            Layer { camera: key.sitting.camera.clone(), values: proposal.logits },
        )
    };
    let outlines: Vec<_> = search.keys.iter().zip(best.proposals).map(outline).collect();
    Some(revote(&best.hull, &outlines, &located.cues, options))
}

/// The same kinds of answer in every view: to the EM's regions, to their bulk, to a box round the common
/// volume, and three each to clicks on the EM's centre and on the cameras' aim.
fn first_answers(key: &KeyView, proposed: &Samples, bulk: &Samples) -> Vec<Proposal> {
    let (sitting, camera) = (&key.sitting, &key.sitting.camera);
    let whole = key
        .evidence
        .bounds_where(|&log_odds| log_odds > KNOWN_BACKGROUND)
        .unwrap_or(camera.bounds());
    let inset = whole.inset(VOLUME_INSET);
    let centres = [heart_of(proposed), Vec3::ZERO];
    let clicks = Points::new(proposed.points.world_from_local(), centres).project(camera);
    let click = |index: usize| {
        let at = glam::Vec2::new(clicks.x[index], clicks.y[index]);
        Prompt {
            clicks: vec![sitting.click(if at.is_finite() { at } else { glam::Vec2::ZERO })],
            ..Prompt::default()
        }
    };
    let mut answers = sitting.ask(&[sitting.box_prompt(inset), click(0), click(1)]).into_iter();
    let [to_volume, ..] = answers.next().expect("one answer for each prompt");
    let [to_em, to_bulk] = [proposed, bulk].map(|hull| {
        sitting.redraw(&hull.mask_in(camera), None).unwrap_or_else(|| to_volume.clone())
    });
    [to_em, to_bulk, to_volume]
        .into_iter()
        .chain(answers.flat_map(|[_, readings @ ..]| readings))
        .collect()
}

/// The sample nearest to the centroid, which itself may lie in a gap.
fn heart_of(hull: &Samples) -> Vec3 {
    let centroid = hull.points.in_local().sum::<Vec3>() / hull.points.len() as f32;
    let nearest =
        hull.points.in_local().min_by(|a, b| a.distance(centroid).total_cmp(&b.distance(centroid)));
    nearest.unwrap_or_default()
}

fn best_distinct(mut hypotheses: Vec<Hypothesis>) -> Vec<Hypothesis> {
    hypotheses.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Hypothesis> = Vec::new();
    for hypothesis in hypotheses {
        let repeats = |other: &Hypothesis| {
            other.masks.iter().zip(&hypothesis.masks).all(|(a, b)| a.iou(b) > SAME_OVERLAP)
        };
        if kept.len() < FOLLOWED && !kept.iter().any(repeats) {
            kept.push(hypothesis);
        }
    }
    kept
}

impl KeyView<'_> {
    /// High for a stretch of wall or floor, whose outline the prompt drew and not the photo.
    fn outline_cost(&self, proposal: &Proposal) -> f32 {
        let logits = Layer { camera: self.sitting.camera.clone(), values: proposal.logits.clone() };
        self.overview.outline_cost(&logits.mask_in(self.overview.camera()))
    }
}

impl Search<'_> {
    fn cameras(&self) -> impl Iterator<Item = &Camera> {
        self.keys.iter().map(|key| &key.sitting.camera)
    }

    fn judge(&self, proposals: Vec<Proposal>) -> Hypothesis {
        let masks: Vec<Mask> = proposals.iter().map(mask_of).collect();
        let hull = hull_of(masks.iter().zip(self.cameras()), &self.samples, &self.objections);
        let reprojections: Vec<Mask> = self.cameras().map(|camera| hull.mask_in(camera)).collect();
        let of_view = |view: usize| {
            let mask = &masks[view];
            let area_px = mask.area_px().max(1) as f32;
            let pairs = mask.pixels().iter().zip(self.keys[view].evidence.pixels());
            let on_background = pairs
                .filter(|&(&label, &log_odds)| label != 0 && log_odds <= KNOWN_BACKGROUND)
                .count() as f32;
            mask.iou(&reprojections[view])
                * proposals[view].predicted_iou.max(0.0)
                * (area_px / mask.pixels().len() as f32).powf(AREA_POWER)
                * (1.0 - BACKGROUND_PENALTY * on_background / area_px)
                * (1.0 - BORDER_PENALTY * border_share(mask)).max(0.0)
                * (1.0 - self.keys[view].outline_cost(&proposals[view]))
        };
        let score = (0..masks.len()).map(of_view).sum::<f32>() / masks.len() as f32;
        Hypothesis { proposals, masks, hull, reprojections, score }
    }

    /// Each view takes whichever of its answers, old or new, best fits the hypothesis's hull.
    fn refine(&self, hypothesis: &Hypothesis, answers: &[Vec<Proposal>]) -> Hypothesis {
        let choose = |(view, key): (usize, &KeyView)| {
            let expected = &hypothesis.reprojections[view];
            let fresh = key.sitting.redraw(expected, None);
            let earlier = answers[view].iter().chain([&hypothesis.proposals[view]]).cloned();
            most_like(expected, earlier.chain(fresh)).expect("there are candidates")
        };
        self.judge(self.keys.par_iter().enumerate().map(choose).collect())
    }
}

fn border_share(mask: &Mask) -> f32 {
    let (first, right, bottom) =
        (BORDER_INSET_PX, mask.width() - 1 - BORDER_INSET_PX, mask.height() - 1 - BORDER_INSET_PX);
    let across = (first..=right).flat_map(|x| [(x, first), (x, bottom)]);
    let ring = across.chain((first..=bottom).flat_map(|y| [(first, y), (right, y)]));
    ring.clone().filter(|&pixel| mask[pixel] != 0).count() as f32 / ring.count() as f32
}
