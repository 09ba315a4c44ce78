//! The 3D side: where the cameras look, and points drawn there.

mod cloud;
mod fit;
mod grid;
mod mesh;
mod points;
mod rays;
mod samples;
mod volume;

pub(crate) use cloud::Cloud;
pub(crate) use fit::least_direction;
pub use grid::Grid;
pub use mesh::Mesh;
pub use points::{Points, Projected, UNSEEN};
pub(crate) use rays::ray_field;
pub use samples::{Bounds, Samples};
pub use volume::{CommonVolume, spread_out, world_from_cube};
