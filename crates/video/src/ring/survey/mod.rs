//! Learning the empty stage from the take itself, for cameras that have no plate.
//!
//! Where people keep moving, a pixel's commonest colour is the stage. Where somebody lingers it is not,
//! so on a few frames spread over the take the subjects are outlined and left out. What they hid in all
//! of those frames stays unknown, and is judged by colour alone.

mod finder;
mod lingering;
mod tally;

use hullcut_engine::{Solution, choose_method, solve};
use hullcut_scene::{Mask, Outliner, View};
use hullcut_spec::{Failure, FailureKind, Method};
use rayon::prelude::*;

use self::finder::Finder;
use self::tally::Tally;
pub(super) use self::tally::{Hidden, LearnedStage};
use super::backdrop::glance_reduction;
use super::marks::hardened;
use crate::{Footage, Frame, Setup};

/// Enough for a stable commonest colour, and few enough for the model.
const SURVEY_FRAMES: usize = 12;
/// So many of the frames that have hints or priors are surveyed as well.
const MOST_MARKED_FRAMES: usize = 4;
/// The still solver needs no more pixels than this.
const SOLVER_AREA_PX: usize = 1_000_000;
/// The still solver is believed if every view agrees with its hull at least this well.
const LEAST_AGREEMENT: f32 = 0.6;

/// One for each view: `None` where there is a plate, or no photo.
pub(super) fn learn_stages(
    setup: Setup,
    footage: &dyn Footage,
) -> Result<Vec<Option<LearnedStage>>, Failure> {
    let nothing = || setup.views.iter().map(|_| None).collect();
    if setup.views.iter().all(|view| view.plate.is_some()) {
        return Ok(nothing());
    }
    let first = footage.read(vec![0], 1).next().expect("a take has a frame")?;
    if first.views.iter().filter(|view| view.photo.is_some()).count() < 2 {
        return Err(FailureKind::InvalidCapture
            .because("a take from a ring needs two or more colour cameras; add their frames"));
    }
    let tally_for = |(view, stage): (&View, &View)| {
        (view.photo.is_some() && stage.plate.is_none()).then(|| Tally::new(&view.camera))
    };
    let mut tallies: Vec<_> = first.views.iter().zip(setup.views).map(tally_for).collect();
    if tallies.iter().all(Option::is_none) {
        return Ok(nothing());
    }

    let wants_model =
        choose_method(&for_solver(&first, setup), &setup.options.method).0 == Method::Assisted;
    let outliner = wants_model.then(|| setup.model.outliner()).transpose()?.flatten();
    let frames = survey_frames(footage);
    let finder = match outliner.as_deref() {
        Some(outliner) => {
            Some(Finder::new(setup, footage.read(frames.clone(), 1), &first, outliner)?)
        }
        None => None,
    };
    drop(first);
    for frame in footage.read(frames, 1) {
        let frame = frame?;
        let masks = match &finder {
            Some(finder) => finder.masks(&frame),
            None => solved_masks(&frame, setup, None)?,
        };

        let add = |((tally, view), found): ((&mut Option<Tally>, &View), Mask)| {
            let given =
                view.prior.as_ref().map(|prior| prior.subsampled(glance_reduction(&view.camera)));
            let given = given.map(|prior| hardened(&prior, setup.options.take.prior_ids));
            if let Some((tally, photo)) = tally.as_mut().zip(view.photo.as_ref()) {
                tally.add(photo, &given.unwrap_or(found));
            }
        };
        tallies.par_iter_mut().zip(&frame.views).zip(masks).for_each(add);
    }
    Ok(tallies.into_par_iter().map(|tally| tally.map(Tally::finish)).collect())
}

fn survey_frames(footage: &dyn Footage) -> Vec<usize> {
    let count = footage.frame_count();
    let spread = (0..count).step_by(count.div_ceil(SURVEY_FRAMES));
    let mut frames: Vec<_> =
        spread.chain(footage.marked_frames().into_iter().take(MOST_MARKED_FRAMES)).collect();
    frames.sort_unstable();
    frames.dedup();
    frames
}

fn for_solver(frame: &Frame, setup: Setup) -> Vec<View> {
    let reduce = |(view, stage): (&View, &View)| {
        let factor = (view.camera.bounds().area() / SOLVER_AREA_PX).isqrt().max(1);
        View { plate: stage.reduced(factor).plate, ..view.reduced(factor) }
    };
    frame.views.par_iter().zip(setup.views).map(reduce).collect()
}

/// The still solver's masks at a glance's size. They are empty if it finds nothing that it is sure of.
fn solved_masks(
    frame: &Frame,
    setup: Setup,
    outliner: Option<&dyn Outliner>,
) -> Result<Vec<Mask>, Failure> {
    let glances: Vec<_> =
        frame.views.par_iter().map(|view| view.reduced(glance_reduction(&view.camera))).collect();
    let finish = |solution: Solution| -> Vec<_> {
        glances.par_iter().map(|view| solution.finish(view)).collect()
    };
    match solve(&for_solver(frame, setup), &setup.options.method, outliner, &|_| Ok(())).map(finish)
    {
        Ok(views) if views.iter().all(|view| view.agreement >= LEAST_AGREEMENT) => {
            Ok(views.into_iter().map(|view| view.mask).collect())
        }
        Err(failure) if failure.kind != FailureKind::NoSubject => Err(failure),
        _ => Ok(glances
            .iter()
            .map(|view| Mask::filled(view.camera.width, view.camera.height, 0))
            .collect()),
    }
}
