//! The stages of one instant, in order: locate, EM, the model's outlines, and consensus.

use std::sync::atomic::{AtomicUsize, Ordering};

use hullcut_scene::{Camera, Outliner, View, median};
use hullcut_spec::{
    Failure, FailureKind, KeyViewRule, KeyViews, MethodOptions, Part, Progress, Stage,
};
use rayon::prelude::*;

use crate::assisted::{open_holes, search, trace, trace_together};
use crate::canvas::Canvas;
use crate::consensus::{Assembly, ROAMING, SETTLING, without_specks};
use crate::cues::{Cue, Outline};
use crate::draft::Draft;
use crate::em;
use crate::finish::Solution;
use crate::locate::{Located, locate};
use crate::method::singled_out_by;
use crate::review::{SURE_AGREEMENT, contradicts, is_blank, shows_a_subject};
use crate::space::{Samples, spread_out};

const ROAMING_ROUNDS: usize = 3;
const SETTLING_ROUNDS: usize = 3;
/// The second samples reach this share of the first hull's length beyond it.
const RESAMPLE_MARGIN: f32 = 0.08;
/// Enough directions to tell a solid from a coincidence.
const SEARCH_VIEWS: usize = 6;
/// Unless told otherwise the model traces this many views, and then any that agree less than surely.
const FIRST_KEY_VIEWS: usize = 10;

/// Fewer views than this cannot tell which of them is wrong.
const FEWEST_TO_OUTVOTE: usize = 4;

/// Hears of progress, and stops the work by failing.
pub type Checkpoint<'a> = &'a (dyn Fn(Progress) -> Result<(), Failure> + Sync);

/// Finds the subject of some views of one instant. They may be reduced, to no less than about a
/// megapixel. With an `outliner`, the method is `assisted`.
///
/// Blank views take no part. If others contradict the rest, the rest are solved again without them.
pub fn solve<'a>(
    views: &[View],
    options: &MethodOptions,
    outliner: Option<&'a dyn Outliner>,
    checkpoint: Checkpoint,
) -> Result<Solution<'a>, Failure> {
    let run = Run { options, outliner, checkpoint };
    let usable: Vec<&View> = views.par_iter().filter(|view| !is_blank(view)).collect();
    if usable.len() < 2 {
        return Err(FailureKind::NoSubject.because(
            "no subject found: fewer than two views show anything; the images are blank",
        ));
    }
    let solution = run.solve(&usable)?;
    // A stroke may well contradict the other views: that is what it is for.
    let is_sound = |(view, draft): &(&&View, &Draft)| {
        view.hints.is_some() || !contradicts(draft.agreement, solution.typical_agreement)
    };
    let sound: Vec<&View> =
        usable.iter().zip(&solution.drafts).filter(is_sound).map(|(view, _)| *view).collect();
    let can_outvote = sound.len() >= FEWEST_TO_OUTVOTE && 4 * sound.len() >= 3 * usable.len();
    if sound.len() < usable.len() && can_outvote { run.solve(&sound) } else { Ok(solution) }
}

struct Run<'a, 'b> {
    options: &'b MethodOptions,
    outliner: Option<&'a dyn Outliner>,
    checkpoint: Checkpoint<'b>,
}

