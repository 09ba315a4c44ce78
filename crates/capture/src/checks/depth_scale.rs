//! Whether depth is in the rig's units. If it is not, it would carve the subject away.

use glam::{DVec2, DVec3};
use hullcut_scene::{Camera, DepthMap, quantile};
use hullcut_spec::Failure;
use rayon::prelude::*;

use super::sightlines::{Sightline, meeting};
use crate::Source;

/// A few views settle the scale, and each costs a decoding.
const PAIRS: usize = 3;
const READINGS_PER_VIEW: usize = 300;
/// Two views this far apart in direction see much in common, and disagree at a wrong scale.
const BEST_ANGLE_RAD: f64 = 30_f64.to_radians();
/// Two readings within this share of each other are of one surface.
const SAME_DEPTH: f64 = 0.02;
/// Scales are tried in steps of `SAME_DEPTH`. This many span a factor of 20,000.
const MOST_STEPS: usize = 500;
/// The right scale stands out from those this many steps away. A floor does not mislead so, although
/// cameras at one height agree on it at any scale.
const PEAK_STEPS: usize = 8;
/// With this share of readings confirmed, no other scale is tried.
const CONFIRMED_SHARE: f64 = 0.25;
/// A better scale must stand out by this share of readings, and by `CLEAR_FACTOR` times the share now.
const CONVINCING_SHARE: f64 = 0.1;
const CLEAR_FACTOR: f64 = 2.0;
/// A smaller change of scale is a sensor's bias, and no mistake of units.
const LEAST_MISTAKE: f64 = 1.25;
/// Depth contradicts the rig if next to all readings are this many times nearer or further than the
/// point that the cameras face.
const GROSS_FACTOR: f64 = 4.0;
const STRAY_SHARE: f32 = 0.01;
/// Cameras must face that point this well for its distance to mean anything.
const FACING_RAD: f64 = 15_f64.to_radians();

struct Readings<'a> {
    camera: &'a Camera,
    depth: DepthMap,
    /// A spread of the readings, from the camera's centre, in the world's axes.
    offsets: Vec<DVec3>,
}

/// Fails if the depth of these views contradicts their poses.
pub fn check_depth_scale(sources: &[Source]) -> Result<(), Failure> {
    let with_depth: Vec<&Source> = sources.iter().filter(|source| source.depth.is_some()).collect();
    let Some(file) = with_depth.first().and_then(|source| source.depth.as_ref()) else {
        return Ok(());
    };
    let firsts: Vec<_> =
        with_depth.iter().copied().step_by(with_depth.len().div_ceil(PAIRS)).collect();
    let read_pair = |first| -> Result<_, Failure> {
        let partner = partner(first, &with_depth).map(Readings::of).transpose()?;
        Ok((Readings::of(first)?, partner))
    };
    let pairs: Vec<_> = firsts.into_par_iter().map(read_pair).collect();
    let pairs = pairs.into_iter().collect::<Result<Vec<_>, _>>()?;

    let confirmed = |scale: f64| {
        let shares = pairs
            .iter()
            .filter_map(|(one, other)| Some(one.share_confirmed(other.as_ref()?, scale)));
        shares.sum::<f64>() / pairs.len() as f64
    };
    let as_given = confirmed(1.0);
    if as_given >= CONFIRMED_SHARE {
        return Ok(());
    }
    let Some((least, most)) = rough_scale(sources, pairs.iter().map(|(first, _)| first)) else {
        return Ok(());
    };
    // Depth far beyond the cameras' spacing agrees with itself at any scale, so none such is tried.
    let scales = std::iter::successors(Some(least), |scale| Some(scale * (1.0 + SAME_DEPTH)));
    let shares: Vec<(f64, f64)> = scales
        .take_while(|&scale| scale <= most)
        .take(MOST_STEPS)
        .map(|scale| (scale, confirmed(scale)))
        .collect();
    let peaks = shares.windows(2 * PEAK_STEPS + 1).map(|around| {
        let (scale, share) = around[PEAK_STEPS];
        (scale, share - around[0].1.max(around[2 * PEAK_STEPS].1))
    });
    let better = peaks.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(scale, height)| {
        height >= CONVINCING_SHARE.max(CLEAR_FACTOR * as_given)
            && scale.max(scale.recip()) > LEAST_MISTAKE
    });
    let is_float = file.holds_floats();
    let step =
        if is_float { with_depth[0].depth_step.float } else { with_depth[0].depth_step.integer };
    let fitting_step = match better {
        Some((scale, _)) => scale * step,
        None if (least..=most).contains(&1.0) => return Ok(()),
        // Only the order of magnitude is known.
        None => 10_f64.powf(((least * most).sqrt() * step).log10().round()),
    };
    Err(file.invalid(format!(
        "the depth contradicts the calibration's scale, and would fit at about {} times its length; \
         give the right units with --depth-scale (about {})",
        two_digits(fitting_step / step),
        two_digits(fitting_step)
    )))
}

