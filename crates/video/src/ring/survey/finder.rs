//! Finding a surveyed frame's subjects by what moves in the take. The model outlines those who linger.

use hullcut_engine::space::UNSEEN;
use hullcut_engine::{Layer, Portrait};
use hullcut_scene::{Camera, Mask, Outliner, SUBJECT, View, distance_to_px, quantile};
use hullcut_spec::Failure;
use rayon::prelude::*;

use super::lingering::Habits;
use super::solved_masks;
use super::tally::DOUBTFUL;
use crate::ring::backdrop::{Glance, glance_reduction};
use crate::ring::bodies::{self, Body};
use crate::ring::lattice::Lattice;
use crate::ring::silhouettes::Silhouettes;
use crate::{Frame, Frames, Setup};

/// The still solver is ignored if the take is restless over this share of its subject's area elsewhere.
const MOST_MOTION_ELSEWHERE: f32 = 0.2;
/// Bodies under this share of the largest are not worth the model's time.
const LEAST_BODY_SHARE: f32 = 0.1;
/// Nor are those with less than this share of their silhouette where somebody lingers.
const LEAST_LINGERING_SHARE: f32 = 0.05;
/// Whoever lingers does so in every view, but this share of the views may fail to show it.
const DOUBTING_VIEWS: f32 = 0.4;
/// A body found by motion holds all the space that it sweeps, so the first prompts are loose. The
/// views' answers vote this many times on tighter ones.
const ROUNDS: usize = 2;
/// A cell stays if this share of the views that see it have it within this many pixels of their answer.
const QUORUM: f32 = 0.7;
const TOLERANCE_PX: usize = 2;
/// An answer that covers less than this share of what the vote expects has missed the body.
const LEAST_FOUND_SHARE: f32 = 0.5;

pub(super) struct Finder<'a> {
    outliner: &'a dyn Outliner,
    habits: Vec<Habits>,
    lattice: Lattice,
}

impl<'a> Finder<'a> {
    pub(super) fn new(
        setup: Setup,
        frames: Frames,
        first: &Frame,
        outliner: &'a dyn Outliner,
    ) -> Result<Self, Failure> {
        let mut photos = vec![Vec::new(); setup.views.len()];
        for frame in frames {
            photos.par_iter_mut().zip(frame?.views).for_each(|(photos, view)| {
                photos
                    .extend(view.photo.map(|photo| photo.reduced(glance_reduction(&view.camera))));
            });
        }
        let views = setup.views.par_iter().zip(photos);
        let mut habits: Vec<_> =
            views.map(|(stage, photos)| Habits::learn(stage, &photos)).collect();

        // Only the still solver can find a subject that hardly moves. If the take's motion lies elsewhere,
        // though, what it has found is furniture.
        let solved = solved_masks(first, setup, Some(outliner))?;
        let sum = |count: &dyn Fn(&Habits, &Mask) -> usize| {
            habits.iter().zip(&solved).map(|(habits, solved)| count(habits, solved)).sum::<usize>()
                as f32
        };
        let elsewhere = sum(&|habits, solved| {
            habits.restless_px(&solved.map(|&subject| u8::from(subject == 0)))
        });
        if elsewhere < MOST_MOTION_ELSEWHERE * sum(&|_, solved| solved.area_px()) {
            habits
                .iter_mut()
                .zip(&solved)
                .for_each(|(habits, solved)| habits.add_motionless(solved));
        }
        let cameras: Vec<&Camera> = habits.iter().map(Habits::camera).collect();
        Ok(Self { outliner, lattice: Lattice::new(&cameras, &setup.options.method)?, habits })
    }

    /// At a glance's size.
    pub(super) fn masks(&self, frame: &Frame) -> Vec<Mask> {
        let glances: Vec<Glance> = self
            .habits
            .par_iter()
            .zip(&frame.views)
            .map(|(habits, view)| habits.glance(view))
            .collect();
        let mut bodies = bodies::find(&self.lattice.carve(&glances), &self.lattice, &glances);
        let largest = bodies.iter().map(|body| body.cells.len()).max().unwrap_or(0);
        bodies.retain(|body| {
            body.is_on_stage() && body.cells.len() as f32 >= LEAST_BODY_SHARE * largest as f32
        });
        let mut masks: Vec<_> = self.habits.iter().map(|habits| habits.blank()).collect();
        for body in bodies {
            for (all, one) in masks.iter_mut().zip(self.outlines(body, &frame.views)) {
                *all = all.zip_map(&one, |a, b| a | b);
            }
        }
        masks
    }

