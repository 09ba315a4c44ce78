//! Splitting the hull into bodies.
//!
//! Where the silhouettes of different bodies cross, the hull also holds phantoms. They are told by
//! explaining no pixel that other bodies do not.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{I64Vec3, IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::backdrop::{Change, Glance};
use super::hills::hills;
use super::lattice::{Cell, Lattice};
use super::looks::Looks;
use super::silhouettes::{BodySet, MOST_BODIES, Silhouettes};

/// A real body alone explains at least this share of the changed pixels that it covers.
const LEAST_NEED: f32 = 0.06;
/// A view is a witness to a body if that share is this large in it.
const WITNESS_NEED: f32 = 0.3;
const CHANGED_LOG_ODDS: f32 = 1.0;
/// A subject has this share of itself in the common volume. Whoever stays outside is a bystander.
const LEAST_CENTRAL_SHARE: f32 = 0.3;
/// Anything smaller is noise.
const FEWEST_CELLS: usize = 12;
/// A body under this share of a neighbour's cells is one of its limbs.
const LIMB_SHARE: f32 = 0.25;
/// Bodies touch if their gap is under this share of the taller's height.
const TOUCHING_SHARE: f32 = 0.08;
/// A foot or a hand may lie this far from its owner when the thin limb between is carved away.
const LIMB_REACH_SHARE: f32 = 0.3;

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    /// 0 until it is identified, and for a bystander.
    pub(super) id: u8,
    /// Never empty.
    pub(super) cells: Vec<Cell>,
    pub(super) looks: Looks,
}

impl Body {
    pub(super) fn centre(&self) -> Vec3 {
        self.cells.iter().map(|cell| cell.at.as_i64vec3()).sum::<I64Vec3>().as_vec3()
            / self.cells.len() as f32
    }

    pub(super) fn vertical_span(&self) -> Range<f32> {
        let (low, high) = self.cells.iter().fold((i32::MAX, i32::MIN), |(low, high), cell| {
            (low.min(cell.at.z), high.max(cell.at.z))
        });
        low as f32..high as f32 + 1.0
    }

    pub(super) fn height(&self) -> f32 {
        let span = self.vertical_span();
        span.end - span.start
    }

    /// How far a place on the ground is from the nearest cell, seen from above.
    pub(super) fn distance_to(&self, place: Vec2) -> f32 {
        self.cells
            .iter()
            .map(|cell| cell.at.xy().as_vec2().distance_squared(place))
            .fold(f32::MAX, f32::min)
            .sqrt()
    }

    /// The gap between two bodies seen from above, if it is within `reach`, a share of their height.
    fn gap_to(&self, other: &Self, reach: f32) -> Option<f32> {
        let (own, others) = (self.footprint(), other.footprint());
        let squares =
            own.iter().flat_map(|own| others.iter().map(|other| own.distance_squared(*other)));
        let gap = (squares.min()? as f32).sqrt();
        (gap <= 1.5 + reach * self.height().max(other.height())).then_some(gap)
    }

    fn footprint(&self) -> Vec<IVec2> {
        let mut columns: Vec<_> = self.cells.iter().map(|cell| cell.at.xy()).collect();
        columns.sort_unstable_by_key(|column| (column.x, column.y));
        columns.dedup();
        columns
    }

    pub(super) fn is_on_stage(&self) -> bool {
        self.cells.iter().filter(|cell| cell.is_central).count() as f32
            >= LEAST_CENTRAL_SHARE * self.cells.len() as f32
    }

    fn could_be_limb_of(&self, other: &Self) -> bool {
        (self.cells.len() as f32) < LIMB_SHARE * other.cells.len() as f32
    }

    /// Joins the nearest of `owners` that it touches, or else comes back.
    pub(super) fn join<'a>(self, owners: impl Iterator<Item = &'a mut Self>) -> Option<Self> {
        self.join_within(TOUCHING_SHARE, owners)
    }

    /// Joins the nearest of `owners` whose limb it could be, or else comes back.
    pub(super) fn join_as_limb(self, owners: &mut [Self]) -> Option<Self> {
        let larger: Vec<_> =
            owners.iter_mut().filter(|owner| self.could_be_limb_of(owner)).collect();
        self.join_within(LIMB_REACH_SHARE, larger.into_iter())
    }

    fn join_within<'a>(
        self,
        reach: f32,
        owners: impl Iterator<Item = &'a mut Self>,
    ) -> Option<Self> {
        let gaps = owners.filter_map(|owner| Some((owner.gap_to(&self, reach)?, owner)));
        let Some((_, owner)) = gaps.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Some(self) };
        owner.cells.extend(self.cells);
        None
    }
}