fn two_digits(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

fn partner<'a>(first: &Source, with_depth: &[&'a Source]) -> Option<&'a Source> {
    let forward = |source: &Source| source.camera.axes_in_world().z_axis;
    let unfitness =
        |other: &Source| (forward(first).angle_between(forward(other)) - BEST_ANGLE_RAD).abs();
    let others = with_depth.iter().copied().filter(|other| other.camera.name != first.camera.name);
    others.min_by(|left, right| unfitness(left).total_cmp(&unfitness(right)))
}

/// The range of scales at which some readings lie about as far off as the point that all cameras face.
fn rough_scale<'a>(
    sources: &[Source],
    views: impl Iterator<Item = &'a Readings<'a>>,
) -> Option<(f64, f64)> {
    let lines: Vec<_> =
        sources.iter().map(|source| Sightline::of(&source.camera.camera_from_world)).collect();
    let point = meeting(&lines).filter(|meeting| meeting.miss_rad < FACING_RAD)?.point;
    let mut scales = Vec::new();
    for view in views {
        let distance = view.camera.centre_in_world().distance(point);
        scales.extend(view.offsets.iter().map(|offset| distance / offset.length()));
    }
    let [least, most] =
        [STRAY_SHARE, 1.0 - STRAY_SHARE].map(|share| quantile(scales.iter().copied(), share));
    Some((least? / GROSS_FACTOR, most? * GROSS_FACTOR))
}

impl<'a> Readings<'a> {
    fn of(source: &'a Source) -> Result<Self, Failure> {
        let camera = &source.camera;
        let depth = source.read_depth()?.unwrap_or_else(|| DepthMap::filled(0, 0, 0.0));
        let places = || depth.pixels().iter().enumerate().filter(|(_, z)| **z > 0.0);
        let offsets =
            places().step_by(places().count() / READINGS_PER_VIEW + 1).map(|(index, &z)| {
                let pixel =
                    DVec2::new((index % camera.width) as f64, (index / camera.width) as f64);
                camera.axes_in_world() * camera.ray_in_camera(pixel) * f64::from(z)
            });
        Ok(Self { camera, offsets: offsets.collect(), depth })
    }

    /// The share of these readings that `other` confirms, with all depth multiplied by `scale`.
    fn share_confirmed(&self, other: &Self, scale: f64) -> f64 {
        let centre = self.camera.centre_in_world();
        let is_confirmed = |offset: &&DVec3| {
            let point = centre + **offset * scale;
            let pixel = other.camera.project(point);
            let seen = pixel.and_then(|pixel| other.depth.nearest(pixel.x as f32, pixel.y as f32));
            let due = other.camera.camera_from_world.transform_point3(point).z;
            seen.is_some_and(|seen| (f64::from(seen) * scale - due).abs() < SAME_DEPTH * due)
        };
        self.offsets.iter().filter(is_confirmed).count() as f64 / self.offsets.len().max(1) as f64
    }
}