impl<'a> Run<'a, '_> {
    fn solve(&self, views: &[&View]) -> Result<Solution<'a>, Failure> {
        self.step(Stage::Locate, 0, 1)?;
        let mut located = locate(views, self.options)?;
        let hull = self.propose(&mut located.overview)?;
        let (hull, mut outlines) = match self.outliner {
            Some(outliner) => self.outline(outliner, views, &located, &hull)?,
            None => (hull, views.iter().map(|_| None).collect()),
        };

        self.step(Stage::Consensus, 0, SETTLING_ROUNDS)?;
        let Located { cues, overview, .. } = located;
        for (index, outline) in outlines.iter_mut().enumerate() {
            outline.iter_mut().for_each(|outline| mend(outline, &overview, index));
        }
        let surroundings = hull
            .around(RESAMPLE_MARGIN, self.options.samples, self.options.seed)
            .ok_or_else(no_subject)?;
        let canvases = views
            .par_iter()
            .zip(&outlines)
            .with_max_len(1)
            .map(|(view, outline)| Canvas::close(view, &surroundings, &cues, outline.as_ref()));
        let mut close = Assembly::new(canvases.collect(), &surroundings, &cues);
        let mut hull = close.round(&hull, SETTLING);
        let mut rounds = if self.outliner.is_some() { 1 } else { self.rounds(SETTLING_ROUNDS) };
        let automatic =
            self.outliner.filter(|_| self.options.key_views == KeyViews::Rule(KeyViewRule::Auto));
        if let Some(outliner) = automatic {
            let trace_view = |index: usize| {
                let mut outline = trace(outliner, views[index], &hull, &cues)?;
                mend(&mut outline, &overview, index);
                Some(outline)
            };
            self.trace_unsure(&mut close, &hull, &mut outlines, &trace_view)?;
            rounds += usize::from(views.len() > FIRST_KEY_VIEWS);
        }
        for round in 1..rounds {
            self.step(Stage::Consensus, round, rounds)?;
            hull = close.round(&hull, SETTLING);
        }

        let agreements = close.agreements(&hull);
        let typical_agreement = median(agreements.iter().copied()).ok_or_else(no_subject)?;
        if !shows_a_subject(&hull, &close, typical_agreement) {
            return Err(no_subject());
        }
        let mut cue_names = cues.names();
        cue_names.extend(outlines.iter().flatten().next().map(Cue::name));
        let drafts = close.canvases.par_iter().zip(&close.masks).zip(outlines).zip(agreements);
        let drafts = drafts.map(|(((canvas, mask), outline), agreement)| {
            Draft::new(canvas, mask, outline, agreement)
        });
        Ok(Solution {
            drafts: drafts.collect(),
            warnings: cues.warnings(),
            outliner: self.outliner,
            key_views: self.options.key_views,
            cue_names,
            hull,
            surroundings,
            cues,
            typical_agreement,
        })
    }

    /// The EM's hull, grown and trimmed on the thumbnails. It may be empty.
    fn propose(&self, overview: &mut Assembly) -> Result<Samples, Failure> {
        self.step(Stage::Em, 0, ROAMING_ROUNDS + 1)?;
        let mut hull = without_specks(&em::propose(overview, self.options));
        for round in 1..=self.rounds(ROAMING_ROUNDS) {
            self.step(Stage::Em, round, ROAMING_ROUNDS + 1)?;
            hull = overview.round(&hull, ROAMING);
        }
        Ok(hull)
    }

    /// The hull by the model, and an outline for each key view.
    fn outline(
        &self,
        outliner: &dyn Outliner,
        views: &[&View],
        located: &Located,
        proposed: &Samples,
    ) -> Result<(Samples, Vec<Option<Outline>>), Failure> {
        let photos: Vec<usize> =
            (0..views.len()).filter(|&index| views[index].photo.is_some()).collect();
        if photos.len() < 2 {
            return Err(FailureKind::InvalidOptions
                .because("the assisted method needs two or more photos; use the method `em`"));
        }
        let cameras: Vec<&Camera> = photos.iter().map(|&index| &views[index].camera).collect();
        let count = match self.options.key_views {
            KeyViews::Count(count) => count,
            KeyViews::Rule(KeyViewRule::Auto) => FIRST_KEY_VIEWS,
            KeyViews::Rule(KeyViewRule::All) => photos.len(),
        };
        let ranks = spread_out(&cameras, located.volume.aim_in_world(), count, &[]);
        let keys: Vec<usize> = ranks.into_iter().map(|rank| photos[rank]).collect();

        let (done, first) = (AtomicUsize::new(0), &keys[..keys.len().min(SEARCH_VIEWS)]);
        let on_view =
            || self.step(Stage::Outline, done.fetch_add(1, Ordering::Relaxed), keys.len() + 1);
        on_view()?;
        let is_boxed = located.volume.is_given() && views.iter().any(|view| view.depth.is_some());
        let is_known = is_boxed || singled_out_by(views, self.options).is_some();
        let hull = if is_known && !proposed.points.is_empty() {
            proposed.clone()
        } else {
            search(outliner, views, first, located, proposed, self.options)
                .ok_or_else(no_subject)?
        };
        let key_views: Vec<&View> = keys.iter().map(|&index| views[index]).collect();
        let (hull, traced) =
            trace_together(outliner, &key_views, hull, &located.cues, self.options, &on_view)?;
        let mut outlines: Vec<Option<Outline>> = views.iter().map(|_| None).collect();
        keys.iter().zip(traced).for_each(|(&index, outline)| outlines[index] = outline);
        Ok((hull, outlines))
    }

    /// Outlines the views that have no outline yet and agree less than surely with `hull`.
    fn trace_unsure(
        &self,
        close: &mut Assembly,
        hull: &Samples,
        outlines: &mut [Option<Outline>],
        trace_view: &(dyn Fn(usize) -> Option<Outline> + Sync),
    ) -> Result<(), Failure> {
        let agreements = close.agreements(hull);
        let each = outlines.par_iter_mut().zip(&mut close.canvases).enumerate().with_max_len(1);
        each.try_for_each(|(index, (outline, canvas))| {
            if outline.is_none() && agreements[index] < SURE_AGREEMENT {
                self.step(Stage::Outline, FIRST_KEY_VIEWS, FIRST_KEY_VIEWS + 1)?;
                *outline = trace_view(index);
                outline.iter().for_each(|outline| canvas.hear(outline));
            }
            Ok(())
        })
    }

    fn rounds(&self, count: usize) -> usize {
        if self.options.uses(Part::Consensus) { count } else { 0 }
    }

    fn step(&self, stage: Stage, done: usize, total: usize) -> Result<(), Failure> {
        (self.checkpoint)(Progress { stage, done: done as u64, total: total as u64 })
    }
}

fn mend(outline: &mut Outline, overview: &Assembly, view: usize) {
    if let Some(mask) = overview.masks.get(view) {
        open_holes(outline, &overview.canvases[view].view, mask);
    }
}

fn no_subject() -> Failure {
    FailureKind::NoSubject.because(
        "no subject found: nothing that the cameras share stands out from the background. Check the \
         calibration with `hullcut inspect`, or paint a stroke on the subject in hints/",
    )
}
