//! Who is who: giving each frame's bodies their ids.

use glam::{Vec2, Vec3Swizzles};
use hullcut_scene::quantile;
use serde::{Deserialize, Serialize};

use super::bodies::Body;
use super::lattice::Cell;
use super::looks::Looks;
use super::silhouettes::MOST_BODIES;
use crate::cheapest_pairing;

/// 255 marks unscored pixels in reference labels, and the subject in masks.
const LAST_ID: u8 = 254;
/// A newcomer is at least this many cells, and this share of the largest body. Less is a scrap of
/// shadow or of a limb.
const NEWCOMER_CELLS: usize = 100;
const NEWCOMER_SHARE: f32 = 0.02;
/// How far a body is expected to be from its predicted place, as a share of its height, and how much
/// that grows with the recent misses. Frames that lie seconds apart then go by looks alone.
const PLACE_TOLERANCE: f32 = 0.1;
const TOLERANCE_PER_MISS: f32 = 4.0;
/// The share of a miss that is remembered at the next look.
const MISS_MEMORY: f32 = 0.8;
/// Below this tolerance, frames follow closely enough to split and join bodies by their places.
const STEADY_TOLERANCE: f32 = 0.5;
/// How much one body's looks vary from frame to frame.
const LOOKS_TOLERANCE: f32 = 0.15;
/// And its size, as a logarithm.
const SIZE_TOLERANCE: f32 = 0.7;
/// Pairings that cost more are refused: for an object that was just seen, and for one that had left.
const MOST_COST: f32 = 14.0;
const MOST_COST_OF_ONE: f32 = 8.0;
const MOST_COST_OF_RETURN: f32 = 4.0;
/// An object that has not been seen for this many looks has left.
const MOST_MISSED_LOOKS: usize = 3;
/// Looks and size follow each new sighting by this share.
const LEARNING_RATE: f32 = 0.2;
/// A body that has taken in another grows by at least this share of the other's cells.
const MERGER_GROWTH: f32 = 0.4;

/// An object as it was seen, or is expected.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    id: u8,
    /// On the ground, in cells.
    place: Vec2,
    height: f32,
    cells: f32,
    looks: Looks,
}

/// A planned frame's objects. It holds nothing of earlier frames but the ids, so that a change early
/// in a take leaves the later chunks' starts as they were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waypoint {
    pub(super) frame: usize,
    records: Vec<Record>,
}

#[derive(Clone, Copy, Debug)]
struct Track {
    record: Record,
    /// In cells a frame.
    velocity: Vec2,
    last_frame: usize,
    missed_looks: usize,
}

pub(super) struct Roster {
    /// With waypoints, ids come from them alone.
    waypoints: Option<Vec<Waypoint>>,
    tracks: Vec<Track>,
    /// How far bodies have lately been from any predicted place, as a share of their height.
    usual_miss: f32,
}

impl Record {
    fn cost_of_looks(&self, other: &Self) -> f32 {
        (self.looks.difference(&other.looks) / LOOKS_TOLERANCE).powi(2)
    }

    fn cost_of_size(&self, other: &Self) -> f32 {
        ((self.cells / other.cells).ln() / SIZE_TOLERANCE).powi(2)
    }

    fn of(body: &Body) -> Self {
        Self {
            id: body.id,
            place: body.centre().xy(),
            height: body.height(),
            cells: body.cells.len() as f32,
            looks: body.looks,
        }
    }
}

impl Track {
    fn is_present(&self) -> bool {
        self.missed_looks < MOST_MISSED_LOOKS
    }
}

impl Waypoint {
    pub(super) fn of(frame: usize, bodies: &[Body]) -> Self {
        Self { frame, records: bodies.iter().filter(|body| body.id != 0).map(Record::of).collect() }
    }
}

impl Roster {
    pub(super) fn new(waypoints: Option<Vec<Waypoint>>) -> Self {
        Self { waypoints, tracks: Vec::new(), usual_miss: 0.0 }
    }

