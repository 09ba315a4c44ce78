//! Seeded samples of a region of space: one at a random place in each cell of a grid.

use glam::{DAffine3, UVec2, UVec3, Vec3};
use hullcut_scene::{Camera, Mask, Raster, Rect, SUBJECT, distance_to_px, signed_distance_px};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use super::{Grid, Points, UNSEEN};

/// A coarse pass of this many cells measures how much of the bounds a region fills.
const SURVEY_CELLS: f32 = 20_000.0;
/// A sparser region gets fewer samples than asked for, not an ever larger grid.
const LEAST_FILL: f32 = 0.03;

/// Discs of this many spacings round the samples' projections leave no gaps between them.
const GAPLESS_RADIUS: f32 = 0.9;
/// The outermost samples lie about this many spacings inside the surface that they sample.
const SURFACE_INSET: f32 = 0.35;

/// Samples in touching cells of this many spacings belong to one solid.
const CONNECTED_SPACINGS: f32 = 2.0;
/// A dense part under this share of the largest is a knot in a strand.
const LEAST_BULK_SHARE: f32 = 0.3;

/// A box along the local axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const UNIT_CUBE: Self = Self { min: Vec3::ZERO, max: Vec3::ONE };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let boxes = points.into_iter().map(|point| Self { min: point, max: point });
        boxes.reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn grown(&self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// The side of a cube that is one `cells`th of the box.
    pub fn cell_side(&self, cells: f32) -> f32 {
        (self.size().element_product() / cells).cbrt()
    }
}

#[derive(Clone, Debug)]
pub struct Samples {
    pub points: Points,
    /// The side of each sample's cell, in local units.
    pub spacing: f32,
}

impl Samples {
    /// About `count` samples of the part of `bounds` that `within` accepts.
    pub fn draw(
        world_from_local: DAffine3,
        bounds: Bounds,
        count: usize,
        seed: u32,
        within: impl Fn(&Points) -> Vec<bool> + Sync,
    ) -> Self {
        let on_grid = |spacing: f32| {
            let cells = (bounds.size() / spacing).ceil().as_uvec3();
            let slab = |z: u32| {
                let all = jittered(cells, z, seed).map(|at| bounds.min + at * spacing);
                let all = Points::new(world_from_local, all);
                let inside = within(&all);
                all.filtered(|index| inside[index])
            };
            let slabs: Vec<Points> = (0..cells.z).into_par_iter().map(slab).collect();
            Self { points: Points::joined(world_from_local, &slabs), spacing }
        };
        let survey = on_grid(bounds.cell_side(SURVEY_CELLS));
        let fill = (survey.points.len() as f32 / SURVEY_CELLS).max(LEAST_FILL);
        on_grid(bounds.cell_side(count as f32 / fill))
    }

