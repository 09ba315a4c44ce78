//! The stage as a lattice of samples, and the vote on which of them an object fills.
//!
//! Cameras do not move, so where each block of cells lands in each view is worked out once. A frame
//! then projects only the cells of the few blocks that are not plainly empty.

use std::f32::consts::PI;

use glam::{DAffine3, DMat3, DVec3, IVec3, Vec3};
use hullcut_engine::space::{Bounds, CommonVolume, Points, Samples, UNSEEN, spread_out};
use hullcut_scene::{Camera, Raster, distance_to_px};
use hullcut_spec::{Failure, MethodOptions};
use rayon::prelude::*;

use super::backdrop::Glance;

/// Across the radius of a camera's field, which makes a cell about 1.5 px of a glance.
const CELLS_PER_UNIT: f32 = 120.0;
const BLOCK_SIDE: i32 = 3;
const BLOCK_CELLS: u32 = BLOCK_SIDE.pow(3) as u32;
/// A stage that would need more gets larger cells.
const MOST_BLOCKS: f32 = 400_000.0;
/// More views than this hardly tighten a hull.
const MOST_VOTERS: usize = 16;
/// The lattice reaches beyond the common volume, to where this share of the cameras see, so that an
/// object at its edge is whole and a bystander is known for one.
const OUTSKIRTS_QUORUM: f32 = 0.45;
const SURVEY_SAMPLES: usize = 8_000;
/// A block is looked into if a change lies within this many pixels of its centre.
const BLOCK_REACH_PX: usize = 4;
/// A depth reading clears the space before it, less this share of the distance.
const DEPTH_TOLERANCE: f32 = 0.02;
/// A view begins to dissent below the first log-odds, and does so fully at the second. A shadow
/// counts for about a quarter, so cloth that looks like one in some views survives, and the floor does not.
const DISSENTING_LOG_ODDS: [f32; 2] = [-0.5, -4.0];
/// A cell with less dissent than this is firm.
const FIRM_DISSENT: f32 = 0.5;
/// A cell that loses the vote by less than this many views is still put to the EM.
const NARROW_LOSS: f32 = 0.35;
const BATCH_BLOCKS: usize = 256;

pub(super) struct Lattice {
    /// Cells have a side of 1, and the z axis is upright.
    world_from_cell: DAffine3,
    /// Each block's middle cell, and whether it lies in the common volume.
    blocks: Vec<(IVec3, bool)>,
    /// The views that vote, and the pixel of each block in each.
    voters: Vec<(usize, Vec<u32>)>,
    /// Cells with a lower z lie beneath the given floor.
    floor_z: f32,
}

/// A cell that won the vote, or nearly did.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) cell: Cell,
    /// The same in every frame. Candidates come in this order.
    pub(super) number: u32,
    /// By how many views it won; below zero if it lost.
    pub(super) majority: f32,
}

/// A cell that the views agree is filled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) at: IVec3,
    /// Whether it lies in the common volume.
    pub(super) is_central: bool,
    /// Whether no view is against it.
    pub(super) is_firm: bool,
}

