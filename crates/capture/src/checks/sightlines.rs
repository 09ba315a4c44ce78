//! The point that most cameras look at, found so that a few wrong poses do not move it.

use glam::{DAffine3, DVec3};
use hullcut_scene::median;

/// Axes nearer to parallel than this (the sine of 10°) cross too vaguely to count.
const LEAST_CROSSING_SINE: f64 = 0.17;
/// So many cameras, spread through the list, are crossed with each other.
const TRIED_CAMERAS: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Sightline {
    pub centre: DVec3,
    forward: DVec3,
}

pub(super) struct Meeting {
    pub point: DVec3,
    /// The median camera's angle to the point, and its distance from it.
    pub miss_rad: f64,
    pub distance: f64,
}

impl Sightline {
    pub(super) fn of(camera_from_world: &DAffine3) -> Self {
        let world_from_camera = camera_from_world.inverse();
        Self { centre: world_from_camera.translation, forward: world_from_camera.matrix3.z_axis }
    }

    /// How far the camera would have to turn to face the point.
    pub(super) fn miss_rad(&self, point: DVec3) -> f64 {
        let towards = (point - self.centre).try_normalize();
        towards.map_or(std::f64::consts::PI, |towards| towards.angle_between(self.forward))
    }

    /// Halfway between the two axes, where they come nearest.
    fn crossing(&self, other: &Self) -> Option<DVec3> {
        let normal = self.forward.cross(other.forward);
        let nearest = |line: &Self, other: &Self| {
            let across = other.forward.cross(normal);
            line.centre
                + line.forward * (other.centre - line.centre).dot(across) / line.forward.dot(across)
        };
        (normal.length() > LEAST_CROSSING_SINE)
            .then(|| nearest(self, other).midpoint(nearest(other, self)))
    }
}

/// `None` if the cameras are parallel.
pub(super) fn meeting(lines: &[Sightline]) -> Option<Meeting> {
    let tried: Vec<&Sightline> =
        lines.iter().step_by(lines.len().div_ceil(TRIED_CAMERAS).max(1)).collect();
    let pairs = tried
        .iter()
        .enumerate()
        .flat_map(|(at, one)| tried[..at].iter().map(move |other| (one, other)));
    let scored = pairs
        .filter_map(|(one, other)| one.crossing(other))
        .filter_map(|point| Some((point, median(lines.iter().map(|line| line.miss_rad(point)))?)));
    let (point, miss_rad) = scored.min_by(|left, right| left.1.total_cmp(&right.1))?;
    let distance = median(lines.iter().map(|line| line.centre.distance(point)))?;
    Some(Meeting { point, miss_rad, distance })
}