    /// Sets the bodies' ids, joining and splitting bodies so that no two share one.
    pub(super) fn identify(&mut self, frame: usize, mut bodies: Vec<Body>) -> Vec<Body> {
        let (present, absent) = self.expected(frame);
        let miss = typical_miss(&present, &bodies);
        self.usual_miss =
            if self.waypoints.is_some() { miss } else { miss.max(MISS_MEMORY * self.usual_miss) };
        let tolerance = PLACE_TOLERANCE + TOLERANCE_PER_MISS * self.usual_miss;
        let unseen = pair_up(&present, &mut bodies, |record, body| {
            let by_place = (record.place.distance(body.place) / record.height / tolerance).powi(2);
            // Neither alone rules a pairing out: a body may jump, or turn to show other colours.
            record.cost_of_looks(body).min(MOST_COST_OF_ONE)
                + record.cost_of_size(body)
                + by_place.min(MOST_COST_OF_ONE)
                - MOST_COST
        });

        let is_steady = tolerance < STEADY_TOLERANCE;
        if is_steady {
            unseen.iter().for_each(|record| split_off(record, &present, &mut bodies));
        }
        bodies = with_loose_parts_joined(bodies, is_steady);
        let largest = bodies.iter().map(|body| body.cells.len()).max().unwrap_or(0);
        let fewest_cells = NEWCOMER_CELLS.max((NEWCOMER_SHARE * largest as f32) as usize);
        bodies.retain(|body| body.id != 0 || body.cells.len() >= fewest_cells);
        pair_up(&absent, &mut bodies, |record, body| {
            record.cost_of_looks(body) + record.cost_of_size(body) - MOST_COST_OF_RETURN
        });
        if self.waypoints.is_none() {
            if !self.tracks.is_empty() {
                bodies = with_entrants_whole(bodies);
            }
            self.enrol_newcomers(frame, &mut bodies);
            self.follow(frame, &bodies, is_steady);
        }
        bodies
    }

    /// The objects that should be on the stage now, and those that have left it.
    fn expected(&self, frame: usize) -> (Vec<Record>, Vec<Record>) {
        let Some(waypoints) = &self.waypoints else {
            let predict = |track: &Track| Record {
                place: track.record.place + track.velocity * (frame - track.last_frame) as f32,
                ..track.record
            };
            let those = |is_present| {
                self.tracks
                    .iter()
                    .filter(|track| track.is_present() == is_present)
                    .map(predict)
                    .collect()
            };
            return (those(true), those(false));
        };
        let before = waypoints.iter().rfind(|waypoint| waypoint.frame <= frame);
        let after = waypoints.iter().find(|waypoint| waypoint.frame >= frame);
        let (before, after) = before.zip(after).expect("a chunk lies between its waypoints");
        let share = (frame - before.frame) as f32 / (after.frame - before.frame).max(1) as f32;
        let mut records = before.records.clone();
        for later in &after.records {
            match records.iter_mut().find(|record| record.id == later.id) {
                Some(record) => {
                    record.place = record.place.lerp(later.place, share);
                    record.looks.blend_in(&later.looks, 0.5);
                }
                None => records.push(*later),
            }
        }
        (records, Vec::new())
    }

    fn enrol_newcomers(&mut self, frame: usize, bodies: &mut [Body]) {
        for body in bodies.iter_mut().filter(|body| body.id == 0 && body.is_on_stage()) {
            // With no id left, the one that has been away longest is used again.
            let away = (0..self.tracks.len()).filter(|&slot| self.tracks[slot].missed_looks > 0);
            let fresh = Some(self.tracks.len()).filter(|&slot| slot < usize::from(LAST_ID));
            let Some(slot) =
                fresh.or_else(|| away.min_by_key(|&slot| self.tracks[slot].last_frame))
            else {
                return;
            };
            body.id = slot as u8 + 1;
            let track = Track {
                record: Record::of(body),
                velocity: Vec2::ZERO,
                last_frame: frame,
                missed_looks: 0,
            };
            self.tracks.splice(slot..self.tracks.len().min(slot + 1), [track]);
        }
    }

    fn follow(&mut self, frame: usize, bodies: &[Body], is_steady: bool) {
        for track in &mut self.tracks {
            let Some(mut seen) =
                bodies.iter().find(|body| body.id == track.record.id).map(Record::of)
            else {
                track.missed_looks += 1;
                continue;
            };
            let velocity =
                (seen.place - track.record.place) / (frame - track.last_frame).max(1) as f32;
            let is_continuous = is_steady && track.is_present();
            let velocity =
                if is_continuous { track.velocity.lerp(velocity, 0.5) } else { Vec2::ZERO };
            seen.cells += (track.record.cells - seen.cells) * (1.0 - LEARNING_RATE);
            seen.looks.blend_in(&track.record.looks, 1.0 - LEARNING_RATE);
            *track = Track { record: seen, velocity, last_frame: frame, missed_looks: 0 };
        }
    }
}

/// Gives ids to bodies that have none, in the pairing of least total `cost`; only costs below zero are
/// taken. Returns the records that are left over.
fn pair_up(
    records: &[Record],
    bodies: &mut [Body],
    cost: impl Fn(&Record, &Record) -> f32,
) -> Vec<Record> {
    let mut nameless: Vec<_> = bodies.iter_mut().filter(|body| body.id == 0).collect();
    let seen: Vec<_> = nameless.iter().map(|body| Record::of(body)).collect();
    let cost = |row: usize, column: usize| f64::from(cost(&records[row], &seen[column]).min(0.0));
    let mut left_over = Vec::new();
    for (row, column) in cheapest_pairing(records.len(), seen.len(), cost).into_iter().enumerate() {
        match column.filter(|&column| cost(row, column) < 0.0) {
            Some(column) => nameless[column].id = records[row].id,
            None => left_over.push(records[row]),
        }
    }
    left_over
}