impl Lattice {
    pub(super) fn new(cameras: &[&Camera], options: &MethodOptions) -> Result<Self, Failure> {
        let volume = CommonVolume::find(cameras, options.volume.as_ref(), None)?;
        let voters = spread_out(cameras, volume.aim_in_world(), MOST_VOTERS, &[]);
        let voting: Vec<&Camera> = voters.iter().map(|&index| cameras[index]).collect();
        let up = options
            .floor
            .map_or_else(|| upright(&voting), |floor| DVec3::from(floor.up).normalize());

        // Two views agree on phantoms everywhere.
        let quorum = OUTSKIRTS_QUORUM.max(2.5 / cameras.len() as f32).min(1.0);
        let is_on_stage = |points: &Points| -> Vec<bool> {
            let seen = volume
                .share_seen(points)
                .into_iter()
                .zip(points.in_local())
                .zip(volume.contains(points));
            seen.map(|((share, point), is_central)| {
                is_central || share >= quorum && volume.allows(point)
            })
            .collect()
        };
        let outskirts = volume.bounds.grown(volume.bounds.size().max_element() / 4.0);
        let survey =
            Samples::draw(volume.world_from_local, outskirts, SURVEY_SAMPLES, 0, is_on_stage);
        let block_side = survey.spacing * (survey.points.len() as f32 / MOST_BLOCKS).cbrt();
        let cell_side = (block_side / BLOCK_SIDE as f32).max(1.0 / CELLS_PER_UNIT);

        let up = (volume.world_from_local.matrix3.transpose() * up).normalize();
        let (across, along) = up.any_orthonormal_pair();
        let local_from_cell = DMat3::from_cols(across, along, up) * f64::from(cell_side);
        let (to_local, to_cell) = (local_from_cell.as_mat3(), local_from_cell.inverse().as_mat3());
        let bounds = Bounds::of(survey.points.in_local().map(|point| to_cell * point));
        let bounds =
            bounds.expect("the common volume is not empty").grown(survey.spacing / cell_side);
        let (first, last) = (bounds.min.as_ivec3(), bounds.max.as_ivec3());
        let steps = |axis: usize| (first[axis]..=last[axis]).step_by(BLOCK_SIDE as usize);
        let slice = |z: i32| {
            let middles: Vec<_> =
                steps(1).flat_map(|y| steps(0).map(move |x| IVec3::new(x, y, z))).collect();
            let points = Points::new(
                volume.world_from_local,
                middles.iter().map(|middle| to_local * middle.as_vec3()),
            );
            let blocks =
                middles.into_iter().zip(volume.contains(&points)).zip(is_on_stage(&points));
            blocks.filter_map(|(block, is_on_stage)| is_on_stage.then_some(block))
        };
        let blocks: Vec<_> =
            steps(2).collect::<Vec<_>>().into_par_iter().flat_map_iter(slice).collect();

        let world_from_cell = volume.world_from_local * DAffine3::from_mat3(local_from_cell);
        let middles =
            Points::new(world_from_cell, blocks.iter().map(|(middle, _)| middle.as_vec3()));
        let voters =
            voters.into_par_iter().map(|index| (index, middles.pixels(cameras[index]))).collect();
        let floor_z = options.floor.map_or(f32::MIN, |floor| {
            let up = DVec3::from(floor.up);
            world_from_cell.inverse().transform_point3(up * floor.height / up.length_squared()).z
                as f32
        });
        Ok(Self { world_from_cell, blocks, voters, floor_z })
    }

    pub(super) fn in_world(&self, cell: Vec3) -> DVec3 {
        self.world_from_cell.transform_point3(cell.as_dvec3())
    }

    pub(super) fn points(&self, cells: &[Cell]) -> Points {
        Points::new(self.world_from_cell, cells.iter().map(|cell| cell.at.as_vec3()))
    }

    /// In the rig's units.
    pub(super) fn cell_side(&self) -> f32 {
        self.world_from_cell.matrix3.x_axis.length() as f32
    }

