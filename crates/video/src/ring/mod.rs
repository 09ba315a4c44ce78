//! Following objects on a stage with cameras all round it.
//!
//! Wide baselines give no usable disparity, so 3D samples carry the masks between views and the ids
//! through time. In each frame:
//!
//! 1. every view, reduced to a *glance*, is compared with its empty stage (`backdrop`), which is a
//!    plate or is learned from the take (`survey`);
//! 2. the glances vote on a lattice of samples (`lattice`), and the EM goes on from the last frame
//!    (`estimate`);
//! 3. the hull is split into bodies, and phantoms are dropped (`bodies`);
//! 4. bodies get their ids by place and by looks (`roster`), and corrections are applied (`marks`);
//! 5. each view is cut at full size near the hull (`outline`), and shared out by visibility (`layers`),
//!    both with help from its last frame (`memory`).

mod backdrop;
mod bodies;
mod colours;
mod estimate;
mod hills;
mod lattice;
mod layers;
mod looks;
mod marks;
mod memory;
mod outline;
mod range;
mod rim;
mod roster;
mod silhouettes;
mod survey;
mod window;

use std::ops::Range;

use hullcut_scene::Camera;
use hullcut_spec::{Failure, Part};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::backdrop::{Backdrop, Glance};
use self::bodies::Body;
use self::colours::SubjectColours;
use self::estimate::Estimate;
use self::lattice::{Cell, Lattice};
use self::layers::Layers;
use self::marks::Corrections;
use self::memory::Memory;
use self::outline::Sitter;
use self::roster::{Roster, Waypoint};
use self::silhouettes::Silhouettes;
use self::survey::LearnedStage;
use crate::{Footage, Frame, Labelled, LabelledView, Setup, Sighting, Tracker};

/// Planning looks at every this-many-th frame. At usual rates a walker moves less than a body's width.
const PLANNING_STRIDE: usize = 3;

pub struct RingTracker {
    lattice: Lattice,
    backdrops: Vec<Backdrop>,
    estimate: Estimate,
    roster: Roster,
    corrections: Corrections,
    priors_hold_ids: bool,
    uses_motion: bool,
    memories: Vec<Option<Memory>>,
}

/// For each camera that has photos and no plate, its stage as learned from the take.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LearnedStages(Vec<Option<LearnedStage>>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RingStart {
    /// The planned frames in and beside the chunk. `None` lets a take's only chunk number its own objects.
    waypoints: Option<Vec<Waypoint>>,
    corrections: Corrections,
}

impl Tracker for RingTracker {
    type Shared = LearnedStages;
    type Start = RingStart;

    /// A frame leans only lightly on the one before, so a fresh start is soon forgotten.
    const LEAD_IN_FRAMES: usize = 4;

    fn plan(
        setup: Setup,
        footage: &dyn Footage,
        chunks: &[Range<usize>],
        keep: &mut dyn FnMut(RingStart) -> Result<(), Failure>,
    ) -> Result<LearnedStages, Failure> {
        let learned = LearnedStages(survey::learn_stages(setup, footage)?);
        if chunks.len() == 1 {
            keep(RingStart::default())?;
            return Ok(learned);
        }
        let mut tracker = Self::resume(setup, learned.clone(), RingStart::default())?;
        let last = footage.frame_count() - 1;
        let mut planned: Vec<_> = (0..last)
            .step_by(PLANNING_STRIDE)
            .chain([last])
            .chain(footage.marked_frames())
            .collect();
        planned.sort_unstable();
        planned.dedup();
        let mut frames = footage.read(planned, 1);
        let mut passed: Vec<(Waypoint, Corrections)> = Vec::new();
        for chunk in chunks {
            while passed.last().is_none_or(|(waypoint, _)| waypoint.frame + 1 < chunk.end) {
                let frame = frames.next().expect("the last frame is planned")?;
                let glances = tracker.glances(&frame);
                // The vote alone has no memory, so a correction leaves distant chunks' starts as they were.
                let hull = tracker.lattice.carve(&glances);
                let mut bodies = tracker.find_bodies(frame.index, &hull, &glances);
                let waypoint = Waypoint::of(frame.index, &bodies);
                tracker.corrections.apply(&mut bodies, &tracker.lattice, &glances);
                passed.push((waypoint, tracker.corrections.clone()));
            }
            passed
                .drain(..passed.partition_point(|(waypoint, _)| waypoint.frame <= chunk.start) - 1);
            let waypoints = passed.iter().map(|(waypoint, _)| waypoint.clone()).collect();
            keep(RingStart { waypoints: Some(waypoints), corrections: passed[0].1.clone() })?;
        }
        Ok(learned)
    }