/// The median distance from an object that should be present to the nearest body.
fn typical_miss(present: &[Record], bodies: &[Body]) -> f32 {
    let places: Vec<_> = bodies.iter().map(|body| body.centre().xy()).collect();
    let miss = |record: &Record| {
        places.iter().map(|&place| record.place.distance(place) / record.height).reduce(f32::min)
    };
    // Of two, the smaller: one of them may have left.
    quantile(present.iter().filter_map(miss), 0.49).unwrap_or(0.0)
}

/// If a missing object has merged with another's body, divides that body between them.
fn split_off(missing: &Record, present: &[Record], bodies: &mut Vec<Body>) {
    let host = bodies.iter_mut().find_map(|body| {
        let owner = present.iter().find(|record| record.id == body.id)?;
        let has_grown = body.cells.len() as f32 > owner.cells + MERGER_GROWTH * missing.cells;
        (has_grown && body.distance_to(missing.place) < PLACE_TOLERANCE * missing.height)
            .then_some((body, owner))
    });
    let Some((host, owner)) = host else { return };
    // Each gets its usual share of the cells, cut across the line between their predicted places.
    let towards_missing = missing.place - owner.place;
    let along = |cell: &Cell| cell.at.xy().as_vec2().dot(towards_missing);
    host.cells.sort_by(|a, b| along(a).total_cmp(&along(b)));
    let kept = (host.cells.len() as f32 * owner.cells / (owner.cells + missing.cells)) as usize;
    let cells = host.cells.split_off(kept.clamp(1, host.cells.len() - 1));
    host.looks = owner.looks;
    let guest = Body { id: missing.id, cells, looks: missing.looks };
    if bodies.len() < MOST_BODIES {
        bodies.push(guest);
    }
}

/// Nothing appears from nowhere: a new body is part of a known one if it could be its limb or, in
/// frames that follow closely, if it touches it.
fn with_loose_parts_joined(bodies: Vec<Body>, is_steady: bool) -> Vec<Body> {
    let (mut known, loose): (Vec<_>, Vec<_>) = bodies.into_iter().partition(|body| body.id != 0);
    let mut unknown = Vec::new();
    for part in loose {
        // A bystander who comes close is still outside the common volume.
        let apart =
            if is_steady && part.is_on_stage() { part.join(known.iter_mut()) } else { Some(part) };
        unknown.extend(apart.and_then(|part| part.join_as_limb(&mut known)));
    }
    known.into_iter().chain(unknown).collect()
}

/// Few cameras see the edge of the stage, so there one body's hull may have two hills. New bodies that
/// touch and look alike are therefore one.
fn with_entrants_whole(bodies: Vec<Body>) -> Vec<Body> {
    let mut whole: Vec<Body> = Vec::new();
    for body in bodies {
        let (is_new, record) = (body.id == 0, Record::of(&body));
        let is_twin = |other: &&mut Body| {
            is_new
                && other.id == 0
                && Record::of(other).cost_of_looks(&record) < MOST_COST_OF_RETURN
        };
        let apart = body.join(whole.iter_mut().filter(is_twin));
        whole.extend(apart);
    }
    whole
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;

    /// An upright block, ten cells deep.
    fn block(left: i32, width: i32, height: i32) -> Body {
        let places = (0..width * 10 * height)
            .map(|n| IVec3::new(left + n % width, n / width % 10, n / width / 10));
        let cells = places.map(|at| Cell { at, is_central: true, is_firm: true }).collect();
        Body { cells, ..Body::default() }
    }

    fn ids_after_one_person(bodies: Vec<Body>) -> Vec<u8> {
        let mut roster = Roster::new(None);
        roster.identify(0, vec![block(0, 10, 60)]);
        roster.identify(1, bodies).iter().map(|body| body.id).collect()
    }

    #[test]
    fn a_foot_that_comes_loose_gets_no_id_and_a_distant_prop_does() {
        assert_eq!(ids_after_one_person(vec![block(0, 10, 60), block(24, 6, 6)]), [1]);
        assert_eq!(ids_after_one_person(vec![block(0, 10, 60), block(50, 6, 6)]), [1, 2]);
    }

    #[test]
    fn somebody_who_enters_in_two_pieces_gets_one_id() {
        let entering = |gap| vec![block(0, 10, 60), block(80, 6, 60), block(86 + gap, 6, 60)];
        assert_eq!(ids_after_one_person(entering(1)), [1, 2]);
        assert_eq!(ids_after_one_person(entering(20)), [1, 2, 3]);
    }
}