    pub(super) fn voters<'a>(&self, glances: &'a [Glance]) -> Vec<&'a Glance> {
        self.voters.iter().map(|&(index, _)| &glances[index]).collect()
    }

    /// The cells that win the vote.
    pub(super) fn carve(&self, glances: &[Glance]) -> Vec<Cell> {
        let winners = self.candidates(glances).into_iter().filter(|one| one.majority > 0.0);
        winners.map(|winner| winner.cell).collect()
    }

    pub(super) fn candidates(&self, glances: &[Glance]) -> Vec<Candidate> {
        let voters = self.voters(glances);
        let blocks = self.unsettled_blocks(&voters);
        blocks
            .par_chunks(BATCH_BLOCKS)
            .flat_map_iter(|blocks| self.candidates_in(blocks, &voters))
            .collect()
    }

    /// The blocks that lie near a change in all views that see them, but for the few that may err.
    fn unsettled_blocks(&self, voters: &[&Glance]) -> Vec<u32> {
        let is_far_from_change = |glance: &&Glance| -> Option<Raster<u8>> {
            let distances = distance_to_px(
                &glance.colour.as_ref()?.log_odds,
                |&log_odds| log_odds > 0.0,
                BLOCK_REACH_PX,
            );
            Some(distances.map(|&distance| u8::from(distance >= BLOCK_REACH_PX as f32)))
        };
        let ballots: Vec<_> = voters.par_iter().map(is_far_from_change).collect();
        let most_dissent = tolerated_dissent(ballots.iter().flatten().count()) as u8;
        let mut blocks: Vec<(u32, u8)> =
            (0..self.blocks.len() as u32).map(|block| (block, 0)).collect();
        for (ballot, (_, pixels)) in ballots.iter().zip(&self.voters) {
            let Some(ballot) = ballot else { continue };
            let mut kept = 0;
            for index in 0..blocks.len() {
                let (block, dissent) = blocks[index];
                let dissent =
                    dissent + ballot.pixels().get(pixels[block as usize] as usize).unwrap_or(&0);
                blocks[kept] = (block, dissent);
                kept += usize::from(dissent <= most_dissent);
            }
            blocks.truncate(kept);
        }
        blocks.into_iter().map(|(block, _)| block).collect()
    }

    fn candidates_in(&self, blocks: &[u32], voters: &[&Glance]) -> Vec<Candidate> {
        let offsets = || {
            (0..BLOCK_CELLS as i32).map(|n| {
                IVec3::new(n, n / BLOCK_SIDE, n / BLOCK_SIDE.pow(2)) % BLOCK_SIDE - BLOCK_SIDE / 2
            })
        };
        let cells_of = |&block: &u32| {
            let (middle, is_central) = self.blocks[block as usize];
            offsets().map(move |offset| Cell { at: middle + offset, is_central, is_firm: true })
        };
        let cells: Vec<Cell> = blocks.iter().flat_map(cells_of).collect();
        let points = self.points(&cells);
        let (mut seen, mut dissent) = (vec![0; cells.len()], vec![0.0; cells.len()]);
        let [some, full] = DISSENTING_LOG_ODDS;
        for glance in voters {
            if let Some(change) = &glance.colour {
                for ((seen, dissent), pixel) in
                    seen.iter_mut().zip(&mut dissent).zip(points.pixels(&glance.camera))
                {
                    if pixel != UNSEEN {
                        *seen += 1;
                        *dissent += ((change.log_odds.pixels()[pixel as usize] - some)
                            * (1.0 / (full - some)))
                            .clamp(0.0, 1.0);
                    }
                }
            }
            if let Some(depth) = &glance.depth {
                let projected = points.project(&glance.camera);
                for (index, dissent) in dissent.iter_mut().enumerate() {
                    let reading =
                        depth.nearest(projected.x[index], projected.y[index]).unwrap_or(0.0);
                    *dissent += f32::from(
                        projected.depth[index] + self.cell_side()
                            < reading * (1.0 - DEPTH_TOLERANCE),
                    );
                }
            }
        }
        let votes = seen.into_iter().zip(dissent);
        let tolerances: Vec<f32> = (0..=voters.len()).map(tolerated_dissent).collect();
        let numbers =
            blocks.iter().flat_map(|block| block * BLOCK_CELLS..(block + 1) * BLOCK_CELLS);
        let candidate = |((cell, number), (seen, dissent)): ((Cell, u32), (usize, f32))| {
            let (majority, is_firm) = (tolerances[seen] - dissent, dissent < FIRM_DISSENT);
            (seen >= 2 && majority > -NARROW_LOSS && cell.at.z as f32 >= self.floor_z)
                .then_some(Candidate { cell: Cell { is_firm, ..cell }, number, majority })
        };
        cells.into_iter().zip(numbers).zip(votes).filter_map(candidate).collect()
    }
}

/// Up to seven views, one veto stands, or phantoms would abound. From eight, one view may err.
fn tolerated_dissent(views: usize) -> f32 {
    0.3 + 0.1 * views as f32
}

/// The direction, of either sense, that best leaves each camera level (in landscape or portrait) and
/// all of them at one height.
fn upright(cameras: &[&Camera]) -> DVec3 {
    /// About 1.5° apart on a hemisphere.
    const DIRECTIONS: usize = 8_000;
    let middle =
        cameras.iter().map(|camera| camera.centre_in_world()).sum::<DVec3>() / cameras.len() as f64;
    let frames: Vec<_> = cameras
        .iter()
        .map(|camera| {
            (camera.axes_in_world(), (camera.centre_in_world() - middle).normalize_or_zero())
        })
        .collect();
    let tilt = |up: &DVec3| -> f64 {
        let of_camera = |(axes, outwards): &(DMat3, DVec3)| {
            axes.x_axis.dot(*up).abs().min(axes.y_axis.dot(*up).abs()).powi(2)
                + outwards.dot(*up).powi(2)
        };
        frames.iter().map(of_camera).sum()
    };
    let spiral = (0..DIRECTIONS).map(|index| {
        let (height, turn_rad) =
            (index as f32 / DIRECTIONS as f32, index as f32 * PI * (3.0 - 5_f32.sqrt()));
        let direction =
            (glam::Vec2::from_angle(turn_rad) * (1.0 - height * height).sqrt()).extend(height);
        frames[0].0 * direction.as_dvec3()
    });
    spiral
        .map(|up| (tilt(&up), up))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are directions")
        .1
}