    /// The samples whose index passes `keep`.
    pub(crate) fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        Self { points: self.points.filtered(keep), spacing: self.spacing }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::of(self.points.in_local()).map(|bounds| bounds.grown(self.spacing))
    }

    /// About `count` new samples of the space within `margin_share` of their length of these, or `None` if
    /// there are none.
    pub fn around(&self, margin_share: f32, count: usize, seed: u32) -> Option<Self> {
        const DILATIONS: usize = 3;
        let bounds = self.bounds()?;
        let side =
            (margin_share * bounds.size().max_element() / DILATIONS as f32).max(self.spacing / 2.0);
        let bounds = bounds.grown(side * DILATIONS as f32);
        let mut near = Grid::of(self.points.in_local(), bounds, side);
        (0..DILATIONS).for_each(|_| near.dilate());
        let is_near = |points: &Points| points.in_local().map(|point| near.covers(point)).collect();
        Some(Self::draw(self.points.world_from_local(), bounds, count, seed, is_near))
    }

    /// The signed distance to the outline of the sampled solid in a camera: positive inside, and capped
    /// at `reach_px`.
    pub(crate) fn outline_in(&self, camera: &Camera, reach_px: usize) -> Raster<f32> {
        let mut hits = Raster::filled(camera.width, camera.height, false);
        for pixel in self.points.pixels(camera) {
            if let Some(hit) = hits.pixels_mut().get_mut(pixel as usize) {
                *hit = true;
            }
        }
        let spacing_px = self.spacing_px(camera);
        let radius_px = (GAPLESS_RADIUS * spacing_px).max(1.0);
        let to_hit = distance_to_px(&hits, |&hit| hit, radius_px as usize + 1);
        let covered = to_hit.map(|&distance| SUBJECT * u8::from(distance <= radius_px));
        let excess_px = radius_px - SURFACE_INSET * spacing_px;
        let limit = reach_px as f32;
        signed_distance_px(&covered, reach_px + excess_px as usize + 2)
            .map(|distance| (distance - excess_px).clamp(-limit, limit))
    }

    /// The sampled solid as a camera sees it.
    pub fn mask_in(&self, camera: &Camera) -> Mask {
        self.outline_in(camera, 1).map(|&inside_px| SUBJECT * u8::from(inside_px > 0.0))
    }

    /// The part of a camera's image that the samples cover.
    pub(crate) fn window_in(&self, camera: &Camera) -> Option<Rect> {
        let (mut first, mut last) = (UVec2::MAX, UVec2::ZERO);
        let width = camera.width as u32;
        for pixel in self.points.pixels(camera).into_iter().filter(|&pixel| pixel != UNSEEN) {
            let at = UVec2::new(pixel % width, pixel / width);
            (first, last) = (first.min(at), last.max(at));
        }
        let [first, last] = [first, last].map(|at| Rect::of_pixel(at.x as usize, at.y as usize));
        let margin_px = self.spacing_px(camera) as usize / 2 + 1;
        (first.left <= last.left).then(|| first.union(last).grown(margin_px, camera.bounds()))
    }

    /// The separate solids among the samples, largest first, without those that have under
    /// `least_share` of the largest's samples.
    pub fn parts(&self, least_share: f32) -> Vec<Self> {
        let Some(bounds) = self.bounds() else { return Vec::new() };
        let grid = Grid::of(self.points.in_local(), bounds, CONNECTED_SPACINGS * self.spacing);
        let numbers = grid.parts_of(self.points.in_local());
        let mut parts = vec![Vec::new(); numbers.iter().max().map_or(0, |last| last + 1)];
        self.points.in_local().zip(numbers).for_each(|(point, part)| parts[part].push(point));
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        let least = least_share * parts[0].len() as f32;
        let large = parts.into_iter().take_while(|part| part.len() as f32 >= least);
        large.map(|part| self.with_points(part)).collect()
    }

    /// The solid without its sheets and strands, which fill a cell less than the typical sample's does.
    pub(crate) fn bulk(&self) -> Self {
        let Some(bounds) = self.bounds() else { return self.clone() };
        let mut grid = Grid::of(self.points.in_local(), bounds, CONNECTED_SPACINGS * self.spacing);
        grid.clear_sparse(self.points.in_local(), 1.0);
        let dense = self.with_points(self.points.in_local().filter(|&point| grid.covers(point)));
        self.with_points(
            dense.parts(LEAST_BULK_SHARE).iter().flat_map(|part| part.points.in_local()),
        )
    }

    /// Other points of the same spacing and frame.
    pub(crate) fn with_points(&self, in_local: impl IntoIterator<Item = Vec3>) -> Self {
        Self {
            points: Points::new(self.points.world_from_local(), in_local),
            spacing: self.spacing,
        }
    }

    /// How far apart neighbouring samples appear in a camera, at the middle of the set.
    pub(crate) fn spacing_px(&self, camera: &Camera) -> f32 {
        let middle = self.points.rough_middle();
        let camera_from_local = camera.camera_from_world * self.points.world_from_local();
        let distance = camera_from_local.transform_point3(middle.as_dvec3()).length();
        let spacing = camera_from_local.matrix3.x_axis.length() * f64::from(self.spacing);
        (camera.intrinsics.focal_px.max_element() * spacing / distance.max(8.0 * spacing)) as f32
    }
}

/// A place in each cell of layer `z` of a grid of `cells`, in cells. The layers share one random stream.
fn jittered(cells: UVec3, z: u32, seed: u32) -> impl Iterator<Item = Vec3> {
    let mut random = Pcg32::seed_from_u64(seed.into());
    let count = cells.x * cells.y;
    random.advance(u64::from(z) * u64::from(count));
    (0..count).map(move |index| {
        let bits: u32 = random.random();
        let offset = (UVec3::new(bits, bits >> 10, bits >> 20) & 1023).as_vec3() / 1024.0;
        UVec3::new(index % cells.x, index / cells.x, z).as_vec3() + offset
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bulk_of_a_ball_on_a_sheet_is_the_ball() {
        let bounds = Bounds { min: Vec3::splat(-1.0), max: Vec3::ONE };
        let is_solid = |point: Vec3| point.length() < 0.3 || point.z.abs() < 0.01;
        let within = |points: &Points| points.in_local().map(is_solid).collect();
        let solid = Samples::draw(DAffine3::IDENTITY, bounds, 3_000, 0, within);
        let reach =
            |samples: &Samples| samples.points.in_local().map(Vec3::length).fold(0.0, f32::max);
        let bulk = solid.bulk();
        assert!(reach(&solid) > 1.0 && reach(&bulk) < 0.4, "{}", reach(&bulk));
        assert!(bulk.points.len() > solid.points.len() / 3);
    }
}