    fn resume(setup: Setup, learned: LearnedStages, start: RingStart) -> Result<Self, Failure> {
        let views = setup.views.par_iter().zip(learned.0);
        let backdrops: Vec<_> = views.map(|(view, learned)| Backdrop::new(view, learned)).collect();
        let cameras: Vec<&Camera> =
            backdrops.iter().map(|backdrop| &backdrop.glance_camera).collect();
        Ok(Self {
            lattice: Lattice::new(&cameras, &setup.options.method)?,
            estimate: Estimate::default(),
            roster: Roster::new(start.waypoints),
            corrections: start.corrections,
            priors_hold_ids: setup.options.take.prior_ids,
            uses_motion: setup.options.method.uses(Part::Motion),
            memories: backdrops.iter().map(|_| None).collect(),
            backdrops,
        })
    }

    fn step(&mut self, frame: &Frame) -> Result<Labelled, Failure> {
        let glances = self.glances(frame);
        let hull = self.estimate.next_hull(&self.lattice, &glances);
        let mut bodies = self.find_bodies(frame.index, &hull, &glances);
        self.corrections.apply(&mut bodies, &self.lattice, &glances);
        let (lattice, bodies) = (&self.lattice, &bodies);
        let silhouettes: Vec<_> = glances
            .par_iter()
            .map(|glance| Silhouettes::of(bodies, lattice, &glance.camera))
            .collect();
        let subjects = silhouettes[0].subjects;
        let colours =
            SubjectColours::of_hull(&glances, &silhouettes, |covering| covering & subjects != 0);
        let of_body = |body: usize| {
            SubjectColours::of_hull(&glances, &silhouettes, move |covering| covering == 1 << body)
        };
        let own_colours: Vec<_> =
            (0..bodies.len()).into_par_iter().filter(|_| bodies.len() > 1).map(of_body).collect();

        let label = |(index, memory): (usize, &mut Option<Memory>)| {
            let (view, backdrop, silhouettes) =
                (&frame.views[index], &self.backdrops[index], &silhouettes[index]);
            let (glance, last) = (&glances[index], memory.as_ref());
            let labels = match Sitter::of(view, backdrop, glance, self.priors_hold_ids) {
                Some(sitter) => {
                    let mask = sitter.cut(silhouettes, &colours, last);
                    let predict = |window| last?.predict(&glance.colour.as_ref()?.photo, window);
                    Layers {
                        view,
                        backdrop,
                        bodies,
                        colours: &own_colours,
                        silhouettes,
                        predict: &predict,
                    }
                    .label(mask)
                }
                None => range::label(view, bodies, silhouettes, backdrop.reduction, lattice),
            };
            let small_labels = labels.subsampled(backdrop.reduction);
            let agreement = silhouettes.agreement_with(&small_labels);
            *memory = view.photo.as_ref().zip(glance.colour.as_ref()).map(|(photo, change)| {
                let small = self.uses_motion.then(|| (change.photo.clone(), small_labels));
                Memory::new(photo.clone(), labels.clone(), small)
            });
            LabelledView { agreement, labels }
        };
        let sighting = |body: &Body| Sighting {
            id: body.id,
            centre_in_world: Some(lattice.in_world(body.centre())),
        };
        Ok(Labelled {
            views: self.memories.par_iter_mut().enumerate().map(label).collect(),
            objects: bodies.iter().filter(|body| body.id != 0).map(sighting).collect(),
        })
    }
}

impl RingTracker {
    fn glances(&mut self, frame: &Frame) -> Vec<Glance> {
        let views = self.backdrops.par_iter().zip(&frame.views);
        let mut glances: Vec<_> = views.map(|(backdrop, view)| backdrop.glance(view)).collect();
        self.corrections.follow(&frame.views, &self.backdrops, &mut glances, self.priors_hold_ids);
        glances
    }

    fn find_bodies(&mut self, frame: usize, hull: &[Cell], glances: &[Glance]) -> Vec<Body> {
        self.roster.identify(frame, bodies::find(hull, &self.lattice, glances))
    }
}