    fn outlines(&self, swept: Body, views: &[View]) -> Vec<Mask> {
        let mut expected = self.silhouettes(&swept);
        let views_of_it = || self.habits.iter().zip(&expected);
        let lingering_shares = views_of_it()
            .filter(|(habits, mask)| habits.is_learned() && mask.area_px() > 0)
            .map(|(habits, mask)| habits.lingering_px(mask) as f32 / mask.area_px() as f32);
        if quantile(lingering_shares, DOUBTING_VIEWS)
            .is_none_or(|share| share < LEAST_LINGERING_SHARE)
        {
            return views_of_it()
                .map(|(habits, mask)| habits.doubted_where_lingering(mask))
                .collect();
        }
        let sit = |((view, habits), expected): ((&View, &Habits), &Mask)| {
            let expected =
                habits.is_learned().then(|| Layer::of_mask(habits.camera(), expected))?;
            Portrait::new(self.outliner, view, &expected)
        };
        let mut portraits: Vec<_> =
            views.par_iter().zip(&self.habits).zip(&expected).map(sit).collect();
        let answers = |portraits: &[Option<Portrait>], expected: &[Mask]| -> Vec<Mask> {
            let answer = |((portrait, habits), expected): ((&Option<Portrait>, &Habits), &Mask)| {
                portrait
                    .as_ref()
                    .map_or_else(|| expected.clone(), |portrait| portrait.mask_in(habits.camera()))
            };
            portraits.iter().zip(&self.habits).zip(expected).map(answer).collect()
        };
        let mut masks = answers(&portraits, &expected);
        for _ in 0..ROUNDS {
            expected = self.silhouettes(&self.agreed_part(&swept, &masks));
            portraits.par_iter_mut().zip(&self.habits).zip(&expected).for_each(
                |((portrait, habits), expected)| {
                    portrait.iter_mut().for_each(|portrait| {
                        portrait.revise(&Layer::of_mask(habits.camera(), expected))
                    });
                },
            );
            masks = answers(&portraits, &expected);
        }
        // Leaving out too much costs less than learning a subject as the stage.
        let mended = |(mask, expected): (Mask, Mask)| {
            let found_px = mask.zip_map(&expected, |a, b| a & b).area_px();
            let is_sound = found_px as f32 >= LEAST_FOUND_SHARE * expected.area_px() as f32;
            if is_sound { mask } else { mask.zip_map(&expected, |a, b| a | b & DOUBTFUL) }
        };
        masks.into_iter().zip(expected).map(mended).collect()
    }

    fn silhouettes(&self, body: &Body) -> Vec<Mask> {
        let of_view = |habits: &Habits| {
            let silhouettes =
                Silhouettes::of(std::slice::from_ref(body), &self.lattice, habits.camera());
            silhouettes.covering.map(|&covering| SUBJECT * covering as u8)
        };
        self.habits.par_iter().map(of_view).collect()
    }

    fn agreed_part(&self, body: &Body, masks: &[Mask]) -> Body {
        let points = self.lattice.points(&body.cells);
        let (mut seen, mut held) = (vec![0.0; points.len()], vec![0.0; points.len()]);
        for (habits, mask) in self.habits.iter().zip(masks) {
            let gaps_px = distance_to_px(mask, |&label| label != 0, TOLERANCE_PX);
            for (cell, pixel) in points
                .pixels(habits.camera())
                .into_iter()
                .enumerate()
                .filter(|&(_, pixel)| pixel != UNSEEN)
            {
                seen[cell] += 1.0;
                held[cell] += f32::from(gaps_px.pixels()[pixel as usize] < TOLERANCE_PX as f32);
            }
        }
        let agreed =
            body.cells.iter().enumerate().filter(|&(cell, _)| held[cell] >= QUORUM * seen[cell]);
        Body { cells: agreed.map(|(_, &cell)| cell).collect(), ..Body::default() }
    }
}
