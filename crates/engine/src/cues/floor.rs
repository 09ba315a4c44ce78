//! The floor: nothing beneath it is subject, and nor is what lies flat on it, shadows included.

use glam::Vec3;
use hullcut_scene::{Raster, View, median};
use rayon::prelude::*;

use super::{Cue, Detail, SampleEvidence, Survey};
use crate::colour::{LabColours, Palette};
use crate::floor::{Lattice, Plane};
use crate::space::{CommonVolume, Samples, ray_field};

/// The floor's look is mapped on a square of this many points each way, this many local units in radius.
const MAP_SIDE: usize = 96;
const MAP_RADIUS: f32 = 1.2;
/// Fewer views than this do not settle a point's colour.
const LEAST_WITNESSES: usize = 3;
/// A pixel within this ΔE of the map shows the floor. Lightness counts half, for sheen and exposure.
const SAME_COLOUR: f32 = 7.0;
const LIGHTNESS_WEIGHT: f32 = 0.5;
const PALETTE_BINS: usize = 48;
/// Where the subject stands, all views agree on its colour too. But its colours mostly disagree with the
/// map, so a colour counts as the floor's only between these shares of agreement.
const SUBJECT_AGREEMENT: f32 = 0.35;
const FLOOR_AGREEMENT: f32 = 0.6;
const FLOOR_LOG_ODDS: f32 = -3.0;

struct Floor {
    plane: Plane,
    volume: CommonVolume,
    lattice: Lattice,
    /// The median over the views of each lattice point's colour.
    map: Vec<Option<Vec3>>,
    /// Bins, and for each how surely it is the floor's, from 0 to 1.
    colours: Option<(Palette, Vec<f32>)>,
}

pub(super) fn find(survey: &Survey) -> Option<Box<dyn Cue>> {
    let (plane, volume) = (survey.floor?, survey.volume);
    let lattice = Lattice::on(plane, MAP_RADIUS, MAP_SIDE);
    let points = lattice.points(volume);
    let above = |view: &&View| {
        plane.height_of(volume.local_from_camera(&view.camera).translation.into()) > 0.0
    };
    let views = survey.overviews.iter().filter(above);
    let (mut cells, mut seen) = (Vec::new(), Vec::new());
    for (view, photo) in views.filter_map(|view| Some((view, view.photo.as_ref()?))) {
        for (cell, pixel) in points.pixels(&view.camera).into_iter().enumerate() {
            if let Some(&rgb) = photo.pixels().get(pixel as usize) {
                cells.push(cell);
                seen.push(rgb);
            }
        }
    }
    let lab = LabColours::from_srgb(&seen);
    let mut by_cell = vec![Vec::new(); points.len()];
    cells.iter().enumerate().for_each(|(index, &cell)| by_cell[cell].push(lab.get(index)));
    let map = by_cell.into_par_iter().map(|colours| median_colour(&colours)).collect();
    let mut floor = Floor { plane, volume: volume.clone(), lattice, map, colours: None };
    if !seen.is_empty() {
        let palette = Palette::fit(&seen, PALETTE_BINS);
        let mut tallies = vec![(1.0, 0.0); palette.len()];
        for (index, (bin, cell)) in palette.bins_of(&seen).into_iter().zip(cells).enumerate() {
            tallies[usize::from(bin)].0 += 1.0;
            tallies[usize::from(bin)].1 += f32::from(floor.shows_floor(lab.get(index), cell));
        }
        let sureness = |(total, agreeing): (f32, f32)| {
            ((agreeing / total - SUBJECT_AGREEMENT) / (FLOOR_AGREEMENT - SUBJECT_AGREEMENT))
                .clamp(0.0, 1.0)
        };
        floor.colours = Some((palette, tallies.into_iter().map(sureness).collect()));
    }
    Some(Box::new(floor))
}

fn median_colour(colours: &[Vec3]) -> Option<Vec3> {
    let along = |axis: usize| median(colours.iter().map(|colour| colour[axis]));
    let is_witnessed = colours.len() >= LEAST_WITNESSES;
    is_witnessed.then(|| Some(Vec3::new(along(0)?, along(1)?, along(2)?))).flatten()
}

impl Floor {
    fn shows_floor(&self, colour: Vec3, cell: usize) -> bool {
        let weights = Vec3::new(LIGHTNESS_WEIGHT, 1.0, 1.0);
        self.map[cell].is_some_and(|floor| ((colour - floor) * weights).length() < SAME_COLOUR)
    }
}

impl Cue for Floor {
    fn name(&self) -> &'static str {
        "floor"
    }

    fn speaks_at(&self, detail: Detail) -> bool {
        detail == Detail::Overview
    }

    fn weigh_pixels(&self, view: &View, log_odds: &mut Raster<f32>) {
        let (Some(photo), Some((palette, sureness))) = (&view.photo, &self.colours) else {
            return;
        };
        let local_from_camera = self.volume.local_from_camera(&view.camera);
        let centre = Vec3::from(local_from_camera.translation);
        let (colours, bins) =
            (LabColours::from_srgb(photo.pixels()), palette.bins_of(photo.pixels()));
        let rays = ray_field(&view.camera);
        for (index, (log_odds, ray)) in
            log_odds.pixels_mut().iter_mut().zip(rays.pixels()).enumerate()
        {
            let direction = local_from_camera.transform_vector3(ray.extend(1.0));
            let reach = -self.plane.height_of(centre) / self.plane.up.dot(direction);
            let cell = self.lattice.index_of(centre + direction * reach).filter(|_| reach > 0.0);
            if cell.is_some_and(|cell| self.shows_floor(colours.get(index), cell)) {
                *log_odds += FLOOR_LOG_ODDS * sureness[usize::from(bins[index])];
            }
        }
    }

    fn weigh_samples(&self, samples: &Samples, evidence: &mut SampleEvidence) {
        for (index, point) in samples.points.in_local().enumerate() {
            if self.plane.height_of(point) < 0.0 {
                evidence.veto(index);
            }
        }
    }
}