/// The largest comes first.
pub(super) fn find(hull: &[Cell], lattice: &Lattice, glances: &[Glance]) -> Vec<Body> {
    let mut hills: Vec<_> =
        hills(hull).into_iter().map(|cells| Body { cells, ..Body::default() }).collect();
    hills.retain(|hill| hill.cells.len() >= FEWEST_CELLS);
    hills.sort_by_key(|hill| std::cmp::Reverse(hill.cells.len()));
    hills.truncate(MOST_BODIES);
    let voters = lattice.voters(glances);
    let seen = |bodies: &[Body]| -> Vec<_> {
        let of_view = |glance: &&'_ Glance| Silhouettes::of(bodies, lattice, &glance.camera);
        let silhouettes: Vec<_> = voters.par_iter().map(of_view).collect();
        voters
            .iter()
            .zip(silhouettes)
            .filter_map(|(glance, silhouettes)| Some((glance.colour.as_ref()?, silhouettes)))
            .collect()
    };

    let mut views = seen(&hills);
    let areas: Vec<_> =
        views.par_iter().map(|(change, silhouettes)| Areas::of(change, silhouettes)).collect();
    let (real, count) = (needed_bodies(hills.len(), &areas), hills.len());

    let mut bodies: Vec<Body> = Vec::new();
    for (index, hill) in hills.into_iter().enumerate().filter(|(index, _)| real >> index & 1 == 1) {
        let shares = areas.iter().map(|areas| need(index, real, std::slice::from_ref(areas)));
        let witnesses = shares.filter(|&share| share > WITNESS_NEED).count();
        // A glint in one view makes a small hill where its rays cross the others' silhouettes.
        let is_small = bodies.first().is_some_and(|largest| hill.could_be_limb_of(largest));
        if is_small && witnesses < 2 {
            continue;
        }
        let fewest_cells = (hill.cells.len() as f32 / LIMB_SHARE) as usize;
        let apart = hill.join(bodies.iter_mut().filter(|body| body.cells.len() > fewest_cells));
        bodies.extend(apart);
    }
    if bodies.len() != count {
        views = seen(&bodies);
    }
    for (index, looks) in Looks::of(&bodies, &views).into_iter().enumerate() {
        bodies[index].looks = looks;
    }
    bodies
}

/// One view's changed pixels, counted by the bodies that cover them.
struct Areas(BTreeMap<BodySet, f32>);

impl Areas {
    fn of(change: &Change, silhouettes: &Silhouettes) -> Self {
        let pixels = silhouettes.covering.pixels().iter().zip(change.log_odds.pixels());
        let changed =
            pixels.filter(|&(&covering, &log_odds)| covering != 0 && log_odds > CHANGED_LOG_ODDS);
        let mut areas = BTreeMap::new();
        for run in
            changed.map(|(&covering, _)| covering).collect::<Vec<_>>().chunk_by(|a, b| a == b)
        {
            *areas.entry(run[0]).or_default() += run.len() as f32;
        }
        Self(areas)
    }
}

/// The share of a body's changed pixels that no other of `among` covers.
fn need(body: usize, among: BodySet, views: &[Areas]) -> f32 {
    let covered =
        || views.iter().flat_map(|areas| &areas.0).filter(|&(set, _)| set >> body & 1 == 1);
    let alone: f32 =
        covered().filter(|&(set, _)| set & among == 1 << body).map(|(_, area)| area).sum();
    alone / covered().map(|(_, area)| area).sum::<f32>().max(1.0)
}

/// Drops the least needed body until all that are left are needed.
fn needed_bodies(count: usize, views: &[Areas]) -> BodySet {
    let mut left: BodySet = (0..count).map(|body| 1 << body).sum();
    loop {
        let needs = (0..count)
            .filter(|body| left >> body & 1 == 1)
            .map(|body| (need(body, left, views), body));
        match needs.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((need, body)) if need < LEAST_NEED => left &= !(1 << body),
            _ => return left,
        }
    }
}
