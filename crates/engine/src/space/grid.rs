//! Occupied cells of space: their surroundings and their connected parts.

use glam::{IVec3, Vec3};

use super::Bounds;

/// Cubic cells over a box, with an empty cell all round so that every neighbour exists.
#[derive(Clone, Debug)]
pub struct Grid {
    origin: Vec3,
    side: f32,
    size: IVec3,
    occupied: Vec<bool>,
}

impl Grid {
    /// Marks the cells that hold any of the points. Points outside `bounds` are ignored.
    pub fn of(points: impl IntoIterator<Item = Vec3>, bounds: Bounds, side: f32) -> Self {
        let size = (bounds.size() / side).as_ivec3() + 3;
        let occupied = vec![false; size.element_product() as usize];
        let mut grid = Self { origin: bounds.min - side, side, size, occupied };
        for point in points {
            if let Some(cell) = grid.cell_of(point) {
                grid.occupied[cell] = true;
            }
        }
        grid
    }

    #[inline]
    pub(crate) fn cell_of(&self, point: Vec3) -> Option<usize> {
        let at = ((point - self.origin) / self.side).as_ivec3();
        let inside = at.cmpgt(IVec3::ZERO).all() && at.cmplt(self.size - 1).all();
        inside.then(|| at.dot(self.strides()) as usize)
    }

    pub fn covers(&self, point: Vec3) -> bool {
        self.cell_of(point).is_some_and(|cell| self.occupied[cell])
    }

    /// Empties the cells that hold under `least_share` as many of `points` as the typical point's cell.
    pub(crate) fn clear_sparse(
        &mut self,
        points: impl IntoIterator<Item = Vec3>,
        least_share: f32,
    ) {
        let cells: Vec<usize> =
            points.into_iter().filter_map(|point| self.cell_of(point)).collect();
        let mut counts = vec![0.0; self.occupied.len()];
        cells.iter().for_each(|&cell| counts[cell] += 1.0);
        let typical = hullcut_scene::median(cells.iter().map(|&cell| counts[cell])).unwrap_or(0.0);
        cells.iter().for_each(|&cell| self.occupied[cell] = counts[cell] >= least_share * typical);
    }

    /// Also occupies the 26 neighbours of each occupied cell, within the bounds.
    pub(crate) fn dilate(&mut self) {
        for stride in self.strides().to_array().map(|stride| stride as usize) {
            let before = self.occupied.clone();
            let neighbours = before.iter().zip(&before[2 * stride..]);
            for (cell, (below, above)) in self.occupied[stride..].iter_mut().zip(neighbours) {
                *cell |= below | above;
            }
        }
    }

    /// For each point, the number of the 26-connected part that it lies in; 0 in an empty cell.
    pub(crate) fn parts_of(&self, points: impl IntoIterator<Item = Vec3>) -> Vec<usize> {
        let offsets =
            (0..27).map(|n| (IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).dot(self.strides()));
        let offsets: Vec<isize> = offsets.map(|offset| offset as isize).collect();
        let mut parts = vec![0_u32; self.occupied.len()];
        let (mut count, mut frontier) = (0, Vec::new());
        for first in (0..parts.len()).filter(|&cell| self.occupied[cell]) {
            if parts[first] == 0 {
                count += 1;
                parts[first] = count;
                frontier.push(first);
            }
            while let Some(cell) = frontier.pop() {
                for neighbour in offsets.iter().map(|&offset| cell.wrapping_add_signed(offset)) {
                    if self.occupied.get(neighbour) == Some(&true) && parts[neighbour] == 0 {
                        parts[neighbour] = count;
                        frontier.push(neighbour);
                    }
                }
            }
        }
        let part = |point| self.cell_of(point).map_or(0, |cell| parts[cell] as usize);
        points.into_iter().map(part).collect()
    }

    #[inline]
    fn strides(&self) -> IVec3 {
        IVec3::new(1, self.size.x, self.size.x * self.size.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diagonal_cells_connect_and_dilation_bridges_a_gap() {
        let points = [Vec3::splat(0.5), Vec3::splat(1.5), Vec3::new(4.5, 1.5, 1.5)];
        let mut grid = Grid::of(points, Bounds { min: Vec3::ZERO, max: Vec3::splat(6.0) }, 1.0);
        assert_eq!(grid.parts_of(points), [1, 1, 2]);
        assert!(!grid.covers(Vec3::splat(2.5)));
        grid.dilate();
        assert!(grid.covers(Vec3::splat(2.5)) && !grid.covers(Vec3::splat(3.5)));
        assert_eq!(grid.parts_of(points), [1, 1, 1]);
    }
}
